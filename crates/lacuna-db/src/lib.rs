//! What every analysis stands on: the salsa database, files as inputs, and text handling.
//!
//! This crate names no analysis, and reaches the disk only through [`System`].
//! It is internal to lacuna and has no stable API.

mod content;
mod database;
mod files;
mod finding;
mod line_index;
mod named;
pub mod paths;
mod patterns;
pub mod redact;
mod setting;
mod standing;
pub mod stored;
mod system;
pub mod testing;
pub mod text;
mod warning;
pub mod wire;
pub mod yaml;

pub use content::{
    Content, MAX_YAML_BYTES, ReadFault, Source, read_bounded, read_content, size_limit,
};
pub use database::{Database, Db};
pub use files::{File, Listing};
pub use finding::{
    Analysis, Explanation, Finding, FindingId, FindingKind, Observation, Severity, project_root,
    set_project_root,
};
pub use line_index::{Line, LineIndex, Position, lines};
pub use patterns::Patterns;
pub use standing::{Changes, Identified, Standing};
pub use system::{DirEntry, FileKind, ReadSeek, Signature, Stat, System};
pub use warning::Warning;

/// The `engineVersion` of every report.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
