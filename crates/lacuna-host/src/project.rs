//! One analysed project: its database, and what keeps that in step with the disk.

use std::sync::Arc;
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Database, Db, Warning};
use lacuna_plan::Report;
use lacuna_suite::{Group, SuiteSet, parsed};
use rayon::prelude::*;

use crate::catalogues::Catalogues;
use crate::history::{Context, Store};
use crate::suites::Suites;
use crate::{Error, Inputs, Progress, Workspace};

pub struct Project {
    pub(crate) db: Database,
    pub(crate) inputs: Inputs,
    suites: Suites,
    catalogues: Catalogues,
    history: Store,
    #[cfg(feature = "commands")]
    pub(crate) checks: crate::commands::Checks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Skips the bookkeeping that tells an append from an overwrite.
    OneShot,
    LongLived,
}

impl Project {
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
        let project = Self {
            #[cfg(feature = "commands")]
            checks: crate::commands::Checks::new(&mut db, &inputs),
            db,
            inputs,
            suites,
            catalogues,
            history,
        };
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

    /// Says whether the sealed history changed.
    fn update_history(&mut self, update: impl FnOnce(&mut Store, &Context<'_>)) -> bool {
        let (system, progress) = (&**self.db.system(), &Progress::default());
        update(
            &mut self.history,
            &Context { system, inputs: &self.inputs, lifetime: Lifetime::LongLived, progress },
        );
        self.history.publish(&mut self.db)
    }

    /// Takes up other inputs, and reads again only what they move.
    #[cfg(feature = "commands")]
    pub(crate) fn replace_inputs(&mut self, inputs: Inputs) {
        let before = std::mem::replace(&mut self.inputs, inputs);
        install_settings(&mut self.db, &self.inputs);
        self.suites = Suites::scan(&mut self.db, &self.inputs);
        if before.catalogues != self.inputs.catalogues {
            self.catalogues = Catalogues::load(&mut self.db, &self.inputs);
        }
        let history_moved = (before.events != self.inputs.events)
            || before.max_history_size != self.inputs.max_history_size;
        if history_moved {
            self.update_history(Store::reload);
        }
    }

    /// Does the work ahead on every core, so that whoever asks next finds it done.
    pub(crate) fn prime(&self) {
        #[cfg(feature = "commands")]
        if self.inputs.options.check.is_some() {
            return self.prime_checks();
        }
        self.prime_suites(|_| {}, lacuna_plan::prime);
    }

    /// `meanwhile` is work that needs no suite.
    pub(crate) fn prime_suites(&self, meanwhile: fn(&dyn Db), per_group: fn(&dyn Db, Group)) {
        let groups = SuiteSet::get(&self.db).groups(&self.db);
        let (joiner, parser) = (self.db.clone(), self.db.clone());
        rayon::join(
            move || {
                lacuna_history::totals(&joiner);
                meanwhile(&joiner);
            },
            move || {
                groups.par_iter().for_each_with(parser, |db, group| {
                    group.files(db).iter().for_each(|&file| _ = parsed(db, file));
                });
            },
        );
        groups.par_iter().for_each_with(self.db.clone(), |db, &group| per_group(db, group));
    }
}

impl Workspace for Project {
    fn refresh(&mut self, paths: &[Utf8PathBuf]) {
        paths.iter().for_each(|path| self.db.refresh_files(path));
        #[cfg(feature = "commands")]
        self.reconfigure();
        let relisted = self.suites.refresh(&mut self.db, &self.inputs, paths);
        self.catalogues.refresh(&mut self.db, &self.inputs);
        let resealed = self.update_history(|history, context| history.refresh(context, paths));
        #[cfg(feature = "commands")]
        let relisted = self.checks.sources.refresh(&mut self.db, paths) || relisted;
        if relisted || resealed {
            self.prime();
        }
    }

    fn rescan(&mut self) {
        self.db.refresh_all_files();
        #[cfg(feature = "commands")]
        self.reconfigure();
        self.suites = Suites::scan(&mut self.db, &self.inputs);
        self.catalogues.refresh(&mut self.db, &self.inputs);
        self.update_history(Store::rescan);
        #[cfg(feature = "commands")]
        self.checks.sources.rescan(&mut self.db);
        self.prime();
    }

    fn warnings(&self) -> Vec<Warning> {
        let found = self.suites.warnings.iter().chain(self.history.warnings()).cloned();
        let warnings = lacuna_plan::warnings(&self.db).into_iter().chain(found);
        #[cfg(feature = "commands")]
        let warnings = self.with_check_warnings(warnings.collect()).into_iter();
        warnings.collect()
    }

    fn rejected_edit(&self) -> Option<&Error> {
        #[cfg(feature = "commands")]
        if let Some(fault) = self.checks.config_fault() {
            return Some(fault);
        }
        self.catalogues.fault.as_ref()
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
    #[cfg(feature = "commands")]
    crate::commands::install_options(db, inputs);
}
