//! `lacuna rules list|add|import|approve|reject`.

use crate::Case;

const BOOK: &str = "\
# Ours.
version: 1
rules:
  # Money.
  - id: VAT   # not yet
    text: Prices include VAT.
    status: 'proposed'  # ask finance
    source: inferred
    evidence: [price.rs:4, price.rs:9]

# The end.
";

fn statuses(case: &Case) -> Vec<String> {
    let describe = |rule: &serde_json::Value| {
        ["id", "status", "source"].map(|key| rule[key].as_str().unwrap()).join(" ")
    };
    case.run("rules list --json").json()["rules"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn edits_keep_comments_line_ends_and_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let added =
        "price.rs:9]\n  - id: R-1\n    text: 'Née:#1'\n    status: approved\n    source: stated\n";
    for encode in encodings {
        let case = Case::new(&[]);
        case.write("rules.yaml", encode(BOOK));
        assert_eq!([case.run("rules approve VAT").code, case.run("rules add Née:#1").code], [0, 0]);
        let expected = BOOK.replace("'proposed'", "approved").replace("price.rs:9]\n", added);
        assert_eq!(std::fs::read(case.path("rules.yaml")).unwrap(), encode(&expected));
    }
}

#[test]
fn an_import_is_only_proposed_and_needs_evidence() {
    let found = r#"{"rules": [
        {"id": "A", "text": "a \ud83d\ude00", "status": "approved", "source": "stated", "evidence": "x"},
        {"text": "b", "evidence": ["y"], "confidence": 0.5},
        {"text": null, "evidence": "x"}, {"text": "d", "evidence": "x", "source": "rumour"},
        {"id": "C", "text": "c", "evidence": " "},
        {"id": "VAT", "text": "other", "evidence": "z"}]}"#;
    let case = Case::new(&[("rules.yaml", BOOK), ("found.json", found)]);
    let ran = case.run("rules import found.json");
    assert!(
        ran.stderr.contains("dropped 'C': it has no evidence")
            && ran.stderr.contains("dropped 'VAT'"),
        "{ran:?}"
    );
    let all = ["VAT proposed inferred", "A proposed stated", "R-1 proposed inferred"];
    assert_eq!(statuses(&case), all);
    assert!(
        case.run("rules import found.json").stdout.starts_with("Proposed 0 rules, and dropped 6.")
    );
    assert_eq!(case.run("rules board --json").json()["rules"], serde_json::json!([]));
}

#[test]
fn a_book_that_cannot_be_read_is_never_written() {
    let twice = format!("{BOOK}  - {{id: VAT, text: t, status: approved, source: stated}}\n");
    for (book, message) in [
        ("version:\nrules: []\n", "rules.yaml:1: `version` must be a whole number"),
        ("version: 2\nrules: []\n", "rules.yaml:1: this lacuna reads version 1"),
        (&BOOK.replace("status: 'proposed'", "status: aproved"), "did you mean `approved`?"),
        (&twice, "rules.yaml:12: the rule on line 5 has the id 'VAT' too"),
        ("groups: []\n", "unknown key `groups`"),
    ] {
        let case = Case::new(&[("rules.yaml", book), ("a.e2e.yaml", crate::SUITE)]);
        for command in ["add new", "approve VAT", "list", "board"] {
            case.run(&format!("rules {command}")).assert_refused(2, message);
        }
        assert_eq!(case.read("rules.yaml"), book);
        assert_eq!(case.run("check --json").findings()[0], "error rule-book-unreadable rules.yaml");
    }
    let case = Case::new(&[("rules.yaml", BOOK)]);
    case.run("rules approve VAT VAD").assert_refused(2, "no rule 'VAD' (did you mean 'VAT'?)");
    case.run("rules add --id VAT again").assert_refused(2, "has the id 'VAT' already");
    assert_eq!(case.read("rules.yaml"), BOOK);
    case.write("lacuna.yaml", "rules: gone.yaml");
    case.run("rules board").assert_refused(2, "gone.yaml: the file does not exist");
}

#[test]
fn commands_at_once_and_kills_lose_nothing() {
    let case = Case::new(&[("rules.yaml", BOOK)]);
    let start = |text: String| {
        case.command(&format!("rules add {text}"))
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    let mut kept: Vec<_> = (0..12).map(|number| start(format!("kept{number}"))).collect();
    for number in 0..24 {
        let mut doomed = start(format!("doomed{number}"));
        std::thread::sleep(std::time::Duration::from_millis(number));
        doomed.kill().unwrap();
        doomed.wait().unwrap();
    }
    assert!(kept.iter_mut().all(|child| child.wait().unwrap().success()));
    let book = case.read("rules.yaml");
    assert!((0..12).all(|number| book.contains(&format!("text: kept{number}\n"))), "{book}");
    assert!(book.ends_with("# The end.\n") && statuses(&case).len() > 12);
}

#[test]
fn a_list_that_holds_no_rule_and_a_field_that_makes_no_sense_are_refused() {
    let case = Case::new(&[("notes.md", "- milk\n- name: eggs\n")]);
    case.run("rules import notes.md").assert_refused(2, "no item here has a `text`");
    for (field, message) in [
        ("name: a, type: integer, min: 2, max: 1", "`min` is above `max`"),
        ("{name: a, type: integer, mix: 2}", "did you mean"),
        ("", "missing field `name`"),
    ] {
        let ran = case.command("rules add text --field").arg(field).output().unwrap();
        crate::Ran::from(ran).assert_refused(2, message);
    }
    assert!(!case.path("rules.yaml").exists());
}

#[test]
fn a_mistyped_tag_gets_its_hint_in_a_long_book() {
    let rule =
        |n: usize| format!("- {{id: pay-{n:03}, text: t, status: proposed, source: stated}}\n");
    let book = format!("rules:\n{}", (0..500).map(rule).collect::<String>());
    let suite = format!("metadata: {{tags: [rule:bay-123, rule:PAY-321x]}}\n{}", crate::SUITE);
    let said = Case::new(&[("rules.yaml", &book), ("a.e2e.yaml", &suite)]).run("check").stdout;
    assert!(said.contains("did you mean 'pay-123'") && said.contains("did you mean 'pay-321'"));
}
