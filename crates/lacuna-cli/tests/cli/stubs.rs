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

#[cfg(unix)]
#[test]
fn watching_remembers_the_findings_of_a_broken_file() {
    let case = Case::new(&[("src/a.py", STUB)]);
    let mut watching = watch::Watching::start(&case, "stubs src", "");
    watching.stdout.expect("Watching for changes");
    let save = |path, text| {
        case.write("next", text);
        case.rename("next", path);
    };
    save("src/a.py", "\0");
    watching.stdout.expect("? unknown   src/a.py:2:5");
    save("src/b.py", "# TODO");
    watching.stdout.expect("+ appeared  src/b.py:1:1");
    save("src/a.py", "def pay(): return 1");
    watching.stdout.expect("- resolved  src/a.py:2:5");
}

const SOURCES: &str = "version: 1\nsources: [src]\n";

#[test]
fn a_baseline_tells_callbacks_and_overloads_apart() {
    for (name, text) in [
        ("a.js", "app.get('/a', () => { A }); app.get('/b', () => { B });"),
        ("a.js", "app.route('/a').get(() => { A }).post(function () { B });"),
        ("a.js", "function f() { load().then(() => { A }, () => { B }) }"),
        ("a.js", "x = [{ path: '/a', run() { A } }, { path: '/b', run() { B } }];"),
        ("a.js", "const a = { run: () => { A } }, b = { run: () => { B } };"),
        ("a.ts", "class C { get x() { A } set x(v) { B } }"),
        ("a.cs", "class C { void F(int a) { A; } void F(string a) { B; } }"),
        ("a.cs", "class C { int P { get { A; } set { B; } } }"),
        ("a.cs", "app.MapGet(\"/a\", () => { A; }); app.MapGet(\"/b\", () => { B; });"),
        ("a.java", "class C { C() { A; } C(int a) { B; } }"),
        ("a.java", "class C { void f() { on(\"a\", e -> { A; }); on(\"b\", e -> { B; }); } }"),
        ("a.go", "package a\nfunc f() { m.On(\"a\", func() { A }); m.On(\"b\", func() { B }) }\n"),
        ("a.go", "package a\nvar m = M{\"a\": func() { A }, \"b\": func() { B }}\n"),
        ("a.rb", "get('/a') { A }\npost '/a' do\n  B\nend\n"),
        ("a.rs", "impl From<u8> for C { fn from() { A } } impl From<i8> for C { fn from() { B } }"),
        ("a.py", "class C:\n @property\n def x(s): A\n @x.setter\n def x(s, v): B\n"),
    ] {
        let stub = match name {
            "a.go" => "panic(\"TODO\")",
            "a.rs" => "todo!()",
            "a.py" | "a.rb" => "raise NotImplementedError",
            _ => "throw new Error(\"TODO\")",
        };
        let path = format!("src/{name}");
        let with = |a: &str, b: &str| text.replace('A', a).replace('B', b);
        let case = Case::new(&[("lacuna.yaml", SOURCES), (&path, &with(stub, "done()"))]);
        assert_eq!(case.run("baseline update").code, 0);
        case.write(&path, with("done()", stub));
        assert_eq!(case.run("check").code, 5, "{text}");
        case.write(&path, with(stub, stub));
        assert_eq!(case.run("check --format json").json()["summary"]["baselined"], 1, "{text}");
    }
}

#[test]
fn ids_that_version_0_1_stored_still_match() {
    let text = "on('a', () => { throw 'TODO' }); on('b', () => { throw 'TODO' });";
    let config = format!("{SOURCES}ignore:\n  - {{ id: \"d3ccb8d48d23\", reason: later }}\n");
    let baseline = "version: 1\nfindings:\n  \
        - { path: src/a.js, kind: not_implemented, subject: top level, id: \"1e1b6cdcaa81\" }\n";
    let case = Case::new(&[
        ("lacuna.yaml", &config),
        ("lacuna-baseline.yaml", baseline),
        ("src/a.js", text),
    ]);
    for command in ["check", "baseline prune", "check", "baseline update", "check"] {
        assert_eq!(case.run(command).code, 0, "{command}");
    }
    // The update has given the entry an id that is its stub's alone.
    case.write("src/a.js", text.replace("'a'", "'c'"));
    assert_eq!(case.run("check").code, 5);
}

#[test]
fn a_source_folder_of_which_nothing_is_read_is_a_finding() {
    let case = Case::new(&[("lacuna.yaml", SOURCES), ("src/Pay.kt", "fun pay() = TODO()")]);
    let findings = || case.run("check --format json").json()["findings"].clone();
    let finding = &findings()[0];
    assert_eq!((&finding["kind"], &finding["path"]), (&json!("source_not_scanned"), &json!("src")));
    case.write("src/a.py", "");
    assert_eq!(findings(), json!([]));
}
