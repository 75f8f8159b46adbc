//! Running a sensitivity check, with copies that nothing else sees and that do not outlive it.

use std::fs::{self, File};
use std::io::{self, Write};

use camino::Utf8Path;
use lacuna_rules::Fact;
use lacuna_rules::sensitivity::{Control, Finished, Outcome, controls};
use lacuna_suite::{SUFFIX, parsed, validation};
use tempfile::NamedTempFile;

use crate::store::lock;
use crate::suites::CONTROL_PREFIX;
use crate::{Error, Project, Runner};

impl Project {
    /// Runs the suite and its controls, and stores the verdict. `starting` hears of each run: `None`
    /// is the baseline.
    pub fn check_sensitivity(
        &self,
        path: &Utf8Path,
        runner: &Runner,
        mut starting: impl FnMut(Option<&Control>),
    ) -> Result<Finished, Error> {
        let (db, inputs, file) = (self.db(), self.inputs(), self.db().member(path));
        self.require_ledger()?;
        let (Ok(suite), Ok(source), true) =
            (parsed(db, file), file.content(db), validation(db, file).is_valid())
        else {
            let shown = inputs.display(path);
            return Err(Error::Environment(format!(
                "{shown}: the suite is not valid; `lacuna validate` says why"
            )));
        };
        let folder = path.parent().unwrap_or(path);
        let unwritable = |error: io::Error| Error::Write {
            path: inputs.display(folder),
            cause: error.to_string(),
        };
        sweep(folder).map_err(unwritable)?;

        starting(None);
        let baseline = runner.run(path)?;
        let finished = match baseline.judge(suite).cause() {
            Some(cause) => Finished::baseline_failed(cause),
            None => {
                let mut outcomes = Vec::new();
                for control in controls(suite, &source.text, &baseline.recording) {
                    starting(Some(&control));
                    let copy = write_copy(folder, &control.text).map_err(unwritable)?;
                    let ran =
                        runner.run(Utf8Path::from_path(copy.path()).expect("made of text"))?;
                    let outcome = match (Outcome::of(suite, &control, &ran.recording), ran.trouble)
                    {
                        (Outcome::Unclear(_), Some(trouble)) => Outcome::Unclear(trouble),
                        (outcome, _) => outcome,
                    };
                    outcomes.push((control, outcome));
                }
                Finished::new(outcomes)
            }
        };
        self.record(&[(file, Fact::Sensitivity(finished.verdict))], finished.note())?;
        Ok(finished)
    }
}

/// Beside the suite, because the paths in it start there and some may not leave that folder.
/// The lock on a copy shows that its owner lives.
fn write_copy(folder: &Utf8Path, text: &str) -> io::Result<NamedTempFile> {
    let _no_sweep = lock(folder)?;
    let mut copy =
        tempfile::Builder::new().prefix(CONTROL_PREFIX).suffix(SUFFIX).tempfile_in(folder)?;
    copy.write_all(text.as_bytes())?;
    copy.as_file().lock_shared()?;
    Ok(copy)
}

/// Removes the copies of a check that was killed outright.
fn sweep(folder: &Utf8Path) -> io::Result<()> {
    let _no_new_copy = lock(folder)?;
    for entry in folder.read_dir_utf8()?.flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        let is_copy = name.starts_with(CONTROL_PREFIX) && name.ends_with(SUFFIX) && path.is_file();
        if is_copy && File::open(path).is_ok_and(|copy| copy.try_lock().is_ok()) {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}
