//! Reading the report of a scan that ran on another machine.

use std::fs::File;
use std::io::{self, Read};

use camino::Utf8Path;
use lacuna_db::{ReadFault, text};
use lacuna_stubs::literate_ai::GapReport;

use crate::Error;

/// Several times the largest report that the format allows.
const MAX_BYTES: u64 = 32 << 20;

/// `-` is stdin. `None` means that the worker scanned nothing.
pub fn read_gap_report(path: &Utf8Path) -> Result<Option<GapReport>, Error> {
    let name = if path == "-" { "<stdin>" } else { path.as_str() };
    let refuse = |cause: String| Error::Environment(format!("{name}: {cause}"));
    let read = || -> io::Result<Vec<u8>> {
        let reader: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(|error| refuse(ReadFault::from(error).to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(refuse(format!("the report is over the limit of {MAX_BYTES} bytes")));
    }
    GapReport::parse(&text::decode(bytes).text)
        .map_err(|fault| refuse(format!("the report is malformed: {fault}")))
}
