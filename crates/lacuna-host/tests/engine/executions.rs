//! What a change costs, counted in query executions.

use super::*;

const SIZES: [usize; 2] = [100, 2000];

/// Each suite has run once, and all queries are up to date.
fn world(suites: usize) -> World {
    let names: Vec<_> = (0..suites).map(|index| format!("suites/s{index}.e2e.yaml")).collect();
    let mut files: Vec<_> = names
        .iter()
        .zip(0..)
        .map(|(path, index)| (path.as_str(), suite(&format!("s{index}"), &["a", "b"])))
        .collect();
    let run = |index| {
        start("01-01", &format!("r{index}"), &format!("s{index}"))
            + &done("01-01", &format!("r{index}"), "a", "PASS")
    };
    files.push(("history/1.jsonl", (0..suites).map(run).collect()));
    let world = World::new(&files);
    assert!(executions(&world).len() > suites);
    world
}

/// The queries that run to bring everything up to date, sorted.
fn executions(world: &World) -> Vec<String> {
    world.project.plan().unwrap();
    world.project.warnings();
    let mut names = world.project.db().take_executions();
    names.sort();
    names
}

#[test]
fn a_comment_edit_stops_at_the_parser() {
    for mut world in SIZES.map(world) {
        for lines in 1..3 {
            world.write("suites/s7.e2e.yaml", "# note\n".repeat(lines) + &suite("s7", &["a", "b"]));
            assert_eq!(executions(&world), ["group_warnings", "parsed", "reading"]);
        }
    }
}

#[test]
fn an_edit_that_keeps_the_id_reruns_one_suite() {
    for mut world in SIZES.map(world) {
        world.write("suites/s7.e2e.yaml", suite("s7", &["a", "c"]));
        assert_eq!(
            executions(&world),
            [
                "group_findings",
                "group_warnings",
                "parsed",
                "reading",
                "report",
                "scenario_ids",
                "sealed_findings"
            ]
        );

        world.append("history/1.jsonl", start("01-02", "new", "s7"));
        executions(&world);
        world.write("suites/s7.e2e.yaml", suite("s7", &["a"]));
        assert_eq!(executions(&world).len(), 8);
    }
}

#[test]
fn adding_or_renaming_a_suite_reruns_no_other() {
    for mut world in SIZES.map(world) {
        for path in ["suites/s7.e2e.yaml", "suites/s50-new.e2e.yaml"] {
            world.write(path, suite(&path.replace('/', "-"), &["a"]));
            let names = executions(&world);
            assert_eq!(
                names
                    .iter()
                    .filter(|name| ["reading", "sealed_findings"].contains(&name.as_str()))
                    .count(),
                2
            );
            assert!(names.len() <= 12, "{names:?}");
        }
    }
}

#[test]
fn an_appended_event_reruns_one_scenario() {
    for mut world in SIZES.map(world) {
        world.append("history/1.jsonl", done("01-02", "r7", "b", "PASS"));
        assert_eq!(
            executions(&world),
            ["live_findings", "live_summary", "overlay", "patch", "report"]
        );

        for in_tail in 2..40 {
            world.append(
                "history/1.jsonl",
                start("03-01", &format!("new{in_tail}"), &format!("s{}", 10 + in_tail)),
            );
            let names = executions(&world);
            assert_eq!(names.iter().filter(|name| *name != "patch").count(), 4, "{names:?}");
            assert_eq!(names.len(), 4 + in_tail);
        }
    }
}

#[test]
fn ending_an_unended_line_leaves_the_sealed_history_alone() {
    let mut world = World::new(&[
        ("suites/a.e2e.yaml", suite("a", &["s"]).as_str()),
        ("history/1.jsonl", start("01-01", "r", "a").trim_end()),
    ]);
    executions(&world);
    world.append("history/1.jsonl", format!("\n{}", done("01-01", "r", "s", "PASS")));
    assert!(!executions(&world).contains(&"sealed_index".to_owned()));
    assert_eq!(world.findings(&[]), [""; 0]);
}

#[test]
fn looking_again_at_what_has_not_changed_runs_nothing() {
    let mut world = world(100);
    world.write("suites/s7.e2e.yaml", suite("s7", &["a", "b"]));
    world.write("suites/notes.txt", "");
    world.project.refresh(&[at("history/1.jsonl"), at("suites"), at("history")]);
    world.project.rescan();
    assert_eq!(executions(&world), [""; 0]);
}

#[test]
fn sealing_empties_the_tail() {
    let mut world = world(100);
    world.append(
        "history/1.jsonl",
        (0..300)
            .map(|run| start("01-02", &format!("n{run}"), &format!("s{}", run % 100)))
            .collect::<String>(),
    );
    assert!(world.project.wants_sealing());
    world.project.seal();
    executions(&world);
    world.append("history/1.jsonl", done("01-02", "n7", "b", "PASS"));
    assert_eq!(executions(&world).len(), 5);
}
