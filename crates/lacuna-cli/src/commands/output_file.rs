//! The file that `--output` names.

use camino::Utf8PathBuf;
use lacuna_project::{Error, Flags, absolute, write_atomically};

pub(super) struct OutputFile {
    path: Utf8PathBuf,
    shown: String,
}

impl OutputFile {
    /// A blank value is none, as it is for vouchfx.
    pub(super) fn new(argument: Option<&str>, flags: &Flags) -> Result<Option<Self>, Error> {
        let Some(argument) = argument.filter(|argument| !argument.trim().is_empty()) else {
            return Ok(None);
        };
        let file = Self { path: absolute(&flags.cwd, argument)?, shown: argument.to_owned() };
        if flags.inputs()?.would_read(&file.path) {
            return Err(file.error("it would be one of the inputs"));
        }
        Ok(Some(file))
    }

    pub(super) fn write(&self, text: &str) -> Result<(), Error> {
        write_atomically(&self.path, text.as_bytes()).map_err(|error| self.error(error))
    }

    fn error(&self, cause: impl ToString) -> Error {
        Error::Write { path: self.shown.clone(), cause: cause.to_string() }
    }
}
