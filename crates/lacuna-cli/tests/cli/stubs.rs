use insta_cmd::assert_cmd_snapshot;
use serde_json::json;

use super::*;

const STUB: &str = "def pay():\n    raise NotImplementedError\n";

fn mixed() -> Case {
    Case::new(&[
        ("app/pay.py", STUB),
        ("app/é.ts", "// TODO \u{1b}[2J page\nexport default { \"/it's\": null };"),
        ("app/torn.rs", "fn a( { // FIXME"),
        ("app/large.go", &" ".repeat(3 << 20)),
        ("app/later.rb", "raise NotImplementedError # lacuna-ignore: needs the new API"),
        ("app/tests/fake.py", STUB),
    ])
}

#[test]
fn a_blocker_fails_the_gate() {
    assert_cmd_snapshot!(mixed().command("stubs app"));
}

#[test]
fn json_names_what_was_silenced_or_not_scanned() {
    assert_cmd_snapshot!(mixed().command("stubs app --json"));
}

#[test]
fn the_worker_report_has_blockers_first() {
    assert_cmd_snapshot!(mixed().command("stubs app --format literate-ai --entrypoints 2"));
}

#[test]
fn not_scanned_is_not_clean_and_fails_nothing() {
    let case = Case::new(&[("ok/a.py", "# TODO"), ("none/a.txt", ""), ("nul/a.py", "r\0a\0")]);
    for (folder, status) in [("ok", "clean"), ("none", "not-scanned"), ("nul", "incomplete")] {
        let ran = case.run(&format!("stubs {folder} --json"));
        assert_eq!((ran.code, &ran.json()["status"]), (0, &json!(status)));
    }
    case.run("stubs gone").assert_refused(2, "gone: the path does not exist");
    case.run("stubs none/a.txt").assert_refused(2, "a.txt: it is no folder");
    let ran = case.run("stubs gone --format literate-ai");
    assert_eq!((ran.code, ran.json()), (0, Value::Null));
    assert!(ran.stderr.contains("gone: not scanned"), "{ran:?}");
}

#[test]
fn flags_widen_the_scan() {
    let guarded = "if old:\n    raise NotImplementedError\n";
    let case = Case::new(&[(".gitignore", "gen/"), ("gen/a.py", STUB), ("b.py", guarded)]);
    let codes =
        ["", "--no-ignore", "--strict", "gen/a.py"].map(|it| case.run(&format!("stubs {it}")).code);
    assert_eq!(codes, [0, 5, 5, 5]);
}

#[test]
fn no_number_of_notes_hides_a_blocker() {
    let case = Case::new(&[("z.py", STUB)]);
    (0..4100)
        .for_each(|index| case.write(&format!("a{index}.py"), ["# TODO", ""][index / 300 % 2]));
    assert_eq!(case.run("stubs --json").json()["findings"].as_array().unwrap().len(), 2101);

    let ran = case.run("stubs --format literate-ai --entrypoints 70000");
    let report = ran.json();
    assert_eq!(report["gaps"].as_array().unwrap().len(), 256);
    assert_eq!(report["gaps"][0]["file_path"], "z.py");
    for clamp in ["from 2101 to 256", "from 4101 to 4096", "from 70000 to 65536"] {
        assert!(ran.stderr.contains(clamp), "{}", ran.stderr);
    }
    case.write("report.json", ran.stdout);
    assert_eq!(case.run("stubs --from-report report.json").code, 5);
}

#[test]
fn a_host_gates_on_what_a_worker_wrote() {
    let case = mixed();
    let report = case.run("stubs app --format literate-ai").json();
    let advisory = case.run("stubs app/torn.rs --format literate-ai").json();
    let gate = |document: Value| {
        case.write("in.json", document.to_string());
        case.run("stubs --from-report in.json")
    };
    for (document, code, verdict) in [
        (report.clone(), 5, "build.unimplemented_surface"),
        (json!({"status": "passed", "identity": "x", "coverage_gaps": report}), 5, "Blocked"),
        (advisory, 0, "Clean"),
        (json!({"status": "passed", "coverage_gaps": null}), 0, "Not scanned"),
        (json!({"status": "passed"}), 0, "Not scanned"),
        (Value::Null, 0, "Not scanned"),
    ] {
        let ran = gate(document);
        assert!(ran.code == code && ran.stdout.contains(verdict), "{ran:?}");
    }

    for (key, value, message) in [
        ("gaps", json!([]), "identity does not match"),
        ("gaps", json!([{}]), "missing field"),
        ("schema", json!("literate-ai/coverage-gap-report@2"), "its schema is not"),
        ("files_scanned", json!(4097), "over the limit of 4096"),
        ("truncated", json!(true), "unknown field"),
    ] {
        let mut report = report.clone();
        report[key] = value;
        gate(json!({"coverage_gaps": report})).assert_refused(2, message);
        gate(report).assert_refused(2, message);
    }
    gate(json!([])).assert_refused(2, "in.json: the report is malformed");
    gate(case.run("stubs app --json").json()).assert_refused(2, "no coverage-gap report");
    case.run("stubs --from-report app/pay.py").assert_refused(2, "it is not JSON");
    case.run("stubs --from-report gone.json").assert_refused(2, "does not exist");
}

#[test]
fn lacuna_has_no_stub_of_its_own() {
    let ran = Ran::from(
        Case::new(&[]).command("stubs --json").arg(repository().join("crates")).output().unwrap(),
    );
    assert_eq!((ran.code, &ran.json()["status"]), (0, &json!("clean")), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn watching_follows_edits_and_ignore_rules() {
    for extra in ["", "--poll=20"] {
        let case = Case::new(&[("src/a.py", STUB)]);
        let mut watching = watch::Watching::start(&case, "stubs src --json", extra);
        assert_eq!(watching.catches_up()["status"], "blocked");
        for (path, text, findings) in [
            ("src/a.py", "", 0),
            ("src/new/deep/b.py", STUB, 1),
            (".gitignore", "deep/", 0),
            ("src/new/.gitignore", "!deep/", 1),
            ("src/new/deep/c.py", STUB, 2),
        ] {
            case.write(path, text);
            assert_eq!(watching.catches_up()["findings"].as_array().unwrap().len(), findings);
        }
    }
}

#[cfg(unix)]
#[test]
fn watching_tells_resolved_from_unknown() {
    let case = Case::new(&[("src/a.py", STUB), ("src/b.py", STUB)]);
    let mut watching = watch::Watching::start(&case, "stubs src", "");
    watching.stdout.expect("Watching for changes");
    for (path, text, line) in [
        ("src/a.py", "", "- resolved  src/a.py:2:5"),
        ("src/b.py", "\0", "? unknown   src/b.py:2:5"),
        ("src/a.py", STUB, "+ appeared  src/a.py:2:5"),
    ] {
        case.write("next", text);
        case.rename("next", path);
        watching.stdout.expect(line);
    }
}
