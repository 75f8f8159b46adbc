use crate::{Catalogue, Target};

use super::*;
use crate::testing::project;

const ENVIRONMENT: &str = "environment:\n  services:\n    api: {image: 'a:1'}\n";
const STEP: &str = "{id: a, type: script.csharp, code: x}";
const NOTE: &str = "# TODO(lacuna): fill in method, path, expect; then delete this comment";

fn fixed(text: &str, gap: Gap<'_>) -> Result<String, Refusal> {
    let (db, file) = project(text, &[]);
    fix(&db, file, gap).map(|fix| fix.insertion.apply(text))
}

/// The fixed suite is valid, and its last step is unfinished and asserts the gap's target.
#[track_caller]
fn closed(text: &str, gap: Gap<'_>) -> String {
    let edited = fixed(text, gap).unwrap_or_else(|refusal| panic!("{refusal}\n{text}"));
    let (db, file) = project(&edited, &[]);
    let (suite, validation) = (parsed(&db, file).clone().unwrap(), validation(&db, file));
    let step = suite.steps.last().unwrap();
    match (gap, step.target.unwrap()) {
        (Gap::Service(name), Target::Service(index)) => {
            assert_eq!((&*suite.services[index], &*step.step_type.name), (name, "http.rest"));
        }
        (Gap::Dependency(name), Target::Dependency(index)) => {
            let dependency = &suite.dependencies[index];
            assert_eq!(dependency.name, name);
            assert!(dependency.candidates.as_ref().unwrap().contains(&step.step_type.name));
        }
        other => panic!("{other:?}"),
    }
    let warnings: Vec<_> = validation.warnings.iter().map(|it| (it.code, &it.subject)).collect();
    assert_eq!(warnings, [(Code::StepUnfinished, &step.id)], "{edited}");
    assert!(validation.faults.iter().all(|fault| fault.code == Code::ExtraDocument), "{edited}");
    edited
}

/// The text after [`ENVIRONMENT`], once its service has a step.
#[track_caller]
fn with_step(rest: &str) -> String {
    closed(&format!("{ENVIRONMENT}{rest}"), Gap::Service("api"))[ENVIRONMENT.len()..].to_owned()
}

fn block(dash: &str) -> String {
    let keys = ["type: http.rest", "target: api", "method: GET", "path: /"];
    let keys = keys.map(|key| format!("{}{key}\n", " ".repeat(dash.len()))).concat();
    format!("{dash}id: assert-api  {NOTE}\n{keys}")
}

#[test]
fn closes_the_gap_of_every_dependency_kind() {
    for kind in Catalogue::built_in().dependency_kinds() {
        let text = format!(
            "environment:\n  dependencies:\n    it: {{type: {kind}}}\nsteps:\n  - {STEP}\n"
        );
        assert!(closed(&text, Gap::Dependency("it")).starts_with(&text));
    }
}

#[test]
fn follows_the_indentation_and_spacing_of_a_block_list() {
    for dash in ["- ", "  - ", "    -   "] {
        for gap in ["", "\n"] {
            let before = format!("steps:\n{gap}{dash}{STEP}\n");
            assert_eq!(with_step(&before), format!("{before}{gap}{}", block(dash)));
        }
    }
}

#[test]
fn goes_before_whatever_follows_the_steps() {
    let steps = format!("steps:\n  - {STEP}\n    # Of this step.\n");
    for after in ["\n# Next.\nvariables: {}\n", "  # End.\n\n", "...\n", "---\nsteps:\n  - b\n"] {
        assert_eq!(
            with_step(&format!("{steps}{after}")),
            format!("{steps}{}{after}", block("  - "))
        );
    }
}

#[test]
fn leaves_a_final_block_scalar_as_it_was() {
    for code in
        ["|\n      a\n      # b\n", "|+\n      a\n\n\n", ">-\n      a\n      - b", "|\n      a"]
    {
        let before = format!("steps:\n\n  - id: a\n    type: script.csharp\n    code: {code}");
        assert!(with_step(&before).starts_with(&before));
    }
}

#[test]
fn keeps_line_ends_and_the_lack_of_a_last_one() {
    for end in ["\n", "\r\n", "\r"] {
        let before = format!("{ENVIRONMENT}steps:\n  - {STEP}");
        let after = format!("{before}\n{}", block("  - ").trim_end());
        assert_eq!(
            closed(&before.replace('\n', end), Gap::Service("api")),
            after.replace('\n', end)
        );
    }
}

#[test]
fn starts_a_list_that_is_missing_or_empty() {
    assert_eq!(with_step(""), format!("steps:\n{}", block("  - ")));
    assert_eq!(
        with_step("steps: # None.\nvariables: {}"),
        format!("steps: # None.\n{}variables: {{}}", block("  - "))
    );
}

#[test]
fn extends_a_flow_list() {
    let new = "{ id: assert-api, type: http.rest, target: api, method: GET, path: / }";
    for (before, after) in [
        ("[]".to_owned(), format!("[\n  {new}  {NOTE}\n  ]")),
        (format!("[{STEP}] # [é]"), format!("[{STEP},\n  {new}  {NOTE}\n  ] # [é]")),
        (format!("[\n   {STEP},\n ]"), format!("[\n   {STEP},\n   {new},  {NOTE}\n ]")),
        (format!("[\n   {STEP}\n ]"), format!("[\n   {STEP}\n   , {new}  {NOTE}\n ]")),
    ] {
        assert_eq!(with_step(&format!("steps: {before}\n")), format!("steps: {after}\n"));
    }
    let environment = "environment: {services: {api: {image: 'a:1'}}}";
    closed(&format!("{{{environment}}}"), Gap::Service("api"));
    closed(&format!("{{steps: [{STEP}], {environment}}}"), Gap::Service("api"));
}

#[test]
fn quotes_a_name_and_finds_a_free_id() {
    let text = "environment: {services: {'é: #1': {image: 'a:1'}}}\n\
        steps:\n- {id: assert-----1, type: script.csharp, code: x}\n";
    let edited = closed(text, Gap::Service("é: #1"));
    assert!(edited.contains("- id: assert-____1-2 ") && edited.contains("target: 'é: #1'\n"));
}

#[test]
fn looks_where_the_suite_publishes() {
    for (kind, published, expected) in [
        ("kafka", "topic: orders.placed", "RETRY\n  timeout: 30s\n  topic: orders.placed\n"),
        ("redis", "stream: jobs", "type: mq-expect.redis"),
        ("nats", "subject: a.b, stream: S", "subject: a.b\n  stream: S\n"),
        ("rabbitmq", "routingKey: jobs", "queue: jobs\n"),
        ("rabbitmq", "routingKey: jobs, exchange: fan", "queue: scaffold-queue\n"),
        ("azureservicebus", "queue: q", "queue: q\n  expectPayloadContains"),
        ("azureservicebus", "topic: t", "30s\n  topic: t\n  subscription: scaffold-subscription\n"),
    ] {
        let text = format!(
            "environment: {{dependencies: {{bus: {{type: {kind}}}}}}}\n\
             steps:\n- {{id: a, type: mq-publish.{kind}, target: bus, payload: x, {published}}}\n"
        );
        let edited = closed(&text, Gap::Dependency("bus"));
        assert!(edited.contains(expected), "{edited}");
    }
}

#[test]
fn refuses_what_it_cannot_do_cleanly() {
    let refusal = |rest: &str, gap| fixed(&format!("{ENVIRONMENT}{rest}"), gap).unwrap_err();
    let api = Gap::Service("api");
    assert_eq!(refusal("", Gap::Service("web")), Refusal::NoSuchTarget);
    assert_eq!(
        refusal("  dependencies: {db: {type: oracle}}", Gap::Dependency("db")),
        Refusal::NoStepType
    );
    assert_eq!(
        refusal("  dependencies: {api: {type: s3}}", Gap::Dependency("api")),
        Refusal::Unreachable
    );
    assert!(matches!(refusal("steps: [", api), Refusal::Unanalysable(_)));
    for steps in [
        "steps: ~",
        "steps: {a: b}",
        "variables: {a: &s []}\nsteps: *s",
        "steps: &s []\nvariables: {a: *s}",
    ] {
        assert_eq!(refusal(steps, api), Refusal::Layout, "{steps}");
    }
    let broker = "steps: [{id: a, type: mq-publish.kafka, target: api, topic: t, payload: x}]";
    assert!(refusal(broker, api).to_string().contains("both Kafka and HTTP"));
}
