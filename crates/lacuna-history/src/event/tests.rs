use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

fn line(event_type: &str, rest: &str) -> String {
    let envelope = r#""ts":"2026-03-04T05:06:07.1234567+01:00","runId":"r""#;
    format!(r#"{{"v":1,"schemaVersion":"v1","type":"{event_type}",{envelope}{rest}}}"#)
}

fn completion(rest: &str) -> String {
    line("step-completed", &format!(r#","stepId":"s","verdict":"PASS","durationMs":12{rest}"#))
}

fn nested(levels: usize) -> String {
    format!(r#","x":{}{}"#, "[".repeat(levels), "]".repeat(levels))
}

/// What `general` makes of a line, having checked that `compact` does not disagree.
fn read(line: &str) -> Vec<Result<Event<'_>, Flaw>> {
    let events = general::read(line);
    if let Some((event, length)) = compact::read(line) {
        assert_eq!((length, &events), (line.len(), &vec![Ok(event)]), "{line}");
    }
    events
}

fn flaw(line: &str) -> Option<Flaw> {
    let mut events = read(line);
    assert_eq!(events.len(), 1, "{line}");
    events.remove(0).err()
}

fn usual_lines() -> Vec<String> {
    vec![
        line("scenario-started", r#","scenarioId":"shop é""#),
        line(
            "scenario-started",
            r#","correlationIds":{"a":"b"},"scenarioId":"s","file":"f","contentHash":"h""#,
        ),
        line(
            "step-attempt",
            r#","stepId":"s","attempt":1,"tMs":0,"observation":{"a":[-1.50,null,true,{}]}"#,
        ),
        line("transport-notice", r#","kind":"k","replayed":false"#),
        completion(r#","captured":[{"name":"n","path":"$.\u0027a\u0027","matched":true}]"#),
        completion(
            r#","substitutions":[{"placeholder":"p","secretDerived":false}],"observation":"\n\"\\""#,
        ),
        completion(&nested(63)),
    ]
}

#[test]
fn the_shortcut_takes_what_vouchfx_writes() {
    for line in usual_lines() {
        assert!(compact::read(&line).is_some(), "{line}");
        assert_eq!(flaw(&line), None);
    }
}

#[test]
fn accepts_what_the_rules_allow() {
    for line in [
        r#" { "runId": "", "ts": "2026-01-01", "\u0074ype": "" } "#.to_owned(),
        completion(
            r#","v":-7,"schemaVersion":null,"correlationIds":{"a":null},"captured":[null,{}]"#,
        ),
        completion(r#","observation":[1e999,"\ud800"],"file":7"#),
        completion(r#","durationMs":-9223372036854775808"#),
        line("step-started", r#","stepId":7,"verdict":"nonsense","captured":1"#),
        line("environment-error", r#","resourceName":7"#),
        line("Step-Completed", ""),
        format!("\u{FEFF}{}", completion("")),
    ] {
        assert_eq!(flaw(&line), None, "{line}");
    }
}

#[test]
fn names_the_flaw_of_each_skipped_line() {
    for (line, expected) in [
        ("null".to_owned(), Flaw::NotJson),
        ("[{}]".to_owned(), Flaw::NotJson),
        (completion(","), Flaw::NotJson),
        (completion("") + "x", Flaw::NotJson),
        (completion(r#","x":01"#), Flaw::NotJson),
        (completion(",\"x\":\"\t\""), Flaw::NotJson),
        (completion("")[..50].to_owned(), Flaw::Unfinished),
        (completion(&nested(64)), Flaw::TooDeep),
        (completion(r#","runId":null"#), Flaw::Missing("runId")),
        (line("scenario-started", ""), Flaw::Missing("scenarioId")),
        (
            line("scenario-started", r#","scenarioId":"s","contentHash":1"#),
            Flaw::Invalid("contentHash"),
        ),
        (completion(r#","ts":"0001-01-01T00:00:00+00:00""#), Flaw::Invalid("ts")),
        (completion(r#","v":null"#), Flaw::Invalid("v")),
        (completion(r#","v":2147483648"#), Flaw::Invalid("v")),
        (completion(r#","durationMs":1.0"#), Flaw::Invalid("durationMs")),
        (completion(r#","durationMs":"1""#), Flaw::Invalid("durationMs")),
        (completion(r#","verdict":"OK""#), Flaw::Invalid("verdict")),
        (completion(r#","stepId":"\ud800""#), Flaw::Invalid("stepId")),
        (completion(r#","correlationIds":{"a":1}"#), Flaw::Invalid("correlationIds")),
        (completion(r#","captured":[{"matched":null}]"#), Flaw::Invalid("captured")),
        (completion(r#","substitutions":[{"originStepId":1}]"#), Flaw::Invalid("substitutions")),
    ] {
        assert_eq!(flaw(&line), Some(expected), "{line}");
    }
}

#[test]
fn the_line_limit_counts_utf16_units() {
    let padded = |filler: &str, extra: usize| {
        let room = MAX_LINE_UNITS - completion(r#","x":"""#).len();
        completion(&format!(r#","x":"{}""#, filler.repeat(room + extra)))
    };
    for filler in ["a", "€"] {
        assert_eq!(flaw(&padded(filler, 0)), None);
        assert_eq!(flaw(&padded(filler, 1)), Some(Flaw::TooLong));
    }
}

#[test]
fn reads_verdicts_as_the_manual_spells_them() {
    let verdicts =
        ["Pass", "fail", "EnvironmentError", "env_error", "Inconclusive"].map(Verdict::parse);
    let expected =
        [Verdict::Pass, Verdict::Fail, Verdict::EnvError, Verdict::EnvError, Verdict::Inconclusive];
    assert_eq!(verdicts, expected.map(Some));
}

#[test]
fn a_line_holds_any_number_of_events() {
    assert!(read(" \t\u{A0}\u{FEFF}").is_empty());
    let joined = format!("{}\u{FEFF}{}{{}}", completion(""), completion(""));
    let accepted: Vec<_> = read(&joined).iter().map(Result::is_ok).collect();
    assert_eq!(accepted, [true, true, false]);
}

const FRAGMENTS: &[&str] = &[
    "",
    "\"",
    "\\",
    "\\u",
    "\\ud83d",
    "\\u00",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    " ",
    "\t",
    "\0",
    "\u{7f}",
    "0",
    "9",
    "-",
    ".",
    "e",
    "é",
    "null",
    "true",
    "99999999999999999999",
    r#","v":null"#,
    r#","ts":1"#,
    r#","runId":"other""#,
    r#","type":"scenario-started""#,
    r#","stepId":"t""#,
    r#","verdict":"FAIL""#,
    r#","durationMs":3"#,
    r#","scenarioId":"t""#,
    r#","file":"g""#,
    r#","file":1"#,
    r#","contentHash":1"#,
    r#","captured":1"#,
    r#","name":1"#,
    r#","matched":1"#,
    r#","schemaVersion":1"#,
    r#","correlationIds":1"#,
    r#","\u0076":"""#,
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_shortcut_agrees_on_damaged_lines(
        line in select(usual_lines()),
        damage in prop::collection::vec((any::<Index>(), any::<bool>(), 0..3_usize, select(FRAGMENTS)), 1..3),
    ) {
        let mut line: Vec<char> = line.chars().collect();
        for (index, between_members, removed, fragment) in damage {
            let places: Vec<_> = (0..line.len()).filter(|&at| !between_members || matches!(line[at], ',' | '}')).collect();
            let at = *index.get(&places);
            let end = if between_members { at } else { (at + removed).min(line.len()) };
            line.splice(at..end, fragment.chars());
        }
        let line: String = line.into_iter().collect();
        if let Some((event, length)) = compact::read(&line) {
            prop_assert_eq!((length, general::read(&line)), (line.len(), vec![Ok(event)]));
        }
    }
}
