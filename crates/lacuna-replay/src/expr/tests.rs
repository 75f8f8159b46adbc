use lacuna_story::{Map, Value};
use proptest::prelude::*;

use crate::testing::check;
use crate::{render, unknown};

fn world() -> Map {
    let text =
        "{n: 7, name: Ada, tags: [x, y], pet: {legs: 4}, rows: [{id: 2}, {id: 1}], no: false}";
    let world = Value::parse(text).unwrap();
    let mut world = world.as_map().unwrap().clone();
    world.insert("error".to_owned(), format!("{}no route", unknown::TEXT).into());
    world.insert("hidden".to_owned(), render("{{ len(world.error) }}", &world).unwrap());
    world
}

#[track_caller]
fn templates(cases: &[(&str, &str)]) {
    for (template, wanted) in cases {
        let json = render(template, &world()).map(|value| serde_json::to_string(&value).unwrap());
        check(template, json, wanted);
    }
}

#[track_caller]
fn expressions(cases: &[(&str, &str)]) {
    for (source, wanted) in cases {
        templates(&[(&format!("{{{{ {source} }}}}"), wanted)]);
    }
}

#[test]
fn operators_bind_as_in_expr() {
    expressions(&[
        ("1 + 2 * 3 - 4", "3"),
        ("-2 ** 2", "-4"),
        ("2 ^ 3 ^ 2", "512"),
        ("7 / 2", "3.5"),
        ("-7 % 3", "-1"),
        ("true || false && false", "true"),
        ("not world.no == true", "true"),
        ("1 < world.n < 5", "false"),
        ("1 < 2 <= 2", "true"),
        ("1 + world.gone ?? 2", "3"),
        ("world.no ?? 1", "false"),
        ("world.n > 9 ? 'a' : world.n > 5 ? 'b' : 'c'", r#""b""#),
        ("(if world.no { 1 } else if true { 2 } else { 3 })", "2"),
        ("3 in 1..3 and 'z' not in world.tags and 'legs' in world.pet", "true"),
        ("world.name startsWith 'A' && world.name not contains 'x'", "true"),
        (r"'a٣' matches `^a\d$` /* ASCII only */", "false"),
        ("[1, [2.0]] == [1.0, [2]]", "true"),
        ("'1' == 1 || nil == false || nil == ''", "false"),
        (r"0x10 + 1_000 + .5 + 1e1", "1026.5"),
        (r"'a\n\u00e9'", r#""a\né""#),
    ]);
}

#[test]
fn lookups_and_nil() {
    expressions(&[
        ("world.gone", "null"),
        ("world.gone?.a.b", "null"),
        ("world.pet?.['legs']", "4"),
        ("world['tags'][-1]", r#""y""#),
        ("world.name[1:] + world.name[:-2]", r#""daA""#),
        ("world.tags[1:9]", r#"["y"]"#),
        ("false && world.gone.a", "false"),
        ("world.gone.a", "failed: cannot fetch `a` from nil"),
        ("world.tags[2]", "failed: out of range"),
        ("world.gone > 1", "failed: nil and int"),
        ("!world.gone", "failed: expected a bool"),
        ("'a' + 1", "failed: string and int"),
        ("1 % 0", "failed: zero"),
        ("int('1.5')", "failed: no number"),
    ]);
}

#[test]
fn builtins() {
    expressions(&[
        (
            "[len('né'), int(-2.9), int('12'), float('1.5'), round(2.5), abs(-3)]",
            "[2,-2,12,1.5,3,3]",
        ),
        ("string(nil) + string(2.0) + type(1)", r#""<nil>2int""#),
        ("' a,b ' | trim() | upper() | split(',') | join('-')", r#""A-B""#),
        ("[split('a,b,c', ',', 2), split('ab', '')]", r#"[["a","b,c"],["a","b"]]"#),
        ("[min(3, 1.5), max([1, 4]), len(world.gone), keys(world.pet)]", r#"[1.5,4,0,["legs"]]"#),
        ("[get(world.tags, 5), get(world.tags, -1), get(nil, 'a')]", r#"[null,"y",null]"#),
        ("trim(world.gone)", "failed: cannot apply trim to nil"),
    ]);
}

#[test]
fn what_kitsoki_forbids_is_a_failure() {
    expressions(&[
        ("all([1], # > 0)", "failed: no function `all`"),
        ("let a = 1; a", "failed: no `let`"),
        ("world.gone ?? {a: 1} ", "failed: no map literal"),
        ("world.name|default:'x'", "failed: filter `default`"),
        ("available('go')", "failed: cannot apply available"),
    ]);
}

#[test]
fn nothing_is_guessed() {
    let guard = |condition| format!("{{{{ if {condition} }}}}yes{{{{ end }}}}");
    for (condition, wanted) in [
        ("world.error != '' && world.error contains 'route'", "yes"),
        ("world.error == 'fine' || now() == ''", ""),
        ("world.hidden ?? 1", "not run: only kitsoki knows"),
        ("world.error contains 'timeout'", "not run: only kitsoki knows"),
    ] {
        let (world, slots, budget) = (world(), Map::new(), Default::default());
        let scope = super::Scope::new(&world, &slots, &budget);
        check(condition, crate::template::render_name(scope, &guard(condition)), wanted);
    }
}

#[test]
fn work_and_depth_are_bounded() {
    expressions(&[
        ("0..9223372036854775807", "not run: limit"),
        (&format!("0{}", " + 1".repeat(10_000)), "10000"),
        (&format!("x{}", " | len()".repeat(10_000)), "not run: nests"),
    ]);
    for deep in ["(", "[", "-", "len(", "1 ** ", "x ? 1 : ", "a["] {
        expressions(&[(&deep.repeat(10_000), "not run: nests")]);
    }
    templates(&[(&"{{ if true }}".repeat(10_000), "not run: nests")]);
}

#[test]
fn a_lone_expression_keeps_its_type_and_the_rest_is_text() {
    templates(&[
        ("{{ world.n }}", "7"),
        ("{{ world.n }}{{ world.gone }}!", r#""7!""#),
        ("{{ if world.no }}a{{ else }}b{{ end }}", r#""b""#),
        ("{% if x %}{{ world.pet }} {{ world.tags }}", r#""{% if x %}{\"legs\":4} [\"x\",\"y\"]""#),
        (
            "{{ range world.rows }}<{{ .id }}>{{ end }}{{ range world.tags }}{{ item }}{{ end }}",
            r#""<2><1>xy""#,
        ),
        ("{{ if true }}", "failed: not closed"),
        ("{{ end }}", "failed: closes nothing"),
    ]);
}

proptest! {
    #[test]
    fn any_tokens_give_one_answer(tokens in prop::collection::vec(
        prop::sample::select(
            r#"world . n tags name ?. ?? ? : ( ) [ ] { } , | # - % .. 0 0x 1e 9223372036854775807 é 'é' " \ not in
               if else let = ; get min len join split trim }} {{"#.split_whitespace().collect::<Vec<_>>()
        ), 0..12)
    ) {
        let template = format!("{{{{ {} }}}}", tokens.join(" "));
        let answer = || format!("{:?}", render(&template, &world()));
        prop_assert_eq!(answer(), answer());
    }
}
