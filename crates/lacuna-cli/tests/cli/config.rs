use super::*;

fn shop(config: &str) -> Case {
    let case = Case::shop();
    case.write("lacuna.yaml", format!("version: 1\nsuites: suites\nevents: history\n{config}"));
    case
}

#[test]
fn init_finds_suites_and_history() {
    let run = run_of("a", "r", "PASS");
    let case = Case::new(&[
        ("tests/e2e/x/a.e2e.yaml", SUITE),
        ("tests/e2e/y/b.e2e.yaml", SUITE),
        ("node_modules/lib/c.e2e.yaml", SUITE),
        ("ci/runs/1.jsonl", &run),
        ("ci/runs/old/2.jsonl", &run),
        ("data/last run.jsonl", &run),
        ("data/people.jsonl", "{}"),
    ]);
    case.run("init");
    assert!(
        case.read("lacuna.yaml").contains("suites: tests/e2e\n")
            && case.read("lacuna.yaml").contains("events: [ci/runs, data/last run.jsonl]")
    );
    assert_eq!(case.run("check --json").findings(), ["error suite-never-run b"]);
    case.run("init").assert_refused(2, "--force");

    // What it leaves commented out is valid too.
    case.write(
        "lacuna.yaml",
        case.read("lacuna.yaml")
            .replace("\n#   ", "\n  ")
            .replace("# thresholds:", "thresholds:")
            .replace("# severities:", "severities:")
            .replace("# ignore:", "ignore:"),
    );
    assert!(case.run("check").stderr.contains("this ignore matches no finding"));
}

#[test]
fn flags_win() {
    let case =
        shop("thresholds: {staleDays: 90, flakyMinRuns: 3}\nexclude: [mobile/, ./suites/loyal*]");
    let report = case.run("plan --json --flaky-min-runs 4").json();
    assert_eq!(
        [&report["thresholds"]["staleDays"], &report["thresholds"]["flakyMinRuns"]],
        [90, 4]
    );
    assert_eq!(
        [
            &report["inventory"]["runCount"],
            &report["inventory"]["suites"].as_array().unwrap().len().into()
        ],
        [25, 4]
    );
    let narrow =
        case.run("plan --json suites/web --events history/nightly-2026-05-18.jsonl").json();
    assert_eq!(
        (&narrow["inventory"]["runCount"], &narrow["inventory"]["suites"][0]["path"]),
        (&3.into(), &"smoke.e2e.yaml".into())
    );
}

#[test]
fn severities_and_ignores_change_check_and_never_plan() {
    let case = shop(
        "severities: {suite-stale: warning, step-regressed: note, suite-never-run: off}
ignore:
  - {path: suites/refunds.*, kind: service-missing-http-step, reason: A worker.}
  - {path: checkout.e2e.yaml, reason: Being rewritten.}
  - {subject: bank-events, reason: Not ours.}",
    );
    let ran = case.run("check --json");
    assert_eq!(
        ran.findings(),
        [
            "error dependency-missing-step-type results-cache",
            "warning suite-stale search",
            "warning suite-identity-ambiguous smoke",
            "warning step-fragile bank-confirms",
            "note step-regressed double-refund-is-refused",
        ]
    );
    assert_eq!(ran.json()["summary"]["ignored"], 6);
    let plain = shop("").run("plan --json").stdout;
    assert_eq!(case.run("plan --json").stdout, plain);
    assert_eq!(shop("severities: 7\nignore: [{}]").run("plan --json").stdout, plain);
}

#[test]
fn a_bad_config_names_its_line_and_the_cause() {
    for (config, message) in [
        ("exlude: []", "lacuna.yaml:4: unknown key `exlude`; did you mean `exclude`?"),
        (
            "thresholds:\n  stale_days: 3",
            "lacuna.yaml:5: thresholds: unknown key `stale_days`; did you mean `staleDays`?",
        ),
        ("thresholds: {flakyMinRuns: 0}", "lacuna.yaml:4: thresholds: flaky-min-runs is 0"),
        (
            "severities:\n  step-flakey: off",
            "lacuna.yaml:5: unknown kind `step-flakey`; did you mean `step-flaky`?",
        ),
        ("severities:\n  step-flaky: warnin", "did you mean `warning`?"),
        ("ignore:\n  - kind: step-flaky", "lacuna.yaml:5: an ignore needs a `reason`"),
        ("ignore:\n  - reason: All of it.", "an ignore needs an `id`"),
        ("exclude: ['a[']", "lacuna.yaml:4: exclude: "),
        ("maxHistorySize: lots", "lacuna.yaml:4: maxHistorySize: expected"),
        ("events: other", "lacuna.yaml:4: duplicate key"),
        (&format!("exclude: {}", "[".repeat(100)), "limit of 64"),
    ] {
        shop(config).run("check").assert_refused(2, message);
    }
}

#[cfg(unix)]
#[test]
fn watching_follows_the_config_and_the_baseline() {
    let case = Case::shop();
    let mut watching = watch::Watching::start(&case, "check --json", "");
    watching.catches_up();
    case.run("init");
    watching.catches_up();
    case.run("baseline update");
    assert_eq!(watching.catches_up()["summary"]["baselined"], 11);
    let good = case.read("lacuna.yaml");
    case.append("lacuna.yaml", "nonsense: 1\n");
    watching.stderr.expect("the last good one stays in force");
    case.write("lacuna.yaml", good + "thresholds: {staleDays: 90}\n");
    assert_eq!(watching.catches_up()["summary"]["baselined"], 10);
}

#[cfg(unix)]
#[test]
fn watching_as_text_says_what_changed() {
    let case = shop("");
    let mut watching = watch::Watching::start(&case, "check", "");
    watching.stdout.expect("Watching for changes");
    case.write("history/new.jsonl", run_of("loyalty", "r", "PASS").replace("01-01", "05-26"));
    watching.stdout.expect("- resolved  error[suite-never-run] suites/loyalty.e2e.yaml:2");
    watching.stdout.expect("+ appeared  error[step-never-exercised]");
    watching.stdout.expect("Updated in");
}

#[cfg(unix)]
#[test]
fn sources_bring_unfinished_code_into_check() {
    let stub = "def charge(order):\n    raise NotImplementedError\n";
    let case = Case::new(&[("lacuna.yaml", "sources: [src]"), ("src/pay.py", stub)]);
    let ran = case.run("check --json");
    assert_eq!((ran.code, &ran.json()["findings"][0]["kind"]), (5, &"not_implemented".into()));
    case.run("check --output src/pay.py").assert_refused(2, "one of the inputs");
    Case::new(&[("lacuna.yaml", "sources: [srcc]")])
        .run("check")
        .assert_refused(2, "srcc: this path of `sources`");
    case.run("baseline update");
    case.write("src/pay.py", format!("\n\n{stub}"));
    assert_eq!(case.run("check").code, 0);

    let mut watching = watch::Watching::start(&case, "check --json", "");
    watching.catches_up();
    case.write("src/new/refund.py", stub);
    assert_eq!(watching.catches_up()["summary"]["errors"], 1);
}
