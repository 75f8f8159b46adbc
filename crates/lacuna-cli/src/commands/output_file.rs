//! The file that `--output` names.

use camino::Utf8PathBuf;
use lacuna_project::{CONFIG_FILE, Error, Flags, absolute, write_atomically};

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
        let inputs = flags.inputs()?;
        let mut is_input = inputs.would_read(&file.path);
        // What the flags set aside for this run is still the project's.
        let has_paths =
            flags.suites.is_some() || flags.events.is_some() || flags.catalogues.is_some();
        if has_paths && inputs.root.join(CONFIG_FILE).is_file() {
            let usual = Flags { suites: None, events: None, catalogues: None, ..flags.clone() };
            is_input |= usual.inputs()?.would_read(&file.path);
        }
        if is_input {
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
