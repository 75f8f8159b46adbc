//! Helpers for this crate's tests.

use camino::Utf8Path;
use lacuna_db::testing::MemorySystem;
use lacuna_db::{Database, Db};
use lacuna_story::{Story, fixtures, story};

use crate::{Result, Stop, StopKind, Trace, replay};

/// Replays `/s/flow.yaml` against `/s/app.yaml`. Both get their first lines here.
pub(crate) fn run(app: &str, flow: &str, others: &[(&str, &str)]) -> (Story, Result<Trace>) {
    let app = format!("app: {{id: test}}\nroot: a\n{app}");
    let flow = format!("test_kind: flow\ninitial_state: a\n{flow}");
    let files =
        [&[("/s/app.yaml", app.as_str()), ("/s/flow.yaml", flow.as_str())], others].concat();
    let db = Database::new(MemorySystem::with_files(&files));
    let story = story(&db, db.file(Utf8Path::new("/s/app.yaml"))).as_ref().unwrap();
    let path = Utf8Path::new("/s/flow.yaml");
    let fixture = &fixtures(&db, db.file(path)).as_ref().unwrap()[0];
    (Story::clone(story), replay(&db, story, fixture, path))
}

/// `wanted` is the outcome, or `failed: ` or `not run: ` and then a part of the reason.
#[track_caller]
pub(crate) fn check(case: &str, outcome: Result<String>, wanted: &str) {
    match outcome {
        Ok(text) => assert_eq!(text, wanted, "{case}"),
        Err(stop @ Stop { kind, .. }) => {
            let label = if kind == StopKind::Failed { "failed: " } else { "not run: " };
            let matches = wanted.strip_prefix(label).is_some_and(|part| stop.reason.contains(part));
            assert!(matches, "{case}\n  wanted {wanted}\n  got {label}{stop}");
        }
    }
}
