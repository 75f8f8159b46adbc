//! Links, pipes and names that only Unix has.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

fn paths(report: &Value, list: &str) -> Vec<String> {
    report["inventory"][list]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["path"].as_str().unwrap().into())
        .collect()
}

#[test]
fn links_are_followed_and_each_file_is_read_once() {
    let case = Case::new(&[
        ("suites/x/a.e2e.yaml", SUITE),
        ("suites/.y/b.e2e.yaml", SUITE),
        ("shared/c.e2e.yaml", SUITE),
    ]);
    for (target, link) in [
        ("../.y", "suites/x/to-y"),
        ("../x", "suites/.y/to-x"),
        (".", "suites/self"),
        ("../shared", "suites/linked"),
        ("nowhere", "suites/dangling.e2e.yaml"),
    ] {
        symlink(target, case.path(link)).unwrap();
    }
    let report = case.run("plan suites --json").json();
    assert_eq!(paths(&report, "suites"), [".y/b.e2e.yaml", "linked/c.e2e.yaml", "x/a.e2e.yaml"]);
    assert_eq!(paths(&report, "unanalysableSuites"), ["dangling.e2e.yaml"]);
    assert!(!report.to_string().contains(case.0.path().to_str().unwrap()));
}

#[test]
fn a_pipe_among_the_files_is_reported_and_never_opened() {
    let case = Case::new(&[("a.e2e.yaml", SUITE)]);
    assert!(
        Command::new("mkfifo")
            .args([case.path("pipe.e2e.yaml"), case.path("pipe.jsonl")])
            .status()
            .unwrap()
            .success()
    );
    let ran = case.run("plan --events . --json");
    assert_eq!(paths(&ran.json(), "unanalysableSuites"), ["pipe.e2e.yaml"]);
    assert_eq!(ran.json()["inventory"]["skippedEventLines"], 1);
    assert_eq!(ran.stderr.matches("not a regular file").count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_a_warning() {
    let case = Case::new(&[("a.e2e.yaml", SUITE)]);
    fs::write(case.0.path().join(std::ffi::OsStr::from_bytes(b"caf\xE9.e2e.yaml")), SUITE).unwrap();
    assert_eq!(
        case.run("plan").stderr,
        "warning: caf\u{FFFD}.e2e.yaml: skipped: its name is not UTF-8\n"
    );
}

#[test]
fn output_goes_through_a_link_and_keeps_its_permissions() {
    let case = Case::new(&[("a.e2e.yaml", SUITE), ("real.json", "old")]);
    fs::set_permissions(case.path("real.json"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.json", case.path("link.json")).unwrap();
    let ran = case.run("plan --json --output link.json");
    assert_eq!(case.read("real.json") + "\n", ran.stdout);
    assert_eq!(fs::metadata(case.path("real.json")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(case.0.path()).unwrap().count(), 3);
}

#[test]
fn output_to_a_redirected_stream_replaces_nothing() {
    let case = Case::new(&[("a.e2e.yaml", SUITE), ("log", "before\n")]);
    let log = fs::File::options().append(true).open(case.path("log")).unwrap();
    assert!(case.command("plan --output /dev/stdout").stdout(log).status().unwrap().success());
    assert!(
        case.read("log").starts_with("before\n{") && case.read("log").contains("Suites analysed")
    );
}
