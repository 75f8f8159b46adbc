//! Writing to the ledger, and putting what lacuna drafts through the review gate.

#![expect(clippy::disallowed_methods, reason = "it writes")]

use std::fs;

use camino::Utf8Path;
use lacuna_db::{Db, File};
use lacuna_rules::{
    Decision, Entry, Fact, LEDGER_FILE, Ledger, Run, Settings, moved_rejections, recording_path,
    review, rule_book, steps_hash, stored_ledger,
};
use lacuna_suite::{SUFFIX, parsed, suite_set};

use crate::links::rooted;
use crate::{Error, Project, Runner, Workspace, absolute, update, write_atomically};

impl Project {
    /// The database, once all that the rules' board rests on could be read. It needs no suite.
    pub fn board(&self) -> Result<&dyn Db, Error> {
        self.fault()
            .filter(|fault| !matches!(fault, Error::NoSuites { .. }))
            .map_or(Ok(()), Err)?;
        if let Err(error) = rule_book(self.db()) {
            return Err(self.inputs().stored_error(&self.inputs().rule_book(), error.clone()));
        }
        self.require_ledger().map(|()| self.db() as _)
    }

    /// The suite that an argument names.
    pub fn suite_file(&self, argument: &Utf8Path) -> Result<File, Error> {
        let path = rooted(&self.inputs().root, absolute(&self.inputs().cwd, argument)?);
        match (path.exists(), path.is_file() && path.as_str().ends_with(SUFFIX)) {
            (_, true) => Ok(self.db().member(&path)),
            (true, _) => Err(Error::NotASuite(argument.to_string())),
            (false, _) => Err(Error::SuitePathMissing(argument.to_string())),
        }
    }

    /// Fails if the ledger cannot be read, since no suite's standing is then known.
    pub fn require_ledger(&self) -> Result<(), Error> {
        if let Some(other) = self.foreign(LEDGER_FILE) {
            return Err(Error::Environment(other.render(&self.inputs().cwd)));
        }
        let path = self.inputs().root.join(LEDGER_FILE);
        let fault = stored_ledger(self.db()).as_ref().err().cloned();
        fault.map_or(Ok(()), |error| Err(self.inputs().stored_error(&path, error)))
    }

    /// Stores each fact, all or none, about its suite as this project read it.
    pub fn record(&self, facts: &[(File, Fact)], note: Option<&str>) -> Result<(), Error> {
        let entry = |&(file, fact): &(File, Fact)| {
            Ok(Entry { note: note.map(str::to_owned), ..self.entry(file, fact)? })
        };
        self.store(facts.iter().map(entry).collect::<Result<_, Error>>()?)
    }

    fn entry(&self, file: File, fact: Fact) -> Result<Entry, Error> {
        Entry::new(self.db(), file, fact).ok_or_else(|| {
            let path = self.inputs().display(file.path(self.db()));
            Error::Environment(format!("{path}: it is not YAML"))
        })
    }

    fn store(&self, entries: Vec<Entry>) -> Result<(), Error> {
        let moved = moved_rejections(self.db());
        update(self.inputs(), &self.inputs().root.join(LEDGER_FILE), |content| {
            let mut ledger = Ledger::read(content)?;
            // Someone may have decided on a renamed suite since this project read the ledger.
            let is_as_read = stored_ledger(self.db()).as_ref() == Ok(&ledger);
            let moved = moved.into_iter().filter(|_| is_as_read);
            moved.chain(entries).for_each(|entry| ledger.record(entry));
            Ok((ledger.to_yaml(), ()))
        })
    }

    /// Queues a suite that lacuna has written, if the project requires review and nobody has
    /// decided on these steps. Says whether it is now held.
    pub fn submit(&mut self, path: &Utf8Path) -> Result<bool, Error> {
        let file = self.db().member(path);
        let was_in_service = suite_set(self.db()).contains(self.db(), file)
            && review(self.db(), file).answers_for_failures();
        self.refresh(&[path.to_owned()]);
        let db = self.db();
        if Settings::installed(db).requires_review && !review(db, file).is_decided() {
            let entry = self.entry(file, Fact::Review(Decision::Pending))?;
            self.store(vec![Entry { was_in_service, ..entry }])?;
            self.refresh(&[self.inputs().root.join(LEDGER_FILE)]);
        }
        Ok(!review(self.db(), file).is_selectable())
    }

    /// Runs a draft once as evidence for its reviewer. The run is no part of the history.
    pub fn run_for_review(&self, runner: &Runner, path: &Utf8Path) -> Result<Run, Error> {
        let (db, file) = (self.db(), self.db().member(path));
        let (Ok(suite), Some(steps)) = (parsed(db, file), steps_hash(db, file)) else {
            return Ok(Run::Never);
        };
        let ran = runner.run(path)?;
        let run = ran.judge(suite);
        if !ran.recording.is_empty() {
            let kept = recording_path(&self.inputs().root, steps);
            keep(&kept, &ran.events).map_err(|error| Error::Write {
                path: self.inputs().display(&kept),
                cause: error.to_string(),
            })?;
        }
        self.record(&[(file, Fact::Run { passed: run == Run::Passed })], run.cause())?;
        Ok(run)
    }
}

/// Events may hold what a system answered, so their folder keeps itself out of version control.
fn keep(path: &Utf8Path, events: &str) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    write_atomically(&path.with_file_name(".gitignore"), b"*\n")?;
    write_atomically(path, events.as_bytes())
}
