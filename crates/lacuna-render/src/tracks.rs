//! The steps of suites and the tests in source as one kind of thing, file by file.

use lacuna_db::{Context, Database, Db, File, Subject, Topic, paths, project_root};
use lacuna_history::reports::{Pages, pages};
use lacuna_history::trends::Trends;
use lacuna_history::{Branch, Track};
use lacuna_suite::{declared, suite_set};
use rustc_hash::FxHashSet;

pub(crate) struct Tracked<'db> {
    /// From the project root. Cases with no source have that of their newest report.
    pub(crate) path: String,
    /// `None` for tests.
    pub(crate) suite: Option<File>,
    pub(crate) tracks: Vec<Track<'db>>,
}

/// All that may have tracks.
pub(crate) fn subjects(db: &Database) -> Vec<Subject> {
    let files = suite_set(db).files(db).chain(db.file_set(lacuna_tests::KEY).files(db));
    files.map(Subject::File).chain(pages(db).topics().cloned().map(Subject::Topic)).collect()
}

/// A suite that cannot be analysed has an empty list.
pub(crate) fn tracked<'db>(
    cx: &Context<'db>,
    subject: &Subject,
    branch: Branch,
) -> Option<Tracked<'db>> {
    let db = cx.db;
    let own = |file: File| paths::relative(project_root(db), file.path(db));
    let (path, tracks) = match *subject {
        Subject::File(file) if suite_set(db).contains(db, file) => {
            let tracks = declared(db, file).map(|it| lacuna_plan::checks::tracks(cx, it, branch));
            return Some(Tracked {
                path: own(file),
                suite: Some(file),
                tracks: tracks.unwrap_or_default(),
            });
        }
        Subject::File(file) if db.file_set(lacuna_tests::KEY).contains(db, file) => {
            (own(file), lacuna_tests::tracks(cx, file, branch))
        }
        Subject::Topic(ref group) if group.kind == Pages::GROUP => {
            lacuna_tests::sourceless_tracks(cx, group, branch)?
        }
        _ => return None,
    };
    (!tracks.is_empty()).then_some(Tracked { path, suite: None, tracks })
}

/// A subject's share of the trends. Suites with one scenario id have the same runs, so a step that
/// several declare counts in the first.
pub(crate) fn trends(
    cx: &Context<'_>,
    suite: Option<File>,
    path: &str,
    mut tracks: Vec<Track<'_>>,
) -> Trends {
    if let Some(file) = suite
        && let Some(suite) = declared(cx.db, file)
    {
        tracks.retain(|track| !track.verdicts.is_empty());
        for &other in cx.files_about(Topic::scenario(&suite.scenario_id)) {
            if other == file || tracks.is_empty() {
                break;
            }
            cx.watch_file(other);
            let steps = declared(cx.db, other).into_iter().flat_map(|suite| &suite.steps);
            let ids: FxHashSet<_> = steps.map(|step| step.id.as_str()).collect();
            tracks.retain(|track| !ids.contains(track.name.as_str()));
        }
    }
    Trends::of(path, &tracks)
}
