//! What a [`Project`] has beyond the planner: its config, and the other analyses of `check`.

use std::sync::Arc;

use camino::Utf8Path;
use lacuna_check::{BASELINE_FILE, Settings};
use lacuna_db::{Database, Db, ReadFault, Warning, paths};
use lacuna_rules::LEDGER_FILE;
use rustc_hash::FxHashSet;

use super::config::Config;
use super::stories;
use crate::{
    CONFIG_FILE, Error, Events, Flags, Inputs, Lifetime, Progress, Project, SourceOptions, Sources,
};

pub(crate) struct Checks {
    pub(crate) sources: Sources,
    /// `None` if the inputs were given outright.
    config: Option<Config>,
}

impl Checks {
    pub(crate) fn new(db: &mut Database, inputs: &Inputs) -> Self {
        Self { sources: scan_sources(db, inputs), config: None }
    }

    pub(crate) fn config_fault(&self) -> Option<&Error> {
        self.config.as_ref()?.fault()
    }
}

impl Project {
    /// Opens the project that the nearest config and the flags describe, and follows that config.
    pub fn discover(
        db: Database,
        flags: Flags,
        lifetime: Lifetime,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let (config, inputs) = Config::load(&db, flags)?;
        let mut project = Self::open(db, inputs, lifetime, progress)?;
        project.checks.config = Some(config);
        Ok(project)
    }

    /// Needs [`crate::Options::check`].
    pub fn check(&self) -> Result<Arc<lacuna_check::Report>, Error> {
        match self.fault() {
            Some(Error::NoSuites { .. })
                if self
                    .inputs
                    .options
                    .check
                    .as_ref()
                    .is_some_and(|check| check.suites_are_optional) => {}
            fault => fault.map_or(Ok(()), Err)?,
        }
        // A slip in the config would otherwise switch the scan off.
        let mut sources = self.inputs.options.check.iter().flat_map(|check| &check.sources);
        if let Some(missing) = sources.find(|root| {
            self.db
                .system()
                .stat(root)
                .is_err_and(|error| ReadFault::from(error) == ReadFault::Missing)
        }) {
            return Err(Error::Environment(format!(
                "{}: this path of `sources` does not exist",
                self.inputs.display(missing)
            )));
        }
        let path = || self.inputs.root.join(BASELINE_FILE);
        lacuna_check::check(&self.db)
            .clone()
            .map_err(|error| self.inputs.stored_error(&path(), error))
    }

    /// Takes up an edit of the config. To be called after the database has refreshed its files.
    pub(crate) fn reconfigure(&mut self) {
        if let Some(inputs) = self.checks.config.as_mut().and_then(|it| it.refresh(&self.db)) {
            self.replace_inputs(inputs);
            self.checks.sources = scan_sources(&mut self.db, &self.inputs);
            self.prime();
        }
    }

    pub(crate) fn prime_checks(&self) {
        self.prime_suites(|db| _ = lacuna_check::stored_baseline(db), lacuna_check::prime);
        self.checks.sources.prime(&self.db);
        stories::prime_checked(&self.db);
    }

    /// The file of this name that the suites would have if the command ran where they are, and
    /// that is not read because it runs elsewhere.
    pub(super) fn foreign(&self, name: &str) -> Option<Warning> {
        let Inputs { root, suites, .. } = &self.inputs;
        let has_config = self.db.is_file(&root.join(CONFIG_FILE));
        let folders = suites.ancestors().take_while(|folder| !has_config || folder != root);
        let mut files = folders.filter(|folder| folder != root).map(|folder| folder.join(name));
        let message = "it is for these suites, and is not read from here; run lacuna in its folder";
        files.find(|file| self.db.is_file(file)).map(|file| Warning::new(&file, message))
    }

    pub(crate) fn with_check_warnings(&self, mut warnings: Vec<Warning>) -> Vec<Warning> {
        warnings.extend(self.checks.sources.warnings());
        if self.inputs.options.check.is_some() {
            warnings.extend([CONFIG_FILE, LEDGER_FILE].iter().find_map(|name| self.foreign(name)));
        }
        if let Some(report) = self.inputs.options.check.as_ref().and_then(|_| self.check().ok()) {
            // What `check` reports as a finding needs no warning besides.
            let place = |entry: &lacuna_check::Entry| {
                (
                    paths::resolve(&self.inputs.root, &entry.finding.path),
                    entry.finding.position.line.into(),
                )
            };
            let reported: FxHashSet<_> = report
                .entries
                .iter()
                .filter(|entry| entry.finding.kind.is_about_input())
                .map(place)
                .collect();
            warnings.retain(|warning| {
                warning
                    .path
                    .clone()
                    .is_none_or(|path| !reported.contains(&(path, warning.line.unwrap_or(1))))
            });
            let unused = |&line| {
                Warning::at(
                    &self.inputs.root.join(CONFIG_FILE),
                    line,
                    "this ignore matches no finding",
                )
            };
            warnings.extend(report.unused_ignores.iter().map(unused));
        }
        warnings
    }
}

pub(crate) fn install_options(db: &mut Database, inputs: &Inputs) {
    if inputs.options.check.is_some() {
        lacuna_suite::validate_while_reading(db);
    }
    let check = inputs.options.check.clone().unwrap_or_default();
    lacuna_history::fix_now(db, inputs.options.now);
    inputs.options.rules.clone().install(db);
    stories::install(db, &check.stories);
    let events = inputs.events.iter().filter_map(Events::path);
    let scope = events
        .chain([inputs.suites.as_path()])
        .map(Utf8Path::to_owned)
        .chain(check.sources)
        .chain([inputs.rule_book()])
        .collect();
    Settings { policy: check.policy, scope }.install(db);
}

fn scan_sources(db: &mut Database, inputs: &Inputs) -> Sources {
    let roots = inputs.options.check.as_ref().map_or(&[][..], |check| &check.sources);
    Sources::scan(
        db,
        roots,
        SourceOptions { base: inputs.root.clone(), strict: false, use_gitignore: true },
    )
}
