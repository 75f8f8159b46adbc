//! The exit codes, which scripts depend on.

use std::process::ExitCode;

use lacuna_project::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Analysed = 0,
    /// The editor left without asking the language server to shut down.
    Abandoned = 1,
    Usage = 2,
    IncompleteCatalogue = 3,
    InvalidSuite = 4,
    GateFailed = 5,
    /// As a shell reports Ctrl-C.
    Interrupted = 130,
}

impl Exit {
    /// vouchfx gives the two one code.
    pub(crate) const UNUSABLE_INTENT: Self = Self::IncompleteCatalogue;
    /// kitsoki's code for a failed gate, and for bad usage.
    pub(crate) const FLOWS_FAILED: Self = Self::Abandoned;
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error {
            Error::Interrupted => Self::Interrupted,
            _ if error.is_incomplete_catalogue() => Self::IncompleteCatalogue,
            _ => Self::Usage,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
