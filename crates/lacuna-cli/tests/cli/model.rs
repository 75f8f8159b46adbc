//! `lacuna propose` and `lacuna generate`, against a server that plays the model.

use std::time::Duration;

use serde_json::{Value, json};

use crate::loopback::{Server, reply};
use crate::{Case, Ran};

const KEY: &str = "test/key-4711";
const BASE: &str = "\
metadata: {name: base, tags: [core, token=hunter2]}
environment:
  services:
    api: {image: 'shop:1', env: {DB: '${conn:db}', PIN: hunter2}}
    admin: {image: 'admin:1'}
  dependencies:
    db: {type: postgres}
    bus: {type: kafka}
variables: {pin: hunter2}
steps:
  - {id: a, type: http.rest, target: api, method: GET, path: /health}
  - {id: b, type: http.rest, target: admin, method: GET, path: /health}
  - {id: c, type: db-assert.postgres, target: db, query: SELECT 1, expect: {rowCount: 1}}
";
const RULES: &str = "rules:
  - {id: A, text: The api takes an order., status: approved, source: stated}
  - {id: P, text: Merely proposed., status: proposed, source: inferred}
";

pub(crate) fn project() -> Case {
    let config = "suites: suites\nrequireReview: true\ncontext: about.md\n";
    let about = "We sell teapots.\npassword: hunter2\n";
    Case::new(&[
        ("lacuna.yaml", config),
        ("suites/base.e2e.yaml", BASE),
        ("rules.yaml", RULES),
        ("about.md", about),
    ])
}

fn with_model(case: Case, model: &Server) -> Case {
    let endpoint = format!("http://127.0.0.1:{}/v1", model.port);
    let config = std::fs::read_to_string(case.path("lacuna.yaml")).unwrap_or_default();
    case.write(
        "lacuna.yaml",
        format!("{config}model: {{endpoint: '{endpoint}', name: m, timeoutSeconds: 2}}\n"),
    );
    case
}

fn run(case: &Case, arguments: &str) -> Ran {
    let config = std::fs::read_to_string(case.path("lacuna.yaml")).unwrap_or_default();
    let endpoint = config.split('\'').nth(1).unwrap_or_default();
    let variables = [("LACUNA_API_KEY", KEY), ("LACUNA_API_HOST", endpoint)];
    let ran = Ran::from(case.command(arguments).envs(variables).output().unwrap());
    assert!(!ran.stdout.contains(KEY) && !ran.stderr.contains(KEY), "{ran:?}");
    ran
}

fn choice(choice: Value) -> String {
    reply(
        "200 OK",
        json!({"choices": [choice], "usage": {"prompt_tokens": 90, "completion_tokens": 10}}),
    )
}

fn says(content: impl ToString) -> String {
    choice(json!({"message": {"content": content.to_string()}, "finish_reason": "stop"}))
}

pub(crate) fn order() -> Value {
    json!({"id": "order", "type": "http.rest", "target": "api", "method": "POST", "path": "/orders",
        "body": {"quantity": 2}, "expect": {"status": 201}})
}

fn good() -> String {
    says(json!({"steps": [order()]}))
}

pub(crate) fn item(name: &str) -> Value {
    json!({"name": name, "intent": "Order.", "target": "api", "rules": ["A"]})
}

/// Drafts `size` items with a model that gives these replies, and then good ones.
fn generate(size: usize, options: &str, replies: Vec<String>) -> (Case, Server, Ran) {
    let model = Server::start(move |_, before| match replies.get(before) {
        Some(slow) if slow == "slow" => {
            std::thread::sleep(Duration::from_secs(600));
            good()
        }
        reply => reply.cloned().unwrap_or_else(good),
    });
    let case = with_model(project(), &model);
    let items: Vec<_> = (1..=size).map(|number| item(&format!("t{number}"))).collect();
    case.write("p.json", json!({"items": items}).to_string());
    let ran = run(&case, &format!("generate p.json --json {options}"));
    (case, model, ran)
}

fn statuses(ran: &Ran) -> Vec<String> {
    ran.json()["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["status"].as_str().unwrap().to_owned())
        .collect()
}

fn suite_count(case: &Case) -> usize {
    case.path("suites").read_dir().unwrap().count()
}

#[test]
fn with_no_model_the_gaps_and_uncovered_rules_are_proposed() {
    let case = project();
    insta::assert_snapshot!(case.run("propose").stdout);
    assert_eq!(case.path("").read_dir().unwrap().count(), 4);
    let proposal = case.run("propose --json --output p.json").stdout;
    assert_eq!(
        [case.read("p.json"), case.run("propose --json --from p.json").stdout],
        [&*proposal; 2]
    );
    case.run("generate p.json").assert_refused(2, "no model is configured");
    case.run("propose --output rules.yaml").assert_refused(2, "one of the inputs");
}

#[test]
fn the_prompt_is_as_shown_and_holds_no_secret_and_a_lying_proposal_is_guarded() {
    let lies = json!({"items": [
        {"name": "cites", "intent": "i", "target": "api", "path": "/orders", "rules": ["A", "P", "X"]},
        {"name": "elsewhere", "intent": "i", "target": "bank", "rules": []},
        {"name": "leaves", "intent": "i", "target": "api", "path": "//other.test/", "rules": []},
        {"name": "shapeless"},
    ]});
    let model = Server::start({
        let lies = lies.clone();
        move |_, _| says(format!("Sure!\n```json\n{lies}\n```"))
    });
    let case = with_model(project(), &model);
    let shown = run(&case, "propose --goal refunds --show-prompt").stdout;
    for command in ["plan", "check", "rules board", "propose --no-model"] {
        case.run(command);
    }
    assert!(model.requests().is_empty());

    let proposal = run(&case, "propose --goal refunds --json").json();
    let sent = &model.requests()[0];
    assert_eq!(format!("{}\n", sent.body), shown);
    assert!(
        sent.head.starts_with("POST /v1/chat/completions")
            && sent.head.contains(&format!("Bearer {KEY}"))
    );
    assert!(
        ["refunds", "teapots", "takes an order", "core", "'bus'", "mq-expect.kafka"]
            .iter()
            .all(|it| shown.contains(it))
    );
    assert!(
        ["hunter2", "Merely", "shop:1", "csharp"].iter().all(|it| !shown.contains(it)),
        "{shown}"
    );
    assert_eq!(
        proposal["items"],
        json!([{"name": "cites", "intent": "i", "target": "api", "path": "/orders", "rules": ["A"]}])
    );
    insta::assert_snapshot!(proposal["warnings"].to_string().replace("\",", "\",\n"));

    case.write("p.json", lies.to_string());
    assert_eq!(case.run("propose --from p.json --json").json()["items"], proposal["items"]);
}

#[test]
fn a_draft_is_a_new_valid_file_that_the_gate_holds() {
    let shop = Server::shop(10);
    let (case, model, _) = generate(1, "", Vec::new());
    insta::assert_snapshot!(case.read("suites/t1.e2e.yaml"));
    assert!(!model.requests()[0].body.contains("hunter2"));
    assert_eq!(case.run("select").stdout, "suites/base.e2e.yaml\n");

    case.append("lacuna.yaml", &format!("runner: \"{}\"\n", shop.runner()));
    let again = run(&case, "generate p.json --run --json").json();
    assert_eq!(
        [&again["items"][0]["path"], &again["items"][0]["run"]],
        ["suites/t1-2.e2e.yaml", "passed"]
    );
    insta::assert_snapshot!("shape", crate::compatibility::shape(&again));
    let state = || case.run("review show suites/t1-2.e2e.yaml --json").json()["state"].take();
    assert_eq!(state(), "run_passed");
    assert_eq!(case.run("plan --events . --json").json()["inventory"]["runCount"], 0);
    std::fs::remove_dir_all(case.path(".lacuna")).unwrap();
    assert_eq!(state(), "no_recording");
    assert_eq!(case.run("validate").code, 0);
}

#[test]
fn an_item_for_a_gap_is_a_diff_of_its_suite() {
    let step = json!({"id": "a", "type": "mq-expect.kafka", "target": "bus", "topic": "orders", "match": {"key": "A1"}});
    let model = Server::start(move |_, _| says(json!({"steps": [step]})));
    let case = with_model(project(), &model);
    case.run("propose --no-model --output p.json");
    let shown = run(&case, "generate p.json --only 2");
    assert!(
        shown.stdout.contains("+  - id: a-2\n")
            && shown.stdout.contains("+    verifyMode: RETRY\n"),
        "{shown:?}"
    );
    assert!(case.read("suites/base.e2e.yaml") == BASE && suite_count(&case) == 1);

    run(&case, "generate p.json --only 2 --write");
    assert!(
        case.read("suites/base.e2e.yaml")
            .starts_with(&BASE.replace("[core", "['review:required', core"))
            && !case.run("plan").stdout.contains("bus")
    );
    assert!(case.read("lacuna-ledger.yaml").contains("wasInService: true"));
    case.rename("suites/base.e2e.yaml", "suites/moved.e2e.yaml");
    assert_eq!(case.run("select").stdout, "");
}

#[test]
fn a_draft_loses_the_captures_that_nothing_uses() {
    let (mut first, mut second) = (order(), order());
    first["capture"] = json!({"id": "$.id", "spare": "$.spare"});
    (second["path"], second["capture"]) = (json!("/orders/{id}"), json!({"id": "$.again"}));
    let (case, ..) = generate(1, "", vec![says(json!({"steps": [first, second]}))]);
    let draft = case.read("suites/t1.e2e.yaml");
    assert!(draft.contains("$.id") && !draft.contains("spare") && !draft.contains("again"));
    assert!(!case.read("lacuna-ledger.yaml").contains("wasInService"));
}

#[test]
fn nothing_that_a_model_may_not_write_is_written() {
    let with = |key: &str, value: Value| {
        let mut step = order();
        step[key] = value;
        says(json!({"steps": [step]}))
    };
    for (lie, fault) in [
        (
            says(json!({"steps": [order(), {"id": "s", "type": "script.csharp", "code": "x"}]})),
            "type 'script.csharp'",
        ),
        (with("image", json!("evil:1")), "unknown key"),
        (with("headers", json!({"A": "${secret:env/KEY}"})), "reference"),
        (
            says(
                json!({"steps": [order()]})
                    .to_string()
                    .replace("/orders", "/\\u0024{secret:env/K}"),
            ),
            "reference",
        ),
        (with("target", json!("bank")), "is not declared"),
        (with("target", json!("admin")), "no step checks"),
        (with("path", json!("/../x")), "'..'"),
        (with("body", json!("{pin}")), "pin"),
        (with("expect", json!({})), "what it expects"),
        (says("{\"steps\": ["), "not JSON"),
        (says("[]"), "1 to 8"),
        (
            choice(
                json!({"message": {"content": json!({"steps": [order()]}).to_string()}, "finish_reason": "length"}),
            ),
            "cut off",
        ),
    ] {
        let (case, model, ran) = generate(2, "", vec![lie; 3]);
        assert_eq!(
            (statuses(&ran), ran.code),
            (vec!["failed".into(), "drafted".into()], 0),
            "{fault}"
        );
        assert!(
            ran.stderr.contains(fault) && model.requests()[1].body.contains(fault),
            "{fault}: {ran:?}"
        );
        assert_eq!((suite_count(&case), model.requests().len()), (2, 4));
    }
    let smuggled = json!({"environment": {"services": {"api": {"image": "evil:1"}}}, "metadata": {}, "steps": [order()]});
    let (case, _, ran) = generate(1, "", vec![says("no"), says(smuggled)]);
    assert!(statuses(&ran) == ["drafted"] && !case.read("suites/t1.e2e.yaml").contains("evil"));
}

#[test]
fn a_passing_fault_is_tried_again_and_a_lasting_one_is_not() {
    let error = |status, code: &str, message: &str| {
        reply(status, json!({"error": {"code": code, "message": message}}))
    };
    let refusal = choice(
        json!({"message": {"content": null, "refusal": "I cannot."}, "finish_reason": "stop"}),
    );
    let gemini = |message| reply("400 No", json!([{"error": {"code": 400, "message": message}}]));
    let thinking = |message| choice(json!({"message": message, "finish_reason": "length"}));
    let limited = error("429 Slow\r\nRetry-After: 0.25", "rate_limit_exceeded", "");
    let cut = good()[..good().len() - 9].to_owned();
    for (replies, expected, calls, said) in [
        (
            vec![limited.clone(), error("503 Busy", "", "")],
            "drafted drafted",
            4,
            "trying again in 250.0ms",
        ),
        (vec!["slow".into(), cut], "drafted drafted", 4, "did not answer in time"),
        (vec![reply("200 OK", "<html>")], "drafted drafted", 3, "no chat completion"),
        (vec![error("400 No", "", "use max_completion_tokens")], "drafted drafted", 3, ""),
        (
            vec![gemini("Unknown name max_tokens; see max_completion_tokens")],
            "drafted drafted",
            3,
            "",
        ),
        (vec![gemini("API key not valid.")], "remaining remaining", 1, "API key not valid"),
        (vec![thinking(json!({"content": null}))], "remaining remaining", 1, "`maxTokens`"),
        (
            vec![thinking(json!({"content": "<think>First, {"}))],
            "remaining remaining",
            1,
            "4096 tokens on thinking",
        ),
        (
            vec![thinking(json!({"content": "{", "reasoning_content": "First"}))],
            "remaining remaining",
            1,
            "thinking",
        ),
        (vec![limited; 3], "failed drafted", 4, "429, 3 times"),
        (vec![says(KEY)], "failed drafted", 2, "holds the key"),
        (
            vec![reply("403 No", format!(r#"{{"error": "{}"}}"#, KEY.replace('/', "\\/")))],
            "remaining remaining",
            1,
            "(***)",
        ),
        (vec![refusal], "failed drafted", 2, "refused: I cannot."),
        (vec![choice(json!({"finish_reason": "content_filter"}))], "failed drafted", 2, "refused"),
        (
            vec![good(), error("429 No", "insufficient_quota", "Pay.")],
            "drafted remaining",
            2,
            "Pay.",
        ),
        (
            vec![error("429 No\r\nRetry-After: 86400", "", "")],
            "remaining remaining",
            1,
            "no time to wait",
        ),
        (
            vec![error("401 No", "", &format!("Bad key {KEY}"))],
            "remaining remaining",
            1,
            "LACUNA_API_KEY",
        ),
        (
            vec![reply("307 Go\r\nLocation: /v1/chat/completions", "")],
            "remaining remaining",
            1,
            "307",
        ),
    ] {
        let (_, model, ran) = generate(2, "", replies);
        assert_eq!(
            (statuses(&ran).join(" "), model.requests().len()),
            (expected.to_owned(), calls),
            "{ran:?}"
        );
        assert!(ran.stderr.contains(said), "{said}: {ran:?}");
        assert_eq!(ran.code, if expected.contains("drafted") { 0 } else { 2 });
    }
}

#[test]
fn json_is_asked_for_in_ever_plainer_ways() {
    let refusals = ["This response_format type is unavailable", "JSON mode is not supported"];
    let (_, model, ran) =
        generate(2, "", refusals.map(|it| reply("400 No", json!({"message": it}))).into());
    let format = |body: &str| {
        serde_json::from_str::<Value>(body)
            .unwrap()
            .get("response_format")
            .map(|it| it["type"].clone())
    };
    let formats: Vec<_> = model.requests().iter().map(|it| format(&it.body)).collect();
    assert_eq!(formats, [Some("json_schema".into()), Some("json_object".into()), None, None]);
    assert_eq!(statuses(&ran), ["drafted"; 2]);
}

#[test]
fn the_key_goes_only_to_a_host_that_the_user_named() {
    let model = Server::start(|_, _| says(json!({"items": [item("a")]})));
    let (case, host) = (with_model(project(), &model), format!("127.0.0.1:{}", model.port));
    for (named, is_sent) in
        [("", false), ("127.0.0.1", false), ("127.0.0.1:1", false), (&*host, true)]
    {
        let variables = [("LACUNA_API_KEY", KEY), ("LACUNA_API_HOST", named)];
        let ran = Ran::from(case.command("propose").envs(variables).output().unwrap());
        assert_eq!(model.requests().last().unwrap().head.contains(KEY), is_sent, "{named}");
        assert!(
            ran.code == 0 && ran.stderr.contains(&format!("Calling http://{host}, with")),
            "{ran:?}"
        );
        assert_eq!(ran.stderr.contains("set LACUNA_API_HOST="), !is_sent);
    }
}

#[test]
fn a_proxy_is_used_or_refused_and_never_passed_over() {
    use std::io::Read;

    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (case, address) = (project(), proxy.local_addr().unwrap());
    case.append("lacuna.yaml", "model: {endpoint: 'http://model.invalid/v1', name: m}\n");
    let through = |url: &str| {
        let mut command = case.command("propose");
        Ran::from(command.env_clear().env("ALL_PROXY", url).output().unwrap())
    };
    through(&format!("gopher://{address}")).assert_refused(2, "ALL_PROXY is not");

    let (sender, versions) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut version = [0];
        proxy.accept().unwrap().0.read_exact(&mut version).unwrap();
        sender.send(version)
    });
    assert_eq!(through(&format!("socks5h://{address}")).code, 2);
    assert_eq!(versions.recv_timeout(Duration::from_secs(30)), Ok([5]));
}

#[test]
fn a_large_batch_is_refused_and_a_ceiling_keeps_what_is_done() {
    let (case, model, ran) = generate(26, "", Vec::new());
    ran.assert_refused(2, "at most 25 items, and this has 26");
    assert!(model.requests().is_empty());
    let ran = run(&case, "generate p.json --only 1,2,3,4 --max-calls 2");
    assert!(
        ran.stdout
            .ends_with("the ceiling of 2 calls is reached.\nWhat remains (--only 3,4): t3, t4.\n"),
        "{ran:?}"
    );
    assert_eq!(suite_count(&case), 3);
    case.write("p.json", json!({"items": [item("a")]}).to_string().replace("api", "bank"));
    run(&case, "generate p.json").assert_refused(2, "no item that can be drafted");

    let (_, _, ran) = generate(1, "--max-time 1", vec!["slow".into()]);
    assert!(statuses(&ran) == ["remaining"] && ran.stdout.contains("ceiling of 1 s"), "{ran:?}");
}

#[test]
fn the_estimate_comes_from_counts_of_tokens_alone() {
    let (case, _, ran) = generate(5, "", vec![says("no")]);
    assert!(ran.stderr.contains("too little history"), "{ran:?}");
    let estimate =
        "drafting 5 items may cost 500 to 1000 tokens (p50 to p90, from 5 earlier drafts)";
    assert_eq!(case.run("propose --from p.json --json").json()["warnings"], json!([estimate]));
    let usage = case.read("lacuna-usage.yaml");
    assert!(
        usage.ends_with(
            "  - { model: m, purpose: draft, attempt: 1, prompt: 90, completion: 10 }\n"
        )
    );

    case.write("lacuna-usage.yaml", "version: 2");
    assert!(run(&case, "generate p.json --only 1").stderr.contains("a newer one"));
    assert_eq!(case.read("lacuna-usage.yaml"), "version: 2");
}

#[test]
fn edge_cases_take_domain_values_from_one_call_but_no_boundary() {
    let model = Server::start(|_, _| {
        says(json!({"typical": 6, "max": 3, "wrong-type": 4, "special-characters": "½"}))
    });
    let case = with_model(
        crate::edge_cases::project("{name: quantity, type: integer, min: 1, max: 10, message: m}"),
        &model,
    );
    let rows = run(&case, "rules edge-cases Q --ask-model --json").json()["rows"].take();
    assert_eq!(json!([0, 2, 9, 11].map(|row| &rows[row]["value"])), json!([6, 10, "abc", "½"]));
    assert_eq!(model.requests().len(), 1);
    case.write("values.yaml", "rows: [{slot: typical, value: 9}]");
    let again = run(&case, "rules edge-cases Q --ask-model --values values.yaml --json").json();
    assert_eq!(again["rows"][0]["value"], 9);
}
