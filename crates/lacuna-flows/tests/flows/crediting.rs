use lacuna_flows::{Gates, Table};
use serde_json::json;

use super::*;

fn covered(project: &Project, mode: Mode, table: Table) -> Vec<String> {
    let rows = project.rows(mode).into_iter();
    rows.filter(|row| row.table == table && row.advice.is_none()).map(|row| row.name).collect()
}

#[track_caller]
fn check(start: &str, turns: &[&str], claimed: &[&str], fired: &[&str]) {
    let project = Project::with_turns(start, turns);
    assert_eq!(covered(&project, CLAIMED, Table::Branches), claimed, "claimed");
    assert_eq!(covered(&project, EXACT, Table::Branches), fired, "fired");
}

#[test]
fn a_claim_covers_every_arm_with_the_expected_target() {
    check("a", &["{intent: {name: go}, expect_state: b}"], &["a#go[0]", "a#go[1]"], &["a#go[1]"]);
}

#[test]
fn a_choice_of_arms_is_not_claimed_by_the_intent_alone() {
    check("a", &["{intent: {name: go}}"], &[], &["a#go[1]"]);
}

#[test]
fn a_claim_sees_neither_relative_targets_nor_ancestors() {
    let turns = ["{intent: {name: go}, expect_state: p.y}", "{intent: {name: up}}"];
    check("p.x", &turns, &[], &["p#up[0]", "p.x#go[0]"]);
    assert_eq!(
        Project::with_turns("p.x", &turns).json(CLAIMED)["problems"],
        json!(["flows/f.yaml turn 2: no authored branch for p.y + up"])
    );
}

#[test]
fn a_fixture_that_fails_earns_nothing_and_is_a_problem() {
    let turns = ["{intent: {name: go}}", "{intent: {name: go}, expect_state: p.y}"];
    check("b", &turns, &["b#go[0]"], &[]);
    let project = Project::with_turns("b", &turns);
    let problem = project.report(EXACT).unwrap().problems.remove(0).message;
    assert!(problem.starts_with("flows/f.yaml turn 2: failed: "), "{problem}");
    let mode = Mode { starlark: true, ..CLAIMED };
    assert_eq!(project.report(mode).unwrap().problems[0].message, problem);
    let summary = "starlark coverage flow run had 1 failing fixture(s)";
    assert_eq!(project.json(mode)["problems"], json!([summary]));
}

#[test]
fn a_call_is_asserted_by_an_expectation_and_not_by_a_stub() {
    for (expectation, is_asserted) in [
        ("expect_host_calls: [{handler: host.ping}]", true),
        ("expect_events: [{effect: {invoke: host.ping}}]", true),
        ("expect_events: [{kind: Other, effect: {handler: host.ping}}]", false),
        ("expect_state: a", false),
    ] {
        let project =
            Project::with_turns("a", &[&format!("{{intent: {{name: stay}}, {expectation}}}")]);
        let gates = Gates { host_assertions: true, ..Gates::default() };
        let failures = gates.failures(&project.report(CLAIMED).unwrap());
        assert_eq!(failures.is_empty(), is_asserted, "{expectation}");
    }
}

#[test]
fn enum_slots_are_checked_alone_and_in_combination() {
    let turns = ["{size: s, hot: 'no'}", "{size: 7}"];
    let turns = turns.map(|slots| format!("{{intent: {{name: pick, slots: {slots}}}}}"));
    assert_eq!(
        Project::with_turns("a", &[&turns[0], &turns[1]]).json(CLAIMED)["parameter_checks"],
        json!([{
            "state": "a",
            "intent": "pick",
            "enum_slots": {"hot": ["no", "yes"], "size": ["l", "s"]},
            "observed_values": {"hot": ["no"], "size": ["7", "s"]},
            "missing_values": {"hot": ["yes"], "size": ["l"]},
            "required_combinations": 4,
            "observed_combinations": 1,
            "missing_combinations": [
                {"hot": "no", "size": "l"}, {"hot": "yes", "size": "l"}, {"hot": "yes", "size": "s"},
            ],
            "passed": false,
        }])
    );
}

#[test]
fn the_advised_turn_covers_its_miss_and_runs() {
    for mode in [CLAIMED, EXACT] {
        let rows = Project::new(&[]).rows(mode);
        assert_eq!(rows.len(), 13);
        for row in rows.iter().filter(|row| row.table != Table::Parameters) {
            let advice = row.advice.as_ref().unwrap().strip_prefix("from ").unwrap();
            let (start, rest) = advice.split_once(": ").unwrap();
            let world = if rest.contains("world.n > 0") { "initial_world: {n: 1}" } else { "" };
            let text = fixture(start, &[&rest[..=rest.rfind('}').unwrap()]]) + world;
            let project = Project::new(&[("/flows/f.yaml", &text)]);
            assert!(covered(&project, mode, row.table).contains(&row.name), "{advice}");
            assert_eq!(project.report(EXACT).unwrap().problems, [], "{advice}");
        }
    }
}

#[test]
fn the_advised_turn_passes_where_the_story_moves_on() {
    let story = "app: {id: t}
states:
  a: {on: {lone: [{target: b}], pair: [{target: b}, {target: a}], call: [{target: d}, {target: a}]}}
  b: {on_enter: [{emit_intent: next}], on: {next: [{target: c}]}}
  c: {}
  d: {on_enter: [{invoke: host.unstubbed, on_error: b}]}";
    for mode in [CLAIMED, EXACT] {
        let rows = Project::new(&[("/app.yaml", story)]).rows(mode);
        for name in ["a#lone[0]", "a#pair[0]", "a#call[0]"] {
            let advice = rows.iter().find(|row| row.name == name).unwrap().advice.as_ref().unwrap();
            let text = fixture("a", &[advice.strip_prefix("from a: ").unwrap()]);
            let project = Project::new(&[("/app.yaml", story), ("/flows/f.yaml", &text)]);
            assert!(covered(&project, mode, Table::Branches).contains(&name.into()), "{advice}");
            assert_eq!(project.report(EXACT).unwrap().problems, [], "{advice}");
        }
    }
}

#[test]
fn a_story_that_kitsoki_refuses_is_counted_but_not_run() {
    let script = "{invoke: host.starlark.run, with: {script: s.star}}";
    for (arm, fault) in [
        ("{when: 'any([1], # > 0)'}", "kitsoki allows no function `any`"),
        ("{effects: [{on_complete: [{set: {a: ['{{ b|upper }}']}}]}]}", "works only in views"),
        (&format!("{{effects: [{script}]}}"), "the sidecar s.star.yaml does not exist"),
    ] {
        let story = format!("app: {{id: t}}\nstates: {{a: {{on: {{go: [{arm}]}}}}}}");
        let project = Project::new(&[("/app.yaml", &story), ("/s.star", "")]);
        assert!(project.report(CLAIMED).is_ok());
        let error = project.report(EXACT).unwrap_err();
        assert!(error.starts_with("app.yaml:2: ") && error.ends_with(fault), "{error}");
    }
}

#[test]
fn an_arm_behind_an_unguarded_one_gets_no_turn() {
    let story = "app: {id: t}\nstates: {a: {on: {go: [{when: x}, {}, {when: y}]}}}";
    let rows = Project::new(&[("/app.yaml", story)]).rows(EXACT);
    assert_eq!(rows[2].advice.as_deref(), Some("no turn can: arm 1 has no guard, and comes first"));
}

#[test]
fn fixtures_are_beside_the_story_else_in_the_working_folder_else_named_after_it() {
    let mut project = Project::new(&[("/s/app-flows/a.yaml", "")]);
    let glob = |project: &Project| {
        let selection =
            Selection::new(&project.db, "/".into(), "./s/app.yaml".into(), &[]).unwrap();
        (selection.glob, selection.files[0].name.clone())
    };
    assert_eq!(glob(&project).0, "./s/app-flows/*.yaml");
    assert_eq!(glob(&project).1, "s/app-flows/a.yaml");
    project.write("/flows/b.yaml", "");
    assert_eq!(glob(&project).0, "flows/*.yaml");
    project.write("/s/flows/c.yaml", "");
    assert_eq!(glob(&project), ("s/flows/*.yaml".into(), "s/flows/c.yaml".into()));
}

#[test]
fn the_problems_of_scripts_come_first_and_sort_as_text() {
    let call = |script| format!("{{invoke: host.starlark.run, with: {{script: {script}}}}}");
    let calls = ["s/a.star", "s.star"].map(call).join(", ");
    let story = format!("app: {{id: t}}\nstates: {{a: {{on_enter: [{calls}]}}}}");
    let project = Project::new(&[("/app.yaml", &story), ("/flows/f.yaml", "test_kind: flow")]);
    assert_eq!(
        project.json(CLAIMED)["problems"],
        json!([
            r#"read starlark script "/s.star": open /s.star: no such file or directory"#,
            r#"read starlark script "/s/a.star": open /s/a.star: no such file or directory"#,
            "flows/f.yaml: flow fixture missing initial_state",
        ])
    );
}

#[test]
fn json_escapes_as_go_does() {
    let report = Project::new(&[]).report(CLAIMED).unwrap();
    let json = to_json(&report, "<&→\u{2028}", "", true, Layout::OneLine);
    assert!(json.contains(r#""app_path":"\u003c\u0026→\u2028""#), "{json}");
    assert!(json.contains(r#"{"covered":0,"total":8,"percent":0}"#), "{json}");
}
