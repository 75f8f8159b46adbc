//! Run history: event lines boiled down to digests, and joined to scenarios by run id.
//!
//! Pure, and never reads a suite: whether a scenario is declared is for analyses to decide.
//! It is internal to lacuna and has no stable API.

mod chunk;
mod digest;
mod event;
mod index;
pub mod lines;
mod now;
mod problem;
mod queries;
mod recording;
mod run;
mod strings;
mod summary;
mod timestamp;
mod totals;

pub use chunk::{Chunk, Origin, Place};
pub use digest::Digest;
pub use event::Verdict;
pub use now::{first_stray_day, fix_now, now, stray_events};
pub use problem::{SourceFault, SourceProblem};
pub use queries::{
    History, Layer, Observed, sealed_scenarios, summary, totals, touched_scenarios, verdicts,
};
pub use recording::Recording;
pub use summary::{Lineage, NewestRun, RecordedFile, Summary, Tally};
pub use timestamp::Timestamp;
pub use totals::{FarFuture, Totals};
