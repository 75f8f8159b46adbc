//! One module for each subcommand, and what they share.

pub(crate) mod list;
mod output_file;
pub(crate) mod plan;
mod session;
