//! `lacuna rules edge-cases`.

use serde_json::Value;

use crate::Case;
use crate::loopback::{ORDER, Server, shop_suite};

const QUANTITY: &str =
    "{name: quantity, type: integer, min: 1, max: 10, status: 422, message: out of range}";
const SUITE: &str = "suites/q-edge-cases.e2e.yaml";
const DATASET: &str = "suites/q-edge-cases.dataset.yaml";

pub(crate) fn project(field: &str) -> Case {
    let rule = format!(
        "rules: [{{id: Q, text: A bound., status: approved, source: stated, kind: validation, field: {field}}}]"
    );
    Case::new(&[
        ("rules.yaml", &rule),
        ("suites/order.e2e.yaml", &shop_suite("order", "", &[ORDER])),
    ])
}

fn rows(case: &Case, options: &str) -> Vec<String> {
    let describe = |row: &Value| {
        let dropped = if row["step"].is_null() { " dropped" } else { "" };
        let value: String = row["value"].to_string().chars().take(12).collect();
        format!("{} {value} {}{dropped}", row["slot"], row["expected"]).replace('"', "")
    };
    case.run(&format!("rules edge-cases Q --json {options}")).json()["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn the_generated_suite_catches_an_off_by_one() {
    let case = project(QUANTITY);
    insta::assert_snapshot!(case.run("rules edge-cases Q").stdout);
    assert_eq!(case.run(&format!("validate {SUITE}")).code, 0);
    assert_eq!(case.read(SUITE).matches("- id: ").count(), 12);
    assert_eq!(Server::shop(10).run_into_history(&case, "q-edge-cases").code, 0);
    for (most, run, step) in [(9, "001", "max"), (11, "002", "above-max")] {
        Server::shop(most).run_into_history(&case, "q-edge-cases");
        let events = case.read(&format!("history/{run}.jsonl"));
        let failed: Vec<_> = events.lines().filter(|line| line.contains("FAIL")).collect();
        assert!(
            failed.len() == 1 && failed[0].contains(&format!("\"stepId\":\"{step}\"")),
            "{events}"
        );
    }
}

#[test]
fn bounds_are_exact_and_an_undecided_slot_has_no_row() {
    let decimal = rows(
        &project("{name: quantity, type: number, min: 0.1, max: 0.3, step: 0.1, message: m}"),
        "",
    );
    assert_eq!(
        decimal[..5],
        [
            "typical 0.2 accept",
            "min 0.1 accept",
            "max 0.3 accept",
            "below-min 0 reject",
            "above-max 0.4 reject"
        ]
    );
    let text = rows(
        &project("{name: quantity, type: string, minLength: 2, maxLength: 3, message: long}"),
        "",
    );
    assert_eq!(
        text[1..6],
        [
            "min aa accept",
            "max aaa accept",
            "below-min a reject",
            "above-max aaaa reject",
            "empty  reject"
        ]
    );
    assert!(!text.iter().any(|row| row.starts_with("whitespace")));
}

#[test]
fn a_row_that_cannot_fail_is_dropped_and_given_values_stay() {
    let case = project("{name: quantity, type: integer, min: 1}");
    case.write(
        "values.yaml",
        "rows: [{slot: zero, value: 0, message: too few}, {slot: typical, value: 6}]",
    );
    let given = rows(&case, "--values values.yaml");
    assert_eq!(given[..3], ["typical 6 accept", "min 1 accept", "below-min 0 reject dropped"]);
    assert!(given.contains(&"zero 0 reject".to_owned()) && !case.read(SUITE).contains("below-min"));

    case.write(DATASET, case.read(DATASET).replace("value: 6", "value: -6"));
    assert!(case.run("rules edge-cases Q").stderr.contains("constraints say otherwise"));
    assert!(case.read(SUITE).contains("quantity: -6"));
    assert_eq!(rows(&case, "--reset")[0], "typical 2 accept");
}

#[test]
fn the_set_up_is_kept_and_clashing_names_are_renamed() {
    let case = project(QUANTITY);
    let steps = [
        "id: unrelated, method: GET, path: /health",
        "id: min, method: GET, path: /health, capture: {value: $.state}",
        &ORDER.replace("{quantity: 2}", "{quantity: 2, a: '{value}', b: '{expected}'}"),
    ];
    case.write(
        "suites/order.e2e.yaml",
        shop_suite("order", "", &steps) + "variables: {expected: theirs}",
    );
    case.write("values.yaml", "rows: [{slot: special-characters, value: '{value}'}]");
    case.run("rules edge-cases Q --values values.yaml");
    let suite = case.read(SUITE);
    assert!(
        suite.contains("  expected: theirs\n  expected_2: out of range\n  value_2: '{value}'\n"),
        "{suite}"
    );
    assert!(suite.contains("id: min-2") && !suite.contains("unrelated"));
    let shop = Server::shop(10);
    assert_eq!(shop.run_into_history(&case, "q-edge-cases").code, 0);
    assert_eq!(
        shop.requests().last().unwrap().body,
        r#"{"a":"ok","b":"theirs","quantity":"{value}"}"#
    );
}

#[test]
fn a_query_parameter_is_encoded_and_the_gate_holds_the_suite() {
    let case = project(QUANTITY);
    case.write(
        "suites/order.e2e.yaml",
        shop_suite("order", "", &["id: a, method: GET, path: '/o?quantity=2&x=1'"]),
    );
    case.write("lacuna.yaml", "requireReview: true");
    assert_eq!(case.run("rules edge-cases Q --json").json()["held"], true);
    assert!(case.read(SUITE).contains("/o?quantity=%20&x=1"));
    assert_eq!(case.run("select").stdout, "suites/order.e2e.yaml\n");
}

#[test]
fn other_rules_say_why_not() {
    let case = project(QUANTITY);
    let book = case.read("rules.yaml");
    for (from, to, message) in [
        ("validation", "permission", "a matrix of roles"),
        ("validation", "state-transition", "a set-up of its own"),
        ("approved", "proposed", "is proposed, not approved"),
        ("max: 10", "max: 0", "`min` is above `max`"),
        ("name: quantity", "name: size", "sends 'size'"),
    ] {
        case.write("rules.yaml", book.replace(from, to));
        case.run("rules edge-cases Q").assert_refused(2, message);
    }
    case.write("rules.yaml", book);
    case.write(SUITE, crate::SUITE);
    case.run("rules edge-cases Q").assert_refused(2, "left as it is");
    assert!(case.read(SUITE) == crate::SUITE && !case.path(DATASET).exists());
}

#[test]
fn new_bounds_take_the_coverage_away_until_the_suite_is_made_again() {
    let (case, shop) = (project(QUANTITY), Server::shop(10));
    case.run("rules edge-cases Q");
    shop.run_into_history(&case, "q-edge-cases");
    case.command(&format!("sensitivity {SUITE} --runner")).arg(shop.runner()).output().unwrap();
    let bucket =
        || case.run("rules board --events history --json").json()["rules"][0]["bucket"].take();
    assert_eq!(bucket(), "covered");
    let made = case.read(SUITE);
    case.write(SUITE, made.replace("    api:", "    other:"));
    assert_eq!(bucket(), "uncovered");
    case.write(SUITE, made);
    case.write("rules.yaml", case.read("rules.yaml").replace("max: 10", "max: 5"));
    assert_eq!(bucket(), "partial");
    assert_eq!(rows(&case, "")[2], "max 5 accept");
}

#[test]
fn no_edit_of_the_dataset_or_the_suite_is_lost() {
    let case = project(QUANTITY);
    case.run("rules edge-cases Q");
    case.append(DATASET, "  - { slot: typical, value: 7 } # ours\n");
    case.write("suites/0/z.e2e.yaml", shop_suite("z", "rule:Q", &[ORDER]));
    case.write("values.yaml", "rows: [{slot: zero, value: 0}]");
    let edited = case.read(DATASET);
    case.run("rules edge-cases Q --values values.yaml").assert_refused(2, "its comments");
    assert_eq!((rows(&case, "").len(), case.read(DATASET)), (13, edited));

    case.write(DATASET, "version: 2");
    case.run("rules edge-cases Q --reset").assert_refused(2, "a newer one");
    case.write(SUITE, case.read(SUITE).replace("quantity: 7", "quantity: 8"));
    case.run("rules edge-cases Q --reset").assert_refused(2, "it was edited");
}

#[test]
fn the_suite_keeps_its_donors_environment_and_listener_and_gets_no_warning() {
    let case = project(QUANTITY);
    let environment = "{services: {api: {image: 'shop:1'}}, dependencies: {db: {type: postgres}}}";
    case.write(
        "suites/order.e2e.yaml",
        format!(
            "environment: {environment}
steps:
- {{id: cart, type: http.rest, target: api, method: GET, path: /c, capture: {{cart: $.id, user: $.user}}}}
- {{id: order, type: http.rest, target: api, method: POST, path: '/{{cart}}', body: {{quantity: 2, to: '{{cb_container}}'}}, capture: {{id: $.id}}}}
- {{id: row, type: db-assert.postgres, target: db, query: '{{user}}', expect: {{rowCount: 1}}}}
- {{id: called, type: webhook-listen.http, listener: cb, verifyMode: RETRY, match: {{path: '/{{id}}'}}}}"
        ),
    );
    case.run("rules edge-cases Q");
    let made = lacuna_yaml::root(&case.read(SUITE)).unwrap();
    assert_eq!(
        made.get("environment").unwrap().canonical(),
        lacuna_yaml::root(environment).unwrap().canonical()
    );
    let ids = made.list("steps").iter().filter_map(|step| step.get("id")?.as_str());
    assert_eq!(ids.take(4).collect::<Vec<_>>(), ["cart", "order", "called", "typical"]);
    let mut findings = case.run("check --json").findings();
    findings.retain(|it| !["dependency-", "rule-partial"].iter().any(|kind| it.contains(kind)));
    assert_eq!(findings, [""; 0]);
}
