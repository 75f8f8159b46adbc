//! `lacuna scaffold`.

use std::fs::File;
use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use clap::{Args, ValueHint};
use lacuna_author::{ScaffoldError, scaffold};
use lacuna_host::{Error, absolute, current_dir, load_catalogue, write_atomically, write_new};
use lacuna_suite::SUFFIX;

use crate::args::CatalogueArgs;
use crate::exit::Exit;
use crate::terminal;

const MAX_INTENT_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub(crate) struct ScaffoldArgs {
    /// The steps, services and dependencies to draft, as JSON: a file, or - for stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    intent: Utf8PathBuf,

    /// Write the suite to this file in place of stdout
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<String>,

    /// Overwrite the output file if it exists
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    catalogues: CatalogueArgs,
}

pub(crate) fn run(args: &ScaffoldArgs) -> Result<Exit, Error> {
    let cwd = current_dir()?;
    let catalogue = load_catalogue(&args.catalogues.flags()?)?;
    let name = if args.intent == "-" { "<stdin>" } else { args.intent.as_str() };
    let intent = read_intent(&args.intent)
        .map_err(|error| Error::Environment(format!("{name}: the intent is unusable: {error}")))?;
    let suite = match scaffold(&catalogue, &intent) {
        Ok(suite) => suite,
        Err(error @ ScaffoldError::Malformed(_)) => {
            return Err(Error::Environment(format!("{name}: {error}")));
        }
        Err(ScaffoldError::Unusable(lacks)) => {
            lacks.iter().for_each(|lack| tracing::error!("{name}: {lack}"));
            return Ok(Exit::UNUSABLE_INTENT);
        }
    };
    match args.output.as_deref().filter(|output| !output.trim().is_empty()) {
        Some(output) => write(&absolute(&cwd, output)?, output, &suite, args.force)?,
        None => _ = terminal::print_line(suite.trim_end())?,
    }
    Ok(Exit::Analysed)
}

fn read_intent(path: &Utf8Path) -> io::Result<String> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    if source.take(MAX_INTENT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_INTENT_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {MAX_INTENT_BYTES} bytes")));
    }
    match lacuna_db::text::decode(bytes) {
        source if source.lossy => Err(io::Error::other("it is not UTF-8")),
        source => Ok(source.text),
    }
}

fn write(path: &Utf8Path, shown: &str, suite: &str, force: bool) -> Result<(), Error> {
    let write = if force { write_atomically } else { write_new };
    write(path, suite.as_bytes()).map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::AlreadyExists => "it exists; --force overwrites it".to_owned(),
            _ => error.to_string(),
        };
        Error::Write { path: shown.to_owned(), cause }
    })?;
    if !shown.ends_with(SUFFIX) {
        tracing::warn!("{shown}: will not be read as a suite; its name must end with {SUFFIX}");
    }
    Ok(())
}
