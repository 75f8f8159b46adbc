//! What is part of a project, and what may be written over.

use super::*;

const STUB: &str = "def f():\n    raise NotImplementedError\n";

fn healthy(config: &str) -> Case {
    let history = run_of("a", "1", "PASS");
    Case::new(&[("lacuna.yaml", config), ("a.e2e.yaml", SUITE), ("history/1.jsonl", &history)])
}

#[test]
fn sidecars_and_the_folders_of_tools_are_passed_over_unless_named() {
    let case = healthy("{events: ., sources: .}");
    case.write("done.py", "x = 1\n");
    let before = case.run("check --json");
    let markers = [
        ("env/pyvenv.cfg", ""),
        ("conda/conda-meta/history", ""),
        ("out/CACHEDIR.TAG", ""),
        ("try/.git", "gitdir: C:\\shop\\.git\\worktrees\\try\r\n"),
        (".gitignore", "pyvenv.cfg\n*.TAG\n*.jsonl\n*.yaml\n"),
    ];
    markers.iter().for_each(|(path, text)| case.write(path, text));
    for start in
        ["._", ".#", "~$", ".git/", "b/node_modules/", "env/lib/", "conda/", "out/", "try/"]
    {
        case.write(&format!("{start}b.e2e.yaml"), "steps: [");
        case.write(&format!("{start}b.jsonl"), run_of("a", "2", "FAIL"));
        case.write(&format!("{start}b.py"), STUB);
    }
    let after = case.run("check --json");
    assert_eq!((&after.stdout, &*after.stderr), (&before.stdout, ""));
    assert!(case.run("init --force").stdout.contains("1 suite in ., and history in history."));

    for named in ["._b.e2e.yaml", "b/node_modules", "env", "env/lib", "try"] {
        assert_eq!(case.run(&format!("validate {named}")).code, 4, "{named}");
    }
    case.write("try/.git", "gitdir: ../.git/modules/worktrees/try\n");
    assert!(case.run("validate").stdout.contains("1 of 2 suites invalid"));
}

#[test]
fn outside_a_repository_no_gitignore_above_the_project_counts() {
    let case = Case::new(&[
        (".gitignore", "a.py"),
        ("shop/.gitignore", "b.py"),
        ("shop/lacuna.yaml", "sources: src"),
        ("shop/src/a.py", STUB),
        ("shop/src/b.py", STUB),
        ("shop/src/c.py", ""),
    ]);
    let scanned = || {
        ["check", "stubs src"].map(|command| {
            let ran = case.run_in("shop", command);
            ["a.py", "b.py"].map(|name| ran.stdout.contains(name))
        })
    };
    assert_eq!(scanned(), [[true, false]; 2]);
    case.write(".git/HEAD", "");
    assert_eq!(scanned(), [[false, false]; 2]);
}

#[test]
fn output_replaces_nothing_that_is_read_or_named() {
    let case = healthy("{events: history/1.jsonl, catalogues: types.json}");
    case.write("types.json", PLUGIN);
    case.write(
        "more/b.e2e.yaml",
        "environment:\n  source: {driver: compose, config: ../env/c.yaml}\n  seed: {db: {sql: [seed.sql]}}\n\
         listeners: {hook: {security: {serverKey: key.pem}}}\n\
         steps: [{id: s, type: script.csharp, file: look.csx, body: {file: report.txt}}]\n",
    );
    case.write("more/broken.e2e.yaml", "steps: [{file: half.csx");
    case.write("env/c.yaml", "{files: [compose.yml], envFiles: [.env]}");
    case.write("other.json", PLUGIN);
    let named =
        ["more/seed.sql", "more/key.pem", "more/look.csx", "more/half.csx", "env/compose.yml"];
    let others = ["env/.env", "more/a.dataset.yaml", ".gitignore"];
    named.iter().chain(&others).for_each(|path| case.write(path, "#"));
    for path in named.iter().chain(&others).chain(&["env/c.yaml", "types.json", "history/1.jsonl"])
    {
        let before = case.read(path);
        for command in ["check", "plan a.e2e.yaml --catalogue other.json", "propose"] {
            case.run(&format!("{command} --output {path}")).assert_refused(2, "one of the inputs");
        }
        assert_eq!(case.read(path), before);
    }
    case.write("intent", r#"{"steps": [{"id": "a", "type": "script.csharp"}]}"#);
    let forced = case.run("scaffold --intent intent --force --output more/look.csx");
    forced.assert_refused(2, "one of the inputs");
    assert!((0..2).all(|_| case.run("plan --output more/report.txt").code == 0));
}

#[test]
fn a_merge_key_is_named_as_the_cause() {
    let step = "steps:\n  - &a {id: a, type: script.csharp, code: x}\n  - {<<: *a, id: b}\n";
    let dependency = format!(
        "environment: {{dependencies: {{a: &a {{type: redis}}, b: {{<<: [*a]}}}}}}\n{SUITE}"
    );
    for text in [step, &dependency] {
        let case = Case::new(&[("a.e2e.yaml", text)]);
        for command in ["validate", "check"] {
            let said = case.run(command).stdout;
            assert!(said.contains("'type' comes from a merge key"), "{said}");
        }
    }
}

#[test]
fn code_hosts_can_tell_every_finding_from_every_other() {
    let suite = format!("environment: {{source: {{driver: compose, config: c.yaml}}}}\n{SUITE}");
    let case = Case::new(&[(".git/HEAD", "")]);
    let mut fingerprints = Vec::new();
    for project in ["", "twin/"] {
        case.write(&format!("{project}lacuna.yaml"), "exclude: /twin");
        case.write(&format!("{project}a.e2e.yaml"), &suite);
        case.write(&format!("{project}c.yaml"), "services: {api: {}, web: {}}");
        let run = |format| case.run_in(project, &format!("check --format {format}")).json();
        let first = run("gitlab")[0]["fingerprint"].take();
        assert_eq!(first == run("json")["findings"][0]["id"], project.is_empty());
        let results = run("sarif")["runs"][0]["results"].take();
        let gaps = results
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["ruleId"] == "service-missing-http-step");
        let hashes = gaps.map(|it| &it["partialFingerprints"]["primaryLocationLineHash"]);
        fingerprints.extend(hashes.chain([&first]).map(|it| it.as_str().unwrap().to_owned()));
    }
    assert_eq!(std::collections::BTreeSet::from_iter(fingerprints).len(), 6);
}

#[test]
fn a_name_gives_a_ci_runner_no_command() {
    let suite = format!("environment: {{services: {{'##[error]a': {{image: a}}}}}}\n{SUITE}");
    let case = Case::new(&[("##[group].e2e.yaml", &suite), ("##[debug].e2e.yml", "")]);
    let formats = ["text", "json", "github", "gitlab", "sarif", "markdown", "html"];
    let checks = formats.map(|format| format!("check --format {format}"));
    for command in checks.iter().map(String::as_str).chain(["validate", "plan", "plan --json"]) {
        let Ran { stdout, stderr, .. } = case.run(command);
        assert!(stdout.contains("group") && !(stdout + &stderr).contains("##["), "{command}");
    }
}

#[test]
fn no_command_writes_its_report_over_what_another_reads() {
    let case = Case::example("fixtures/stored-v1");
    for path in
        ["story/app.yaml", "history/run.jsonl", "suites/check.csx", "src/refund.go", "plugins.json"]
    {
        for command in ["plan --output", "flows story/app.yaml --json"] {
            case.run(&format!("{command} {path}")).assert_refused(2, "one of the inputs");
        }
    }
}
