use super::*;

#[test]
fn shows_keys_structure_and_placeholders() {
    let text = r#"metadata: {name: café, owner: me} # note
steps:
  - id: pay
    type: "http.rest"
    path: /é/{order}?sig=abc&k=${secret:env/KEY}
    headers: {X-Key: a,bc, Empty: , 'Quoted': {token}}
    body: &shared
      id: |
        ab {order-id}
    expect: { status: 201, json: *shared }
"#;
    let shown = r#"metadata: {name: café, owner: me} # ****
steps:
  - id: pay
    type: "http.rest"
    path: ***{order}***********${secret:env/KEY}
    headers: {X-Key: *,**, Empty: , 'Quoted': {token}}
    body: &******
      id: *
        ***{order-id}
    expect: { status: 201, json: ******* }
"#;
    assert_eq!(masked_suite(text), shown);
}

#[test]
fn no_way_of_writing_a_value_shows_it() {
    let values = [
        "HIDE",
        "'a'' HIDE' # HIDE",
        "\"a\\\" HIDE\n        HIDE: x\" # \"HIDE\"",
        "a\n        HIDE",
        ">- # HIDE\n        id: HIDE\n\n        HIDE: 1",
        "[HIDE, [HIDE]]",
        "{id: HIDE, type: HIDE, target: HIDE, status: HIDE}",
        "{a: b,HIDE}",
        "{a: b,\n        'HIDE'}",
        "{a:HIDE}",
        "{A=HIDE: 1}",
        "{[HIDE]: 1}",
        "{ab12cd-HIDE}",
        "'{ab12cd-HIDE}'",
        "${secret:HIDE} ${env:A:-HIDE}",
        "&HIDE",
        "!HIDE",
        "*HIDE",
        "@HIDE",
        "'HIDE",
        "a: HIDE: b",
        "x\n---\nHIDE: HIDE",
        "x\n%HIDE",
    ];
    let places = ["steps:\n  - body: ", "steps:\n  - headers:\n      id: ", "variables:\n  type: "];
    for (place, value) in places.iter().flat_map(|place| values.map(|value| (place, value))) {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!("# é HIDE\n{place}{value}\n").replace('\n', end);
            for shown in [masked_suite(&text), masked("story.yaml".into(), &text)] {
                assert!(!shown.contains("HIDE"), "{shown}");
                assert!(shown.chars().zip(text.chars()).all(|(a, b)| a == b || a == MASK));
                assert_eq!(shown.chars().count(), text.chars().count());
            }
        }
    }
}

#[test]
fn a_structural_value_is_shown_without_a_credential_in_it() {
    let text = "steps: [{target: 'db://me:p@ss@x', id: a=b, type: me:pw@x}, {id: 'a' # 'b'\n }]";
    assert_eq!(
        masked_suite(text),
        "steps: [{target: 'db://*********', id: a=*, type: me:****}, {id: 'a' # ***\n }]"
    );
}

#[test]
fn a_broken_file_shows_its_punctuation_and_the_keys_of_the_language() {
    assert_eq!(
        masked_suite("steps:\n  - path: [a, own: 'b'\n"),
        "steps:\n  - path: [*, ***: '*'\n"
    );
}

#[test]
fn no_slip_of_one_character_shows_a_value() {
    let text = "steps:\n  - {id: é, path: '/HIDE', headers: {A: HIDE}} # HIDE\n  - body: |\n      HIDE\n    query: \"HIDE\"\n";
    for (at, old) in text.char_indices() {
        for new in
            ["", "'", "\"", "#", "[", "]", "{", "}", ",", "&", "*", "!", "|", "\n", "\t", "\u{85}"]
        {
            for rest in [at, at + old.len_utf8()] {
                let text = [&text[..at], new, &text[rest..]].concat();
                let shown = masked_suite(&text);
                assert_eq!(shown.chars().count(), text.chars().count());
                // Braces around a word make it a placeholder.
                assert!(!shown.replace("{HIDE}", "").contains("HIDE"), "{shown}");
            }
        }
    }
}

#[test]
fn a_guard_keeps_its_operators_and_loses_only_its_strings() {
    let shown = |guard: &str| masked("app.yaml".into(), &format!("when: {guard}"));
    assert_eq!(shown("world.copies == 0"), "when: world.copies == 0");
    assert_eq!(shown("world.a != nil && slots.b >= 2"), "when: world.a != nil && slots.b >= 2");
    assert_eq!(shown("world.pin == 'x1y2'"), "when: world.pin == ******");
}
