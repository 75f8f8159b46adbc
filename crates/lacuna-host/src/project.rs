//! One analysed project: its database, and what keeps that in step with the disk.

use std::sync::Arc;
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_check::{BASELINE_FILE, Settings};
use lacuna_db::{Database, ReadFault, Warning, paths};
use lacuna_plan::Report;
use lacuna_suite::{SuiteSet, parsed};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::catalogues::Catalogues;
use crate::config::Config;
use crate::history::{Context, Store};
use crate::suites::Suites;
use crate::{
    CONFIG_FILE, Error, Events, Flags, Inputs, Progress, SourceOptions, Sources, Workspace,
};

pub struct Project {
    db: Database,
    inputs: Inputs,
    suites: Suites,
    catalogues: Catalogues,
    history: Store,
    sources: Sources,
    /// `None` if the inputs were given outright.
    config: Option<Config>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Skips the bookkeeping that tells an append from an overwrite.
    OneShot,
    LongLived,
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
        Ok(Self { config: Some(config), ..Self::open(db, inputs, lifetime, progress)? })
    }

    /// Reads everything. A folder with no suites opens, since one may yet be written.
    pub fn open(
        mut db: Database,
        inputs: Inputs,
        lifetime: Lifetime,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let started = Instant::now();
        install_settings(&mut db, &inputs);
        let suites = Suites::scan(&mut db, &inputs);
        let first_fault = |later: &Error| suites.fault.as_ref().unwrap_or(later).clone();
        if let Some(fault) =
            suites.fault.as_ref().filter(|fault| !matches!(fault, Error::NoSuites { .. }))
        {
            return Err(fault.clone());
        }
        let catalogues = Catalogues::load(&mut db, &inputs);
        if let Some(fault) = &catalogues.fault {
            return Err(first_fault(fault));
        }
        tracing::info!(
            "read {} suite files in {:.1?}",
            SuiteSet::get(&db).files(&db).count(),
            started.elapsed()
        );

        let started = Instant::now();
        let mut history =
            Store::load(&Context { system: &**db.system(), inputs: &inputs, lifetime, progress });
        if let Some(fault) = history.fault(&inputs) {
            return Err(first_fault(&fault));
        }
        history.publish(&mut db);
        tracing::info!("read {} bytes of history in {:.1?}", progress.get().0, started.elapsed());

        let started = Instant::now();
        let sources = scan_sources(&mut db, &inputs);
        let project = Self { db, inputs, suites, catalogues, history, sources, config: None };
        project.prime();
        tracing::info!("analysed in {:.1?}", started.elapsed());
        Ok(project)
    }

    pub fn db(&self) -> &Database {
        &self.db
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Adds whole event lines that are in no file, after all that are.
    pub fn append_events(&mut self, lines: &[u8]) {
        self.update_history(|history, context| history.append(context, lines));
    }

    /// Whether [`Project::seal`] would make later updates faster.
    pub fn wants_sealing(&self) -> bool {
        self.history.tail_runs() >= self.inputs.tuning.tail_runs
    }

    /// Folds the tail into the sealed history. Changes no result.
    pub fn seal(&mut self) {
        self.update_history(|history, _| history.seal());
        self.prime();
    }

    /// Why there can be no report now, if there cannot.
    pub fn fault(&self) -> Option<Error> {
        self.suites.fault.clone().or_else(|| self.history.fault(&self.inputs))
    }

    pub fn plan(&self) -> Result<Arc<Report>, Error> {
        self.fault().map_or_else(|| Ok(lacuna_plan::report(&self.db).clone()), Err)
    }

    /// Needs [`Inputs::check`].
    pub fn check(&self) -> Result<Arc<lacuna_check::Report>, Error> {
        match self.fault() {
            Some(Error::NoSuites { .. })
                if self.inputs.check.as_ref().is_some_and(|check| check.suites_are_optional) => {}
            fault => fault.map_or(Ok(()), Err)?,
        }
        // A slip in the config would otherwise switch the scan off.
        let mut sources = self.inputs.check.iter().flat_map(|check| &check.sources);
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
        let path = || self.inputs.display(&self.inputs.root.join(BASELINE_FILE));
        lacuna_check::check(&self.db).clone().map_err(|error| Error::Stored { path: path(), error })
    }

    /// Takes up an edit of the config. To be called after the database has refreshed its files.
    fn reconfigure(&mut self) {
        let Some(inputs) = self.config.as_mut().and_then(|config| config.refresh(&self.db)) else {
            return;
        };
        let before = std::mem::replace(&mut self.inputs, inputs);
        install_settings(&mut self.db, &self.inputs);
        self.suites = Suites::scan(&mut self.db, &self.inputs);
        self.sources = scan_sources(&mut self.db, &self.inputs);
        if before.catalogues != self.inputs.catalogues {
            self.catalogues = Catalogues::load(&mut self.db, &self.inputs);
        }
        let history_moved = (before.events != self.inputs.events)
            || before.max_history_size != self.inputs.max_history_size;
        if history_moved {
            self.update_history(Store::reload);
        }
        self.prime();
    }

    /// Says whether the sealed history changed.
    fn update_history(&mut self, update: impl FnOnce(&mut Store, &Context<'_>)) -> bool {
        let (system, progress) = (&**self.db.system(), &Progress::default());
        update(
            &mut self.history,
            &Context { system, inputs: &self.inputs, lifetime: Lifetime::LongLived, progress },
        );
        self.history.publish(&mut self.db)
    }

    /// Runs the per-suite queries on every core, so that whoever asks next finds them done.
    fn prime(&self) {
        let groups = SuiteSet::get(&self.db).groups(&self.db);
        let checks = self.inputs.check.is_some();
        let (joiner, parser) = (self.db.clone(), self.db.clone());
        rayon::join(
            move || {
                lacuna_history::totals(&joiner);
                if checks {
                    _ = lacuna_check::stored_baseline(&joiner);
                }
            },
            move || {
                groups.par_iter().for_each_with(parser, |db, group| {
                    group.files(db).iter().for_each(|&file| _ = parsed(db, file));
                });
            },
        );
        let prime = if checks { lacuna_check::prime } else { lacuna_plan::prime };
        groups.par_iter().for_each_with(self.db.clone(), |db, &group| prime(db, group));
        self.sources.prime(&self.db);
        crate::stories::prime_checked(&self.db);
    }
}

impl Workspace for Project {
    fn refresh(&mut self, paths: &[Utf8PathBuf]) {
        paths.iter().for_each(|path| self.db.refresh_files(path));
        self.reconfigure();
        let relisted = self.suites.refresh(&mut self.db, &self.inputs, paths);
        self.catalogues.refresh(&mut self.db, &self.inputs);
        let resealed = self.update_history(|history, context| history.refresh(context, paths));
        if self.sources.refresh(&mut self.db, paths) || relisted || resealed {
            self.prime();
        }
    }

    fn rescan(&mut self) {
        self.db.refresh_all_files();
        self.reconfigure();
        self.suites = Suites::scan(&mut self.db, &self.inputs);
        self.catalogues.refresh(&mut self.db, &self.inputs);
        self.update_history(Store::rescan);
        self.sources.rescan(&mut self.db);
        self.prime();
    }

    fn warnings(&self) -> Vec<Warning> {
        let found = self
            .suites
            .warnings
            .iter()
            .chain(self.history.warnings())
            .cloned()
            .chain(self.sources.warnings());
        let mut warnings: Vec<_> =
            lacuna_plan::warnings(&self.db).into_iter().chain(found).collect();
        if let Some(report) = self.inputs.check.as_ref().and_then(|_| self.check().ok()) {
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

    fn rejected_edit(&self) -> Option<&Error> {
        self.config.as_ref().and_then(Config::fault).or(self.catalogues.fault.as_ref())
    }

    fn idle(&mut self) {
        if self.wants_sealing() {
            self.seal();
        }
    }

    fn cwd(&self) -> &Utf8Path {
        &self.inputs.cwd
    }
}

/// Sets the inputs that come from no file of their own.
fn install_settings(db: &mut Database, inputs: &Inputs) {
    inputs.thresholds.install(db);
    lacuna_db::set_project_root(db, &inputs.root);
    if inputs.check.is_some() {
        lacuna_suite::validate_while_reading(db);
    }
    let check = inputs.check.clone().unwrap_or_default();
    lacuna_plan::checks::fix_now(db, check.now);
    crate::stories::install(db, &check.stories);
    let events = inputs.events.iter().filter_map(Events::path);
    let scope = events
        .chain([inputs.suites.as_path()])
        .map(Utf8Path::to_owned)
        .chain(check.sources)
        .collect();
    Settings { policy: check.policy, scope }.install(db);
}

fn scan_sources(db: &mut Database, inputs: &Inputs) -> Sources {
    let roots = inputs.check.as_ref().map_or(&[][..], |check| &check.sources);
    Sources::scan(
        db,
        roots,
        SourceOptions { base: inputs.root.clone(), strict: false, use_gitignore: true },
    )
}
