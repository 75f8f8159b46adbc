//! What a project's config and flags say beyond the planner's inputs, and which files are its own.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_check::{BASELINE_FILE, Policy};
use lacuna_db::{Wanted, paths, text};
use lacuna_history::{Branches, Timestamp};
use lacuna_rules::{LEDGER_FILE, Rule};
use lacuna_yaml::stored;
use serde::Deserialize;

use crate::history::is_history;
use crate::links::real;
use crate::survey::holds_events;
use crate::{CONFIG_FILE, Error, Events, Inputs, read_stored};

/// Fixed, so that a repository's config cannot have some other variable sent to its endpoint.
pub const KEY_VARIABLE: &str = "LACUNA_API_KEY";
pub const USAGE_FILE: &str = "lacuna-usage.yaml";
const STORED_FILES: [&str; 4] = [CONFIG_FILE, BASELINE_FILE, LEDGER_FILE, USAGE_FILE];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// What ages are measured from, in place of the newest event.
    pub now: Option<Timestamp>,
    pub branches: Branches,
    /// A history was asked for, even if by a blank path.
    pub names_history: bool,
    /// `None` unless `check` will be asked for.
    pub check: Option<CheckInputs>,
    pub rules: lacuna_rules::Settings,
    pub runner: Option<String>,
    pub model: Option<ModelConfig>,
    /// A text about the business, for a model.
    pub context: Option<Utf8PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CheckInputs {
    pub policy: Policy,
    /// What the config says under each analysis's own key.
    pub named: BTreeMap<&'static str, Vec<String>>,
    /// Nothing names a suite path and there is something else to check, so no suites is no error.
    pub suites_are_optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a mapping with `endpoint` and `name`"
)]
pub struct ModelConfig {
    pub endpoint: String,
    pub name: String,
    pub timeout_seconds: Option<u32>,
    pub max_tokens: Option<u32>,
}

impl Inputs {
    /// Whether a file at `path` would be among the inputs, or is a suite, history or source file
    /// that another run would read. Symlinks are seen through.
    pub fn would_read(&self, path: &Utf8Path) -> bool {
        let path = real(path);
        let is_in = |root: &Utf8Path, is_wanted| {
            path == real(root) || (is_wanted && path.starts_with(real(root)))
        };
        STORED_FILES.iter().any(|name| is_in(&self.root.join(name), false))
            || self.options.context.iter().chain([&self.rule_book()]).any(|it| is_in(it, false))
            || is_in(&self.suites, false)
            || text::ends_with_ignore_case(path.as_str(), lacuna_suite::SUFFIX)
            || (is_history(path.as_str()) && holds_events(&path))
            || (path.is_file() && self.analyses.iter().any(|analysis| match analysis.wants {
                Wanted::Suites => false,
                Wanted::Under { is_wanted, .. } => is_wanted(path.as_str()),
                Wanted::Named { key, may_read } => !self.named(key).is_empty() && may_read(path.as_str()),
            }))
            || self.catalogues.iter().any(|catalogue| is_in(catalogue, false))
            || self.events.iter().any(|events| matches!(events, Events::Path(root) if is_in(root, is_history(path.as_str()))))
    }

    /// Whether an editor's unsaved text should stand in for the file. Half-typed settings should not.
    pub fn follows_unsaved(&self, path: &Utf8Path) -> bool {
        let is_setting = path.file_name().is_some_and(|name| STORED_FILES.contains(&name));
        let is_events = is_history(path.as_str())
            || self.events.iter().any(|events| events.path() == Some(path));
        !is_setting && !is_events && !self.catalogues.iter().any(|catalogue| catalogue == path)
    }

    pub(crate) fn named(&self, key: &str) -> &[String] {
        self.options
            .check
            .as_ref()
            .and_then(|check| check.named.get(key))
            .map_or(&[], Vec::as_slice)
    }

    pub(crate) fn roots(&self, key: &str) -> Vec<Utf8PathBuf> {
        self.named(key).iter().map(|path| paths::resolve(&self.root, path)).collect()
    }

    pub fn rule_book(&self) -> Utf8PathBuf {
        self.options.rules.book_path(&self.root)
    }

    /// Every rule, without opening the project.
    pub fn read_rule_book(&self) -> Result<Vec<Rule>, Error> {
        let path = self.rule_book();
        self.options
            .rules
            .rules(&read_stored(&path))
            .map_err(|error| self.stored_error(&path, error))
    }

    pub fn stored_error(&self, path: &Utf8Path, error: stored::Error) -> Error {
        Error::Stored { path: self.display(path), error }
    }
}
