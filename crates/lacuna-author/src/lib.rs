//! Help with writing suites: scaffolds, fixes for gaps, and what an editor asks for.
//!
//! Pure: it returns text and edits, and writing them is the caller's business.
//! This crate is internal to lacuna and has no stable API.

mod completion;
mod definition;
mod diff;
mod fix;
mod names;
mod outline;
mod scaffold;
#[cfg(test)]
mod testing;

pub use completion::{Completion, CompletionKind, completions};
pub use definition::definition;
pub use diff::unified_diff;
pub use fix::{Fix, Gap, Refusal, fix};
pub use scaffold::{ScaffoldError, scaffold};
