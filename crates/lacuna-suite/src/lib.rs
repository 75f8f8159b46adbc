//! The `.e2e.yaml` language: the step catalogue, what each suite declares, and what is wrong with it.
//!
//! Pure queries over [`lacuna_db`] inputs. This crate knows nothing of run history.
//! It is internal to lacuna and has no stable API.

mod catalogue;
mod compose;
mod fault;
mod model;
mod ports;
mod read;
mod refusals;
mod set;
pub mod skeleton;
pub mod template;
mod validate;

pub use catalogue::{
    Catalogue, CatalogueError, Copies, Definition, Family, Field, Fields, Language, Role, Script,
    Shape, StepType, Targets, catalogue,
};
pub use compose::path_from;
pub use fault::Fault;
pub use model::{Dependency, Spans, Step, Suite, Target, Unanalysable};
pub use read::{Parsed, folded_id, parsed, spans, suite_warnings, tags};
pub use refusals::duration_ms;
pub use set::{Group, ScenarioIndex, SuiteSet, scenario_index};
pub use validate::{
    ANALYSIS, Code, Diagnostic, Stage, Validation, prime_validation, validate_draft,
    validate_edited, validate_while_reading, validation, validation_json,
};

/// What a suite's file name ends with.
pub const SUFFIX: &str = ".e2e.yaml";
