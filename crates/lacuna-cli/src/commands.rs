//! One module for each subcommand, and what they share.

pub(crate) mod baseline;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod explain;
pub(crate) mod fix;
pub(crate) mod flows;
pub(crate) mod init;
pub(crate) mod list;
mod output_file;
pub(crate) mod plan;
pub(crate) mod scaffold;
pub(crate) mod servers;
mod session;
pub(crate) mod stubs;
pub(crate) mod validate;
