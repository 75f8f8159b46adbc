//! Each file of `fixtures/replay` is a story, and then its fixtures. Their `outcome` is the arms
//! that fire, as `state#intent[index]`, or else as [`check`] says.

#![expect(clippy::disallowed_methods, reason = "the stories are real files")]

use camino::Utf8Path;
use lacuna_db::Db;
use lacuna_story::{Story, fixtures, story};

use crate::testing::{check, database, run};
use crate::{Trace, replay};

fn fired(story: &Story, trace: &Trace) -> String {
    let mut ids = Vec::new();
    for (path, state) in &story.states {
        for (intent, arms) in &state.on {
            let won = arms.iter().enumerate().filter(|(_, arm)| trace.branches.contains(&arm.key));
            ids.extend(won.map(|(index, _)| format!("{path}#{intent}[{index}]")));
        }
    }
    ids.join(" ")
}

#[test]
fn every_fixture_has_its_outcome() {
    let root = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/replay");
    let mut files = Vec::new();
    for folder in ["", "parts/"] {
        for entry in root.join(folder).read_dir_utf8().unwrap().map(Result::unwrap) {
            let text = std::fs::read_to_string(entry.path());
            files.extend(text.map(|text| (format!("/s/{folder}{}", entry.file_name()), text)));
        }
    }
    let db = database(&Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text))));
    for (path, _) in files.iter().filter(|(path, _)| !path.contains("parts/")) {
        let (path, file) = (Utf8Path::new(path), db.file(path.as_str().into()));
        let story = story(&db, file).as_ref().unwrap();
        let fixtures = fixtures(&db, file).as_ref().unwrap();
        assert!(!fixtures.is_empty(), "{path}");
        for fixture in fixtures {
            let trace = replay(&db, story, fixture, path);
            let outcome = trace.stop.clone().map_or_else(|| Ok(fired(story, &trace)), Err);
            let case = format!("{path}: {}", fixture.other.text_at("name"));
            check(&case, outcome, &fixture.other.text_at("outcome"));
        }
    }
}

#[test]
fn only_an_effect_that_is_performed_is_credited() {
    let effects = "[{invoke: host.x}, {when: 'false', say: no}, {say: yes, effects: [{say: no}]}]";
    let app = format!("states: {{a: {{on: {{go: [{{effects: {effects}}}]}}}}}}");
    for (is_full, credited) in [(false, 1), (true, 2)] {
        let flow = format!("use_orchestrator: {is_full}\nturns: [{{intent: {{name: go}}}}]");
        assert_eq!(run(&app, &flow, &[]).unwrap().effects.len(), credited);
    }
}

#[test]
fn a_view_is_not_checked_and_the_trace_says_so() {
    for (key, is_partly_checked) in [("expect_view_matches: x", true), ("expect_slots: {}", false)]
    {
        let flow = format!("turns: [{{intent: {{name: go}}, {key}}}]");
        let trace = run("states: {a: {on: {go: [{}]}}}", &flow, &[]).unwrap();
        assert_eq!(trace.is_partly_checked, is_partly_checked);
    }
}
