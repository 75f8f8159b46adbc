use lacuna_db::testing::MemorySystem;
use lacuna_db::{Database, Host};

use super::*;
use crate::suite_set;

const STEP: &str = "steps: [{id: a, type: http.rest}]\n";

fn read_with(text: &str, others: &[(&str, &str)]) -> (Parsed, Vec<String>) {
    let system = MemorySystem::with_files(others);
    system.write("/suites/team/shop.e2e.yaml", text);
    let mut db = Database::new(system)
        .hosted_by(Host { size_limit: lacuna_yaml::size_limit, path_variable: |_| None });
    let file = db.file("/suites/team/shop.e2e.yaml".into());
    Catalogue::built_in().install(&mut db);
    suite_set(&db).describe(&mut db, "/suites".into(), &[]);
    let warnings =
        suite_warnings(&db, file).iter().map(|warning| warning.render("/suites/team".into()));
    (parsed(&db, file).clone(), warnings.collect())
}

fn suite(text: &str) -> Arc<Suite> {
    read_with(text, &[]).0.unwrap()
}

fn error(text: &str) -> String {
    read_with(text, &[]).0.unwrap_err().fault.report_error()
}

#[test]
fn the_scenario_id_is_the_name_or_else_the_file_stem() {
    let identity = |name: &str| {
        let suite = suite(&format!("metadata: {{name: {name}}}\n{STEP}"));
        (suite.scenario_id.to_string(), suite.name.clone())
    };
    assert_eq!(identity("' a '"), (" a ".into(), Some(" a ".into())));
    assert_eq!(identity("'  '"), ("shop".into(), Some("  ".into())));
    assert_eq!(identity("[a]"), ("shop".into(), None));
    assert_eq!(suite(STEP).path, "team/shop.e2e.yaml");
}

#[test]
fn a_target_is_a_service_before_it_is_a_dependency() {
    let suite = suite(
        "environment:
  services: {both: {}, '{x}': {}}
  dependencies: {both: {type: redis}, db: {type: postgres}}
steps:
  - {id: a, type: http.rest, target: both}
  - {id: b, type: script.csharp, target: db}
  - {id: c, type: http.rest, target: '{x}'}
  - {id: d, type: http.rest, target: [db]}
  - {id: e, type: http.rest, target: DB}",
    );
    let targets: Vec<_> = suite.steps.iter().map(|step| step.target).collect();
    assert_eq!(targets, [Some(Target::Service(0)), Some(Target::Dependency(1)), None, None, None]);
}

#[test]
fn refuses_what_the_runner_refuses() {
    let service = |body: &str| format!("environment: {{services: {{a: {body}}}}}");
    let step = |field: &str| format!("steps: [{{id: a, type: http.rest, {field}}}]");
    for (text, cause) in [
        (String::new(), "the file is empty"),
        ("- a".into(), "a suite must be a mapping"),
        ("a: [".into(), "invalid YAML"),
        ("steps: [a]".into(), "a step must be a mapping"),
        ("steps: [{type: http.rest}]".into(), "no 'id'"),
        ("steps: [{id: a}]".into(), "no 'type'"),
        ("steps: [{id: a, type: http}]".into(), "http.rest, http.soap"),
        ("steps: [{id: a, type: http.rset}]".into(), "did you mean http.rest?"),
        (
            "steps: [{id: a-b, type: http.rest}, {id: a_b, type: http.rest}]".into(),
            "duplicate step id 'a_b'",
        ),
        (step("verifyMode: retry"), "'verifyMode'"),
        (step("timeout: 1.5s"), "'timeout'"),
        (step("timeout: 1h"), "'timeout'"),
        (step("timeout: +1"), "'timeout'"),
        (step("capture: {'conn::a': $.a}"), "reserved"),
        (step("capture: {a: {jsonpath: $, xpath: /}}"), "a capture"),
        ("variables: {'svc::a': 1}".into(), "reserved"),
        (service("nginx"), "a service must be a mapping"),
        (service("{env: [A=1]}"), "'env'"),
        (service("{ports: 80}"), "'ports' must be a list"),
        (service("{ports: [080]}"), "1 to 65535"),
        (service("{ports: [65536]}"), "1 to 65535"),
        (service("{ports: [80, 80]}"), "twice"),
        (service("{ports: ['80:80']}"), "1024"),
        (service("{httpPort: 80, ports: ['8080:80']}"), "httpPort"),
        ("environment: {dependencies: {a: postgres}}".into(), "a mapping with a 'type'"),
        ("environment: {dependencies: {a: {version: 1}}}".into(), "a mapping with a 'type'"),
        ("environment: {seed: {a: x.sql}}".into(), "'seed'"),
        ("environment: {seed: {a: {sql: x.sql}}}".into(), "'sql'"),
    ] {
        let error = error(&text);
        assert!(
            error.starts_with("Parse / AST error: line 1: ") && error.contains(cause),
            "{text}: {error}"
        );
    }
}

#[test]
fn checks_no_schema() {
    let text = "unknown: 1\nenvironment: {dependencies: {a: {type: Postgres}}}\n\
        steps: [{id: 9 lives, type: http.rest, timeout: 500ms, verifyMode: RETRY, extra: 1}]";
    assert_eq!(suite(text).dependencies[0].candidates, None);
}

#[test]
fn a_long_error_is_cut_and_its_warning_quotes_nothing() {
    let text = format!("steps: [{{id: a, type: {}SECRET}}]", "😀".repeat(300));
    let (parsed, warnings) = read_with(&text, &[]);
    let error = parsed.unwrap_err().fault.report_error();
    let kept = error.strip_suffix("... (truncated)").unwrap();
    assert_eq!(kept.encode_utf16().count(), 500);
    assert_eq!(
        warnings,
        [
            "shop.e2e.yaml:1: suite not analysed: unknown step type; a plug-in's types need --catalogue"
        ]
    );
}

#[test]
fn a_file_over_the_limit_gives_its_size() {
    let at_limit = STEP.to_owned() + &"#".repeat((1 << 20) - STEP.len());
    assert_eq!(suite(&at_limit).steps.len(), 1);
    assert_eq!(
        error(&(at_limit + "#")),
        "Not read: the file has 1048577 bytes, over the limit of 1048576 bytes."
    );
}

#[test]
fn warns_of_what_it_ignores() {
    let (parsed, warnings) =
        read_with("environment:\n  services: [a]\nsteps: {id: a}\n---\nb: 1", &[]);
    assert!(parsed.unwrap().steps.is_empty());
    assert_eq!(
        warnings,
        [
            "shop.e2e.yaml:4: only the first YAML document of a suite is read",
            "shop.e2e.yaml:2: 'services' is ignored because it is not a mapping",
            "shop.e2e.yaml:3: the suite has no steps; 'steps' must be a list",
        ]
    );
}

#[test]
fn a_compose_config_supplies_the_targets() {
    let text = "environment: {source: {driver: compose, config: ../env.compose.yaml}}\n\
        steps: [{id: a, type: http.rest, target: api}]";
    let config = "services: {api: {service: web}}\ndependencies: {db: {type: postgres}}";
    let suite = read_with(text, &[("/suites/env.compose.yaml", config)]).0.unwrap();
    assert_eq!((&suite.services[0], &suite.dependencies[0].name), (&"api".into(), &"db".into()));
    assert_eq!(suite.steps[0].target, Some(Target::Service(0)));

    assert!(error(text).contains("environment.source is unusable (the file does not exist)"));
    let broken = read_with(text, &[("/suites/env.compose.yaml", "services: [api]")]).0.unwrap_err();
    assert!(broken.fault.cause.contains("line 1: 'services' must be a mapping"));
}

#[test]
fn every_listed_example_is_a_suite_of_its_type() {
    let listing: serde_json::Value =
        serde_json::from_str(&Catalogue::built_in().to_json()).unwrap();
    for entry in listing["stepTypes"].as_array().unwrap() {
        let suite = suite(entry["example"].as_str().unwrap());
        let step = &suite.steps[0];
        assert_eq!(entry["type"], step.step_type.name);
        assert_eq!(step.target.is_some(), step.step_type.definition.targets.any());
    }
}
