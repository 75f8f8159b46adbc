//! What to analyse.

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_check::{BASELINE_FILE, Patterns, Policy};
use lacuna_db::{paths, text};
use lacuna_history::Timestamp;
use lacuna_plan::Thresholds;

use crate::CONFIG_FILE;
use crate::history::is_history;
use crate::os::real;
use crate::survey::holds_events;

pub const DEFAULT_MAX_HISTORY_SIZE: u64 = 64 << 20;

/// Every path is absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs {
    /// What paths in messages are relative to.
    pub cwd: Utf8PathBuf,
    /// Where the config and the baseline are, and what findings' paths are relative to.
    pub root: Utf8PathBuf,
    /// A folder of suites, or one suite.
    pub suites: Utf8PathBuf,
    /// Suites to leave out, by their path from the root.
    pub excludes: Patterns,
    /// In read order.
    pub events: Vec<Events>,
    pub catalogues: Vec<Utf8PathBuf>,
    pub thresholds: Thresholds,
    /// For each file, in bytes once unpacked.
    pub max_history_size: u64,
    /// `None` if only `plan` will be asked for.
    pub check: Option<CheckInputs>,
    pub tuning: Tuning,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CheckInputs {
    pub policy: Policy,
    /// What ages are measured from, in place of the newest event.
    pub now: Option<Timestamp>,
    /// Folders or files to scan for unfinished code.
    pub sources: Vec<Utf8PathBuf>,
    /// Stories, as paths or patterns from the root.
    pub stories: Vec<String>,
    /// Nothing names a suite path and there is something else to check, so no suites is no error.
    pub suites_are_optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Events {
    /// A file or a folder.
    Path(Utf8PathBuf),
    Stdin,
}

impl Events {
    pub fn path(&self) -> Option<&Utf8Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Stdin => None,
        }
    }
}

/// Changes speed and never results. Tests shrink these to reach every seam with small files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// How much history one thread digests at a time.
    pub block_bytes: u64,
    /// Small appends join the one before, up to this size.
    pub open_bytes: u64,
    /// How many runs the tail may hold before it is sealed at the next idle moment.
    pub tail_runs: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { block_bytes: 2 << 20, open_bytes: 4 << 10, tail_runs: 250 }
    }
}

impl Inputs {
    /// With no history, and everything else at its default.
    pub fn new(cwd: impl Into<Utf8PathBuf>, suites: impl Into<Utf8PathBuf>) -> Self {
        let cwd = cwd.into();
        Self {
            root: cwd.clone(),
            cwd,
            excludes: Patterns::default(),
            check: None,
            suites: suites.into(),
            events: Vec::new(),
            catalogues: Vec::new(),
            thresholds: Thresholds::default(),
            max_history_size: DEFAULT_MAX_HISTORY_SIZE,
            tuning: Tuning::default(),
        }
    }

    /// Whether a file at `path` would be among the inputs, or is a suite, history or source file
    /// that another run would read. Symlinks are seen through.
    pub fn would_read(&self, path: &Utf8Path) -> bool {
        let path = real(path);
        let is_in = |root: &Utf8Path, is_wanted| {
            path == real(root) || (is_wanted && path.starts_with(real(root)))
        };
        [CONFIG_FILE, BASELINE_FILE].iter().any(|name| is_in(&self.root.join(name), false))
            || is_in(&self.suites, false)
            || text::ends_with_ignore_case(path.as_str(), lacuna_suite::SUFFIX)
            || (is_history(path.as_str()) && holds_events(&path))
            || (lacuna_stubs::is_source(path.as_str()) && path.exists())
            || (self.check.iter().any(|check| !check.stories.is_empty()) && crate::stories::may_be_part(&path))
            || self.catalogues.iter().any(|catalogue| is_in(catalogue, false))
            || self.events.iter().any(|events| matches!(events, Events::Path(root) if is_in(root, is_history(path.as_str()))))
    }

    /// Whether an editor's unsaved text should stand in for the file. Half-typed settings should not.
    pub fn follows_unsaved(&self, path: &Utf8Path) -> bool {
        let is_setting =
            path.file_name().is_some_and(|name| [CONFIG_FILE, BASELINE_FILE].contains(&name));
        let is_events = is_history(path.as_str())
            || self.events.iter().any(|events| events.path() == Some(path));
        !is_setting && !is_events && !self.catalogues.iter().any(|catalogue| catalogue == path)
    }

    pub fn display(&self, path: &Utf8Path) -> String {
        paths::display(&self.cwd, path)
    }
}
