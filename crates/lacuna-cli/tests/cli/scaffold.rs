use insta_cmd::assert_cmd_snapshot;

use super::*;

const INTENT: &str = r#"{
  "steps": [
    {"id": "pay", "type": "http.rest", "label": "Pay for the order"},
    {"id": "paid", "type": "mq-expect.kafka"}
  ],
  "services": [{"name": "api"}],
  "dependencies": [{"name": "bus", "type": "kafka"}]
}"#;

#[test]
fn drafts_a_suite_from_stdin() {
    assert_cmd_snapshot!(Case::new(&[]).command("scaffold --intent -").pass_stdin(INTENT));
}

#[test]
fn what_it_writes_is_valid_and_unfinished() {
    let case = Case::new(&[("intent.json", INTENT)]);
    assert_eq!(case.run("scaffold --intent intent.json --output a.e2e.yaml").code, 0);
    let ran = case.run("validate a.e2e.yaml");
    assert_eq!((ran.code, ran.stdout.matches("warning[step-unfinished]").count()), (0, 2));
}

#[test]
fn overwrites_only_with_force() {
    let case = Case::new(&[("intent.json", INTENT), ("a.e2e.yaml", SUITE)]);
    let command = "scaffold --intent intent.json --output a.e2e.yaml";
    case.run(command).assert_refused(2, "a.e2e.yaml: cannot be written: it exists; --force");
    assert_eq!(case.read("a.e2e.yaml"), SUITE);
    assert_eq!(case.run(&format!("{command} --force")).code, 0);
    assert!(case.read("a.e2e.yaml").contains("id: paid"));
}

#[test]
fn a_refusal_says_why_and_writes_nothing() {
    let lacking = r#"{"steps": [{"id": "a", "type": "db-assert.mysql"}]}"#;
    let case = Case::new(&[("good.json", INTENT), ("bad.json", "{"), ("lacking.json", lacking)]);
    let run = |intent| case.run(&format!("scaffold --output a.e2e.yaml --intent {intent}"));
    run("none.json").assert_refused(2, "none.json: the intent is unusable");
    run("bad.json").assert_refused(2, "bad.json: not an intent");
    run("lacking.json").assert_refused(3, "step 'a' needs a dependency of type mysql");
    assert!(!case.path("a.e2e.yaml").exists());
    case.run("scaffold --intent good.json --output no/a.e2e.yaml").assert_refused(2, "its folder");
}
