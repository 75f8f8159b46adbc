//! One story, with no project around it.

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Database, Db, File, Warning};
use rayon::prelude::*;

use crate::credit::prime_fixture;
use crate::{FixtureFile, Mode, Report, Selection, report};

/// What `lacuna flows` was asked for.
#[derive(Clone, Debug)]
pub struct Request {
    /// Absolute.
    pub manifest: Utf8PathBuf,
    /// The manifest as the user gave it.
    pub shown: Utf8PathBuf,
    /// Empty for the story's own fixtures.
    pub fixtures: Vec<String>,
    pub mode: Mode,
    pub max_combinations: usize,
}

impl Request {
    /// The report, and the pattern that its fixtures were found by.
    pub fn report(&self, db: &Database, cwd: &Utf8Path) -> Result<(Report, String), Warning> {
        let manifest = db.file(&self.manifest);
        let selection =
            Selection::new(db, cwd, &self.shown, &self.fixtures).map_err(Warning::general)?;
        prime(db, manifest, &selection.files, self.mode);
        let report = report(db, manifest, &selection.files, self.mode, self.max_combinations)
            .map_err(|error| error.to_warning(db))?;
        match selection.unmatched {
            Some(pattern) => Err(Warning::general(format!("{pattern}: no fixture matches"))),
            None => Ok((report, selection.glob)),
        }
    }

    pub fn warnings(&self, db: &dyn Db, cwd: &Utf8Path) -> Vec<Warning> {
        let selection = Selection::new(db, cwd, &self.shown, &self.fixtures);
        let warning = |file: FixtureFile| {
            let position = lacuna_story::near_miss(db, db.file(&file.path)).as_ref()?;
            let message = "not read as a fixture: it needs `test_kind: flow`";
            Some(Warning::at(&file.path, position.line, message))
        };
        selection.into_iter().flat_map(|selection| selection.files).filter_map(warning).collect()
    }
}

/// Runs the per-file queries on every core.
pub(crate) fn prime(db: &Database, manifest: File, files: &[FixtureFile], mode: Mode) {
    let (for_story, for_fixtures) = (db.clone(), db.clone());
    rayon::join(
        move || {
            let parts = lacuna_story::parts(&for_story, manifest);
            let parts = parts.par_iter().with_max_len(1);
            parts.for_each_with(for_story.clone(), |db, path| lacuna_story::parse_part(db, path));
            lacuna_story::story(&for_story, manifest);
        },
        move || {
            files.par_iter().for_each_with(for_fixtures, |db, file| {
                lacuna_story::fixtures(db, db.file(&file.path));
            });
        },
    );
    let (for_story, for_fixtures) = (db.clone(), db.clone());
    rayon::join(
        move || mode.runs_fixtures().then(|| lacuna_story::refusal(&for_story, manifest)),
        move || {
            files.par_iter().for_each_with(for_fixtures, |db, file| {
                prime_fixture(db, manifest, db.file(&file.path), mode);
            });
        },
    );
}
