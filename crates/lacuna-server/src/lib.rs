//! The daemon, the language server and the MCP server: protocols, and nothing else.
//!
//! Findings come from `lacuna-check`, so a new analysis appears here with no new code.
//! This crate is internal to lacuna and has no stable API.

mod daemon;
mod lsp;
mod mcp;

pub use daemon::Daemon;
pub use lsp::serve_lsp;
pub use mcp::serve_mcp;

use lacuna_project::Error;

/// Analysis has its own threads, so one is enough for the protocol.
fn runtime() -> Result<tokio::runtime::Runtime, Error> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(failure("cannot start"))
}

fn failure<E: std::fmt::Display>(what: &str) -> impl Fn(E) -> Error {
    move |error| Error::Environment(format!("{what}: {error}"))
}
