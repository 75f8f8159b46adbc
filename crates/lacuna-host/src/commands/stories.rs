//! Stories and their fixtures. Their files are found by the queries themselves, so all that is
//! left here is to spread the work over the cores.

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Database, Db, File, Warning, paths, project_root};
use lacuna_flows::{CHECKED, FixtureFile, Mode, Report, Selection};
use rayon::prelude::*;

use super::links::real;
use crate::{Error, Workspace, absolute, current_dir};

/// What `lacuna flows` was asked for. Paths and patterns are as the user gave them.
#[derive(Clone, Debug)]
pub struct StoryRequest {
    pub manifest: Utf8PathBuf,
    /// Empty for the story's own fixtures.
    pub fixtures: Vec<String>,
    pub mode: Mode,
    pub max_combinations: usize,
}

/// One story, with no project around it.
pub struct StoryWorkspace {
    db: Database,
    cwd: Utf8PathBuf,
    manifest: File,
    request: StoryRequest,
}

impl StoryWorkspace {
    pub fn open(mut db: Database, cwd: Utf8PathBuf, request: StoryRequest) -> Result<Self, Error> {
        install_repository(&mut db);
        let manifest = db.file(&absolute(&cwd, &request.manifest)?);
        Ok(Self { db, cwd, manifest, request })
    }

    pub fn db(&self) -> &Database {
        &self.db
    }

    /// The report, and the pattern that its fixtures were found by.
    pub fn report(&self) -> Result<(Report, String), Error> {
        let Self { db, cwd, manifest, request } = self;
        let refuse = |warning: Warning| Error::Environment(warning.render(cwd));
        let selection = Selection::new(db, cwd, &request.manifest, &request.fixtures)
            .map_err(|message| refuse(Warning::general(message)))?;
        prime(db, *manifest, &selection.files, request.mode);
        let report = lacuna_flows::report(
            db,
            *manifest,
            &selection.files,
            request.mode,
            request.max_combinations,
        )
        .map_err(|error| refuse(error.to_warning(db)))?;
        match selection.unmatched {
            Some(pattern) => {
                Err(refuse(Warning::general(format!("{pattern}: no fixture matches"))))
            }
            None => Ok((report, selection.glob)),
        }
    }

    /// Whether writing to `path` would replace something that this run or another reads.
    pub fn would_read(&self, path: &Utf8Path) -> bool {
        let path = real(path);
        may_be_part(&path)
            || (path.is_file() && self.db.known_files().iter().any(|known| real(known) == path))
    }
}

/// Whether a file is there that a story may read. Which ones it does is known only after a run.
pub(crate) fn may_be_part(path: &Utf8Path) -> bool {
    matches!(path.extension(), Some("yaml" | "yml" | "star")) && path.is_file()
}

impl Workspace for StoryWorkspace {
    fn refresh(&mut self, paths: &[Utf8PathBuf]) {
        paths.iter().for_each(|path| self.db.refresh_files(path));
    }

    fn rescan(&mut self) {
        self.db.refresh_all_files();
    }

    fn cwd(&self) -> &Utf8Path {
        &self.cwd
    }

    fn warnings(&self) -> Vec<Warning> {
        let Self { db, cwd, request, .. } = self;
        let selection = Selection::new(db, cwd, &request.manifest, &request.fixtures);
        let warning = |file: FixtureFile| {
            let position = lacuna_story::near_miss(db, db.file(&file.path)).as_ref()?;
            let message = "not read as a fixture: it needs `test_kind: flow`";
            Some(Warning::at(&file.path, position.line, message))
        };
        selection.into_iter().flat_map(|selection| selection.files).filter_map(warning).collect()
    }
}

/// Makes these the stories of `check`.
pub(crate) fn install(db: &mut Database, patterns: &[String]) {
    install_repository(db);
    lacuna_flows::set_checked_stories(db, patterns);
}

/// Runs the per-file queries of `check`'s stories on every core.
pub(crate) fn prime_checked(db: &Database) {
    for manifest in lacuna_flows::checked_stories(db) {
        let root = project_root(db);
        let shown = paths::relative(root, manifest.path(db));
        if let Ok(selection) = Selection::new(db, root, shown.as_str().into(), &[]) {
            prime(db, manifest, &selection.files, CHECKED);
        }
    }
}

fn install_repository(db: &mut Database) {
    let named = std::env::var_os("KITSOKI_REPO").filter(|path| !path.is_empty());
    let path = named.and_then(|path| absolute(&current_dir().ok()?, path).ok());
    lacuna_story::set_kitsoki_repo(db, path);
}

fn prime(db: &Database, manifest: File, files: &[FixtureFile], mode: Mode) {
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
    files.par_iter().for_each_with(db.clone(), |db, file| {
        lacuna_flows::prime_fixture(db, manifest, db.file(&file.path), mode);
    });
}
