//! Help with writing suites: scaffolds, fixes, edge cases, a model's proposals and drafts, and
//! what an editor asks for.
//!
//! Pure: it returns text and edits, and writing them is the caller's business.
//! This crate is internal to lacuna and has no stable API.

mod assemble;
mod completion;
mod definition;
mod diff;
mod draft;
pub mod edge_cases;
mod fix;
mod names;
mod outline;
mod prompt;
pub mod proposal;
mod scaffold;
#[cfg(test)]
mod testing;

pub use completion::{Completion, CompletionKind, completions};
pub use definition::definition;
pub use diff::unified_diff;
pub use draft::{Draft, Job};
pub use fix::{Fix, Gap, Refusal, fix};
pub use prompt::Prompt;
pub use scaffold::{ScaffoldError, scaffold};
