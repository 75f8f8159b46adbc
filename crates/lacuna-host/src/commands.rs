//! What only the binary's commands need. The library is built without it, and so without the
//! other analyses, their grammars and Starlark.

mod checks;
mod config;
mod confined;
mod drafts;
mod ledger;
mod links;
mod options;
mod output;
mod runner;
mod sensitivity;
mod sources;
mod store;
mod stories;
mod survey;
mod watch;

pub(crate) use self::checks::{Checks, install_options};
pub use self::config::{CONFIG_FILE, Flags, parse_size};
pub use self::confined::ConfinedSystem;
pub use self::drafts::Placed;
pub use self::options::{CheckInputs, KEY_VARIABLE, ModelConfig, Options, USAGE_FILE};
pub use self::output::{write_atomically, write_new};
pub use self::runner::{DEFAULT_RUNNER, Runner, interrupt, is_interrupted};
pub use self::sources::{SourceOptions, Sources, read_gap_report};
pub use self::store::{read_argument, replace_text, update};
pub use self::stories::{StoryRequest, StoryWorkspace};
pub use self::survey::Survey;
pub use self::watch::{Handle, Jobs, MainLoop, Trigger};
