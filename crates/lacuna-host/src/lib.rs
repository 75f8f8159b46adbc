//! Where lacuna meets the disk: discovery, reading, watching and the main loop.
//!
//! This is the only crate that does IO on a project's files, and the only one that sets inputs.
//! It is internal to lacuna and has no stable API.

mod catalogues;
#[cfg(feature = "commands")]
mod commands;
mod error;
mod history;
mod inputs;
mod os;
mod overlay;
mod progress;
mod project;
mod suites;
mod tree;
mod workspace;

#[cfg(feature = "commands")]
pub use commands::*;
pub use error::Error;
pub use inputs::{DEFAULT_MAX_HISTORY_SIZE, Events, Inputs, Tuning};
pub use os::{OsSystem, absolute, current_dir, repository_root};
pub use overlay::OverlaySystem;
pub use progress::Progress;
pub use project::{Lifetime, Project};
pub use workspace::Workspace;
