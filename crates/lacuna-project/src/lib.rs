//! Where lacuna meets the disk: the config, discovery, reading, writing, watching and the runner.
//!
//! This is the only crate that does IO on a project's files, and the only one that sets inputs.
//! It is handed the analyses of `check`, and so builds no grammar and no interpreter.
//! It is internal to lacuna and has no stable API.

mod catalogues;
mod checkout;
mod checks;
mod config;
mod confined;
mod error;
mod evidence;
mod history;
mod index;
mod inputs;
mod ledger;
mod links;
mod members;
mod options;
mod os;
mod output;
mod overlay;
mod planner;
mod progress;
mod project;
mod projects;
mod record;
mod review;
mod runner;
mod scan;
mod sensitivity;
mod sources;
mod store;
mod suites;
mod survey;
mod tree;
mod watch;
mod workspace;

pub use config::{CONFIG_FILE, Flags, Only, config_schema, parse_size};
pub use confined::ConfinedSystem;
pub use error::Error;
pub use evidence::{TestSurvey, survey_tests};
pub use inputs::{DEFAULT_MAX_HISTORY_SIZE, Events, Inputs, Tuning};
pub use members::Listed;
pub use options::{CheckInputs, HOST_VARIABLE, KEY_VARIABLE, ModelConfig, Options, USAGE_FILE};
pub use os::{HOST, OsSystem, absolute, current_dir, database, repository_root};
pub use output::{write_atomically, write_new};
pub use overlay::OverlaySystem;
pub use planner::Plan;
pub use progress::Progress;
pub use project::{Lifetime, Project};
pub use projects::Projects;
pub use record::{Arrival, Recorded};
pub use review::Selection;
pub use runner::{DEFAULT_RUNNER, Runner, interrupt, is_interrupted};
pub use scan::Scan;
pub use sensitivity::Trial;
pub use store::{read_argument, read_argument_up_to, read_stored, replace_text, update};
pub use survey::Survey;
pub use watch::{Handle, Jobs, MainLoop, Trigger};
pub use workspace::Workspace;
