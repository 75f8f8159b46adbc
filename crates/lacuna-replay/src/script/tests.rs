use lacuna_db::Db;
use lacuna_story::{fixtures, story};

use crate::testing::{check, database, run};
use crate::{Hits, Result, Trace, replay, sites};

const APP: &str = "
world: {seen: {default: {b: 1, a: 2}}}
states:
  a:
    on:
      go:
        - effects:
            - invoke: host.starlark.run
              with:
                script: s.star
                inputs: {n: '{{ slots.n }}'}
                capabilities: {http: {methods: [GET]}, vcs: read, host: {verbs: [host.x, host.y]},
                               fs: {read: ['docs/**', '/tmp/*', '../*'], write: ['docs/*.md', '/tmp/*']}}
              bind: {out: out}
              on_error: broken
  broken: {}
";
const SIDECAR: &str = "inputs: {n: {type: int, required: true}}\noutputs: {out: {type: any}}";
const HTTP: &str = "
exchanges:
  - {request: {method: GET, url: 'x://one'}, response: {status: 200, body: '{\"n\": 1}'}}
  - {match: {url_pattern: 'gone/\\d'}, response: {status: 404}, replay: any}
";
const INSPECT: &str = "
interactions:
  - {op: glob, target: 'docs/*', out: \"docs/a\\ndocs/b\\n\"}
  - {op: read, target: docs/a, out: 'k: [1]'}
  - {op: probe, target: git.status, out: clean, exit: 1}
";
const TAPES: &str = "starlark_http_cassette: http.yaml\nstarlark_inspect_cassette: fs.yaml";

fn call(script: &str, keys: &str, slots: &str, expectation: &str) -> Result<Trace> {
    let turn = format!("{{intent: {{name: go, slots: {slots}}}, {expectation}}}");
    let flow = format!("host_handlers: {{host.x: {{data: {{n: 5}}}}}}\n{keys}\nturns: [{turn}]");
    let files = [
        ("/s/s.star", script),
        ("/s/s.star.yaml", SIDECAR),
        ("/s/http.yaml", HTTP),
        ("/s/fs.yaml", INSPECT),
        ("/s/docs/real.md", "real"),
        ("/above", ""),
        ("/tmp/other", ""),
    ];
    run(APP, &flow, &files)
}

fn main_of(body: &str) -> String {
    format!("def main(ctx):\n  {}\n  return {{'out': x}}\n", body.replace('\n', "\n  "))
}

/// Each body sets `x`. It is paired with `x` in YAML, `error` for a failed call, or a stop.
#[track_caller]
fn bodies(cases: &[(&str, &str)]) {
    bodies_with(TAPES, cases);
}

#[track_caller]
fn bodies_with(keys: &str, cases: &[(&str, &str)]) {
    for &(body, wanted) in cases {
        let expectation = match wanted {
            "error" => "expect_state: broken".to_owned(),
            _ if wanted.starts_with("not run: ") => "expect_state: a".to_owned(),
            _ => format!("expect_state: a, expect_world: {{out: {wanted}}}"),
        };
        let outcome = call(&main_of(body), keys, "{n: 3}", &expectation);
        let stops = wanted.starts_with("not run: ");
        check(body, outcome.map(|_| if stops { "it ran" } else { wanted }.to_owned()), wanted);
    }
}

const COUNTED: &str = "\
'doc'
def main(ctx):
    (a, b) = 0, 1; a += 1
    for i in range(ctx.inputs['n']):
        if (i == 0): continue
        elif  i == 1 and b:
            pass
        else:
            (a)
    return {'out': a}
";

#[test]
fn sites_are_the_first_statement_of_each_line_and_each_condition() {
    let found = sites(COUNTED).unwrap();
    let list = |sites: &[crate::Site]| {
        let ids = sites.iter().map(|site| format!("{}:{} {}", site.line, site.column, site.kind));
        ids.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        list(&found.statements),
        "1:1 expr, 3:5 assign, 4:5 for, 5:9 if, 7:13 branch, 9:13 expr, 10:5 return"
    );
    assert_eq!(list(&found.conditions), "5:12 if, 6:15 if");
    assert_eq!(found.statements[0].function, None);
    assert_eq!(found.conditions[0].function.as_deref(), Some("main"));
    assert_eq!(list(&sites("def f():\n\tpass").unwrap().statements), "2:2 branch");
    assert!(sites("x = 1\ny = )").unwrap_err().starts_with("2:5: "));
}

#[test]
fn hits_count_executions() {
    let trace = call(COUNTED, "", "{n: 4}", "").unwrap();
    let hits = Hits { statements: vec![1, 1, 1, 4, 1, 2, 1], conditions: vec![[1, 3], [1, 2]] };
    assert_eq!(trace.scripts.into_values().collect::<Vec<_>>(), [hits]);
}

#[test]
fn rewriting_keeps_the_meaning() {
    bodies(&[
        ("x = -(1 + 2) * 3 % 4 << 1", "6"),
        ("x = {k: v for k, v in [('a', 1), ('b', 0)] if v}", "{a: 1}"),
        ("x = [i * j for i in (1, 2) for j in [10] if i not in [1]]", "[20]"),
        ("x = r'\\n' + '''a\nb'''[::-1][0] + '%s' % ('c',)", r"'\nbc'"),
        ("x = [1, 2]; keys = [0, 1]\nx[keys.pop()] *= 5", "[1, 10]"),
        (
            "def f(a, b = 2, *c, d, **e): return [a, b, c, d, e]\nx = f(d = 4, *[1], **{'z': 5})",
            "[1, 2, [], 4, {z: 5}]",
        ),
        ("f = lambda s: -len(s)\nx = [f('a')] + sorted(['a', 'bb'], key = f)", "[-1, bb, a]"),
        (
            "join = '-'.join\nx = join(['a', getattr('b', 'upper')(), getattr(ctx, 'no', 'c')])",
            "a-B-c",
        ),
        ("x = '{name}'.format(name = dict(name = 1)['name'])", "'1'"),
    ]);
}

#[test]
fn what_starlark_go_accepts_never_fails_the_call() {
    bodies(&[
        ("x = [[1, 2, 3].pop(-1), [1, 2].pop(-2), {-1: 4}.pop(-1)]", "[3, 1, 4]"),
        ("x = [1].pop(-2)", "error"),
        ("x = 'aa'.replace('a', 'b', -1) + ' c '.strip('') + 'd'.replace('d', '')", "bbc"),
        ("x = list(range(3000000000, 3000000002))", "not run: "),
        ("x = 'abc'[5000000000:]", "not run: "),
        ("x = json.encode(range(2))", "not run: json.encode"),
        ("x = yaml.decode('a: [1,\\n2]')", "{a: [1, 2]}"),
        ("x = yaml.decode('[' * 70 + ']' * 70)", "not run: limit of 64"),
        ("x = yaml.decode('a: b: c')", "error"),
    ]);
    let script = "seen = []\ndef main(ctx):\n    seen.append(1)\n    fail('later')";
    let outcome = call(script, "", "{n: 3}", "").map(|_| String::new());
    check(script, outcome, "not run: changing a global");
}

#[test]
fn searching_a_cassette_is_paid_for() {
    let episodes = "- {match: {handler: host.y}, replay: any}\n".repeat(10_000);
    let cassette = format!("kind: host_cassette\nepisodes:\n{episodes}");
    let script = main_of("x = [ctx.host.call('host.y') for _ in range(1000)]");
    let files = [("/s/s.star", &*script), ("/s/s.star.yaml", SIDECAR), ("/s/c.yaml", &cassette)];
    let flow = "host_cassette: c.yaml\nturns: [{intent: {name: go, slots: {n: 1}}}]";
    check(flow, run(APP, flow, &files).map(|_| String::new()), "not run: limit on work");
}

#[test]
fn it_behaves_as_starlark_go_does() {
    bodies(&[
        ("x = [len('é!'), 'é!'.find('!'), 'é!'[2], 'é!'[:-1]]", "[3, 2, '!', é]"),
        ("x = 'é'[0]", "not run: inside a character"),
        ("def f(n): return n and f(n - 1)\nx = f(1)", "error"),
        ("x = json.encode({'b': [1.0, None], 'a': '<'})", r#"'{"a":"<","b":[1.0,null]}'"#),
        (r#"x = str(json.decode('{"b": 1, "a": 2.0}'))"#, r#"'{"b": 1, "a": 2.0}'"#),
        ("x = [json.decode('{', None), json.indent('[1]', indent = ' ')]", r#"[null, "[\n 1\n]"]"#),
        ("x = str([math.floor(2.5), math.sqrt(9)])", "'[2, 3.0]'"),
        ("x = missing", "not run: `missing`"),
        ("x = fail('no')", "error"),
        ("x = {}['key']", "error"),
        ("x = 1 // 0", "error"),
        ("x = 'a'.zfill(2)", "not run: line 2"),
        ("x = list('é'.codepoints()) + list('a'.elem_ords())", "[é, 97]"),
        ("x = '%d %s' % (2.0, 1 < 2.5)", "2 True"),
        ("x = len(\t'\t'.strip(' '))", "1"),
    ]);
    let changes = "ALL = []\ndef main(ctx):\n  ALL.append(1)\n  return {'out': 1}";
    for (script, wanted) in [(changes, "changing a global"), ("a = 1\na = 2", "bound twice")] {
        let outcome = call(script, "", "{n: 1}", "").map(|_| String::new());
        check(script, outcome, &format!("not run: {wanted}"));
    }
}

#[test]
fn ctx_answers_from_the_fixture() {
    bodies(&[
        (
            "x = [ctx.inputs['n'], ctx.world.get('seen').keys(), ctx.world.get('no')]",
            "[3, [a, b], null]",
        ),
        (
            "r = ctx.http.get('x://one')\nx = [bool(r), r.status, str(r.json()['n'])]",
            "[true, 200, '1.0']",
        ),
        ("x = [bool(ctx.http.get('x://gone/%d' % i)) for i in (1, 2)]", "[false, false]"),
        ("x = [ctx.http.get('x://one').text() for _ in (1, 2)]", "error"),
        ("x = yaml.decode(ctx.fs.read(ctx.fs.glob('docs/*')[0]))", "{k: [1]}"),
        (
            "x = [ctx.probe('git.status', []), ctx.host.call('host.x', {})]",
            "[{exit: 1, out: clean}, {n: 5}]",
        ),
        ("x = ctx.http.post('x://one')", "error"),
        ("x = ctx.fs.read('other')", "error"),
        ("x = ctx.host.call('host.y')", "error"),
    ]);
    bodies_with("", &[("x = ctx.http.get('x://one')", "not run: with no `starlark_http")]);
    bodies_with("", &[("x = ctx.probe('git.status')", "not run: with no `starlark_inspect")]);
}

#[test]
fn with_no_cassette_files_are_the_repositorys_and_writes_stay_in_memory() {
    let write = "w = ctx.fs.write('./docs/a.md', 'new')\n";
    bodies_with(
        "",
        &[
            ("x = [ctx.fs.read('docs/real.md'), ctx.fs.exists('docs')]", "[real, true]"),
            (&format!("{write}x = [w, ctx.fs.read(w)]"), "[docs/a.md, new]"),
            (&format!("{write}x = ctx.fs.glob('docs/*.md')"), "[docs/a.md, docs/real.md]"),
            ("x = [ctx.fs.exists('docs/a.md'), ctx.fs.exists('/tmp/other')]", "[false, false]"),
            ("x = ctx.fs.read(ctx.fs.write('/tmp/t', 'kept'))", "kept"),
            ("x = ctx.fs.read('docs/none')", "error"),
            ("x = ctx.fs.exists('../above')", "error"),
            ("x = ctx.fs.write('docs/deep/a.md', '')", "error"),
            ("x = ctx.fs.write('docs/a.md', 'x' * 1048577)", "error"),
        ],
    );
    let above = "initial_world: {workdir: /s/docs/../../tmp/..}";
    bodies_with(above, &[("x = ctx.fs.exists('docs')", "false")]);
}

#[test]
fn a_fixture_that_fails_keeps_its_hits() {
    let flow = "test_kind: flow\ninitial_state: a\nuse_orchestrator: true
turns: [{intent: {name: go, slots: {n: 1}}, expect_state: x}, {intent: {name: go, slots: {n: 1}}}]";
    let text = format!("app: {{id: a}}{APP}---\n{flow}");
    let db = database(&[("/a", &text), ("/s.star", COUNTED), ("/s.star.yaml", SIDECAR)]);
    let (file, path) = (db.file("/a".into()), "/a".into());
    let (story, fixtures) = (story(&db, file).as_ref(), fixtures(&db, file).as_ref());
    let trace = replay(&db, story.unwrap(), &fixtures.unwrap()[0], path);
    assert!(trace.stop.is_some() && trace.branches.is_empty());
    assert_eq!(trace.scripts.into_values().next().unwrap().statements[0], 2);
}

#[test]
fn the_sidecar_is_enforced() {
    let returning = |value| format!("def main(ctx): return {value}");
    for (value, slots, scripts_run) in [
        ("{'out': 1}", "{}", 0),
        ("{'out': 1}", "{n: text}", 0),
        ("{}", "{n: 1}", 1),
        ("{'out': 1, 'extra': 2}", "{n: 1}", 1),
        ("[]", "{n: 1.5}", 1),
    ] {
        let trace = call(&returning(value), "", slots, "expect_state: broken").unwrap();
        assert_eq!(trace.scripts.len(), scripts_run, "{value} {slots}");
    }
}

#[test]
fn memory_and_time_are_bounded() {
    let shared = "x = []\nfor _ in range(64): x = [x, x]\n";
    bodies(&[
        ("x = 'x' * 2000000000", "not run: one value"),
        ("x = [0]\nx *= 2000000000", "not run: one value"),
        ("x = list(range(2000000000))", "not run: range"),
        ("x = 'x' * 9999\nx = x.replace('x', x)", "not run: one value"),
        ("x = 'x' * 9999\nx = x.join([''] * 9999)", "not run: one value"),
        ("x = 'x'\nfor _ in range(64): x += x", "not run: memory"),
        ("x = 3\nfor _ in range(64): x *= x", "not run: digits"),
        ("x = []\nx.append(x)", "not run: nests"),
        (&format!("{shared}x = str(x)"), "not run: one value"),
        ("for a in range(99999):\n  for x in range(99999): pass", "not run: tick"),
    ]);
}

#[test]
fn no_nesting_overflows_the_stack() {
    for part in ["(", "[", "-", "not ", "1 + ", "a.", "f()(", "lambda a, b: ", "1 if 1 else "] {
        let error = sites(&format!("x = {}1", part.repeat(50_000))).unwrap_err();
        assert!(error.contains("nests"), "{part}: {error}");
    }
    let chain = |links| format!("if 0: x = 0\n{}else: x = 1", "elif 0:\n  x = 0\n".repeat(links));
    assert!(sites(&chain(5_000)).unwrap_err().contains("nests"));
    assert!(sites(&"if a:\n  b = [1, 2]\nelse:\n  pass\n".repeat(5_000)).is_ok());
    bodies(&[(&chain(380), "1"), (&format!("x = 0{}", " + 1".repeat(380)), "380")]);
}
