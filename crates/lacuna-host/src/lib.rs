//! Where lacuna meets the disk: discovery, reading, watching and the main loop.
//!
//! This is the only crate that does IO on a project's files, and the only one that sets inputs.
//! It is internal to lacuna and has no stable API.

mod catalogues;
mod config;
mod confined;
mod error;
mod history;
mod inputs;
mod os;
mod output;
mod overlay;
mod progress;
mod project;
mod sources;
mod stories;
mod suites;
mod survey;
mod tree;
mod watch;

pub use catalogues::load_catalogue;
pub use config::{CONFIG_FILE, Flags, parse_size};
pub use confined::ConfinedSystem;
pub use error::Error;
pub use inputs::{CheckInputs, DEFAULT_MAX_HISTORY_SIZE, Events, Inputs, Tuning};
pub use os::{OsSystem, absolute, current_dir, repository_root};
pub use output::{insert_text, write_atomically, write_new};
pub use overlay::OverlaySystem;
pub use progress::Progress;
pub use project::{Lifetime, Project};
pub use sources::{SourceOptions, Sources, read_gap_report};
pub use stories::{StoryRequest, StoryWorkspace};
pub use survey::Survey;
pub use watch::{Handle, Jobs, MainLoop, Trigger, Workspace};
