//! What every analysis stands on: the salsa database, files as inputs, and text handling.
//!
//! This crate names no analysis and no file, and reaches the disk only through [`System`].
//! It is internal to lacuna and has no stable API.

mod analysis;
mod bug;
mod changes;
mod content;
mod context;
mod database;
mod explanation;
mod file_set;
mod files;
mod finding;
mod line_index;
mod named;
pub mod paths;
mod patterns;
mod ranking;
mod setting;
mod system;
mod terms;
pub mod testing;
pub mod text;
mod topics;
mod warning;
pub mod wire;

pub use analysis::{Analysis, Fix, Hold, Insertion, Links, Ownership, Wanted};
pub use bug::{Bug, contain};
pub use changes::{Changes, Subject};
pub use content::{Content, ReadFault, Source, is_quotable, read_bounded, read_content};
pub use context::{Context, Needs};
pub use database::{Database, Db, Host};
pub use explanation::{Explanation, Observation, Onset};
pub use file_set::{FileSet, Group, Unlisted};
pub use files::{File, Listing};
pub use finding::{
    Finding, FindingId, FindingKind, Identified, Severity, project_root, set_project_root,
};
pub use line_index::{Line, LineIndex, Position, lines};
pub use patterns::Patterns;
pub use ranking::first_by;
pub use system::{DirEntry, FileKind, ReadSeek, Signature, Stat, System};
pub use terms::{Absent, Cover, Terms};
pub use topics::Topic;
pub use warning::Warning;

/// The `engineVersion` of every report.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
