//! Large and hostile inputs.

use super::*;

#[test]
fn deep_nesting_is_scanned() {
    let depth = 20_000;
    let text = "function f(){if(a){".repeat(depth) + "throw 'todo'" + &"}}".repeat(depth);
    let report = scan(&[("a.js", text)], false);
    assert_eq!((report.blockers().count(), report.unscanned.len()), (1, 0));
}

#[test]
fn text_that_stalls_the_parser_is_not_scanned() {
    for (path, text) in [
        ("a.js", "/* ".repeat(100_000)),
        ("A.java", "a<".repeat(2000)),
        ("A.java", "a</*;*/".repeat(2000)),
        ("a.ts", "a<a,".repeat(2000)),
        ("a.tsx", "a<'>',".repeat(2000)),
    ] {
        let report = scan(&[(path, format!("// TODO\n{text}"))], false);
        assert_eq!(report.unscanned[0].cause, Cause::TooComplex);
        assert_eq!(report.files_scanned(), 0);
    }
}

#[test]
fn ordinary_files_are_scanned() {
    let compare = "function f(a, n) {\n  if (a < n) return 1\n}\n".repeat(600);
    let comments = "    # total = total + 1\n".repeat(2000);
    let report = check(&format!(
        "=== a.ts
{compare}throw 'todo' <block
=== a.py
def f():
    a()
{comments}    # TODO in a run <advise
{comments}    # lacuna-ignore: a reason
    raise NotImplementedError
text = '''
{comments}    # TODO in a string
#'''; raise NotImplementedError <block
"
    ));
    assert_eq!(report.silenced.len(), 1);
}

#[test]
fn each_of_many_namesakes_finds_its_own_heir() {
    let mut fixture = String::new();
    for index in 0..400 {
        let (method, mark) = if index % 7 == 0 { ("other", " <block") } else { ("run", "") };
        let module = &["base".to_owned(), ".base".to_owned(), format!("s{index}")][index % 3];
        fixture += &format!(
            "=== s{index}/base.py
class Job:
  def run(self): raise NotImplementedError{mark}
=== s{index}/heir.py
from {module} import Job
class Heir(Job):
  def {method}(self): pass
"
        );
    }
    check(&fixture);
}
