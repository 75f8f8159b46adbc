//! Helpers for this crate's tests.

use lacuna_db::testing::MemorySystem;
use lacuna_db::{Database, Db, set_project_root};
use lacuna_story::{fixtures, story};

use crate::{Result, Stop, StopKind, Trace, replay};

/// Replays `/s/flow.yaml` against `/s/app.yaml`. Both get their first lines here.
pub(crate) fn run(app: &str, flow: &str, others: &[(&str, &str)]) -> Result<Trace> {
    let app = format!("app: {{id: test}}\nroot: a\n{app}");
    let flow = format!("test_kind: flow\ninitial_state: a\n{flow}");
    let db = database(&[&[("/s/app.yaml", &*app), ("/s/flow.yaml", &*flow)], others].concat());
    let story = story(&db, db.file("/s/app.yaml".into())).as_ref().unwrap();
    let fixture = &fixtures(&db, db.file("/s/flow.yaml".into())).as_ref().unwrap()[0];
    let trace = replay(&db, story, fixture, "/s/flow.yaml".into());
    trace.stop.clone().map_or(Ok(trace), Err)
}

pub(crate) fn database(files: &[(&str, &str)]) -> Database {
    let mut db = Database::new(MemorySystem::with_files(files));
    set_project_root(&mut db, "/".into());
    db
}

/// `wanted` is the outcome, or `failed: ` or `not run: ` and then a part of the reason.
#[track_caller]
pub(crate) fn check(case: &str, outcome: Result<String>, wanted: &str) {
    match outcome {
        Ok(text) => assert_eq!(text, wanted, "{case}"),
        Err(Stop { kind, reason, .. }) => {
            let label = if kind == StopKind::Failed { "failed: " } else { "not run: " };
            let matches = wanted.strip_prefix(label).is_some_and(|part| reason.contains(part));
            assert!(matches, "{case}\n  wanted {wanted}\n  got {label}{reason}");
        }
    }
}
