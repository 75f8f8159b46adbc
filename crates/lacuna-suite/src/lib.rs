//! The `.e2e.yaml` language: the step catalogue, and what each suite declares.
//!
//! Pure queries over [`lacuna_db`] inputs. This crate knows nothing of run history.
//! It is internal to lacuna and has no stable API.

mod catalogue;
mod compose;
mod fault;
mod model;
mod read;
mod refusals;
mod set;

pub use catalogue::{
    Catalogue, CatalogueError, Definition, Family, Field, Fields, Role, Shape, StepType, Targets,
    catalogue,
};
pub use fault::Fault;
pub use model::{Dependency, Spans, Step, Suite, Target, Unanalysable};
pub use read::{Parsed, parsed, spans, suite_warnings};
pub use set::{Group, ScenarioIndex, SuiteSet, scenario_index};

/// What a suite's file name ends with.
pub const SUFFIX: &str = ".e2e.yaml";
