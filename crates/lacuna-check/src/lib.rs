//! Every analysis as one ranked list, with the project's severities, ignores and baseline applied.
//!
//! Pure. Front ends read [`check`] and name no analysis.
//! This crate is internal to lacuna and has no stable API.

mod analyses;
mod baseline;
mod fixes;
mod policy;
mod report;
mod unknown;
mod wire;

pub use analyses::{kind, kinds, prime};
pub use baseline::{BASELINE_FILE, Baseline, BaselineEntry, stored_baseline};
pub use fixes::{fix, open_gaps};
pub use policy::{Policy, Settings};
pub use report::{Entry, Report, check, explain, find};
pub use wire::{Document, WireExplanation};
