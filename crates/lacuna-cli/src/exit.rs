//! The exit codes, which scripts depend on.

use std::process::ExitCode;

use lacuna_host::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Analysed = 0,
    Usage = 2,
    IncompleteCatalogue = 3,
    GateFailed = 5,
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        if error.is_incomplete_catalogue() { Self::IncompleteCatalogue } else { Self::Usage }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
