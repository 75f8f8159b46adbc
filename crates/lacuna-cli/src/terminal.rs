//! Writing to stdout.

use std::io::{self, Write};

use lacuna_host::Error;

/// Whether anyone is still reading. A closed pipe is no error, and never changes the exit code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reader {
    Present,
    Gone,
}

/// Colour survives only on a terminal, and only without `NO_COLOR`.
pub(crate) fn print_styled(text: &str) -> Result<Reader, Error> {
    match anstream::AutoStream::choice(&io::stdout()) {
        // The stream would strip it too, but with a system call for each line.
        anstream::ColorChoice::Never => write(io::stdout().lock(), &[&unstyled(text)]),
        _ => write(anstream::stdout().lock(), &[text]),
    }
}

/// For a document that has no colour to strip.
pub(crate) fn print_line(text: &str) -> Result<Reader, Error> {
    write(io::stdout().lock(), &[text, "\n"])
}

fn write(mut stdout: impl Write, parts: &[&str]) -> Result<Reader, Error> {
    match parts
        .iter()
        .try_for_each(|part| stdout.write_all(part.as_bytes()))
        .and_then(|()| stdout.flush())
    {
        Ok(()) => Ok(Reader::Present),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Reader::Gone),
        Err(error) => Err(Error::Write { path: "stdout".into(), cause: error.to_string() }),
    }
}

pub(crate) fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
