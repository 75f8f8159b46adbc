//! The planner: declared suites against run history and the catalogue.
//!
//! Pure salsa queries. [`report`] is `plan`'s result, and [`to_json`] writes its frozen v1 shape.
//! [`checks`] is what the same evidence gives `check`.
//! This crate is internal to lacuna and has no stable API.

mod assembly;
mod changes;
pub mod checks;
mod finding;
mod inventory;
mod order;
mod strays;
mod suite;
mod thresholds;
mod triage;
mod wire;
mod wording;

pub use assembly::{Report, prime, report, warnings};
pub use finding::{About, Finding, Kind};
pub use inventory::Inventory;
pub use thresholds::{ThresholdError, Thresholds};
pub use triage::{Action, Located, locate, triage};
pub use wire::to_json;
