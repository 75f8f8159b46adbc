//! Rust's `#[test]`, and the attributes of other crates that stand for it.

use lacuna_syntax::nodes::{children, last_name};
use tree_sitter::Node;

use super::{MAX_DEPTH, Source};

const PLAIN: [&str; 3] = ["test", "wasm_bindgen_test", "quickcheck"];
/// These make a module of the function, with a test for each case.
const PARAMETERISED: [&str; 4] = ["rstest", "test_case", "test_matrix", "parameterized"];
const CFG: &str = "a `cfg` leaves it out of the build";

pub(super) fn read<'t>(source: &mut Source<'t>, root: Node<'t>) {
    items(source, root, 0, false, 0);
}

fn items<'t>(
    source: &mut Source<'t>,
    list: Node<'t>,
    scope: usize,
    is_in_function: bool,
    depth: usize,
) {
    let mut attributes = Vec::new();
    for item in children(list).into_iter().filter(|_| depth < MAX_DEPTH) {
        let (name, body) = (item.child_by_field_name("name"), item.child_by_field_name("body"));
        let attribute = || source.of(item.named_child(0));
        let has =
            |names: &[&str]| attributes.iter().any(|it: &&str| names.contains(&last_name(it)));
        let cfg = attributes.iter().any(|it| is_cfg(it)).then_some(CFG);
        match (item.kind(), name) {
            ("attribute_item", _) => {
                attributes.push(attribute());
                continue;
            }
            ("inner_attribute_item", _) if is_cfg(attribute()) => {
                source.outline.scopes[scope].obstacle = Some(CFG);
            }
            ("function_item", Some(name)) => {
                let is_conditional = attributes.iter().any(|it| is_test_if(it));
                if has(&PLAIN) || has(&PARAMETERISED) || is_conditional {
                    let test = source.add_test(name, scope);
                    test.is_parameterised = has(&PARAMETERISED) || !has(&["test"]);
                    test.obstacle = match () {
                        () if is_in_function => Some("it is inside a function"),
                        () if has(&["ignore"]) => {
                            Some("it has #[ignore], which nextest leaves out of its report")
                        }
                        () => cfg.or(is_conditional.then_some(CFG)),
                    };
                }
                let inner = body.filter(|body| source.of(*body).contains("test]"));
                inner.into_iter().for_each(|body| items(source, body, scope, true, depth + 1));
            }
            ("macro_invocation" | "expression_statement", _)
                if source.of(item).contains("#[test]") =>
            {
                in_macro(source, item, scope, depth);
            }
            ("mod_item", Some(name)) => match body {
                Some(body) => {
                    let inner = source.add_scope(name, scope);
                    source.outline.scopes[inner].obstacle = cfg;
                    items(source, body, inner, is_in_function, depth + 1);
                }
                None => {
                    let moved = attributes.iter().filter(|it| it.contains("path"));
                    let moved = moved.filter_map(|it| it.rsplit('"').nth(1)?.rsplit('/').next());
                    source.outline.moved_files.extend(moved.map(str::to_owned));
                }
            },
            _ => {}
        }
        attributes.clear();
    }
}

/// As in `proptest! { #[test] fn a() {} }`. What a macro makes of it only a report can show.
fn in_macro<'t>(source: &mut Source<'t>, tokens: Node<'t>, scope: usize, depth: usize) {
    let (mut is_test, mut before) = (false, "");
    for token in tokens.children(&mut tokens.walk()).collect::<Vec<_>>() {
        match (before, source.of(token)) {
            ("#", "[test]") => is_test = true,
            ("fn", _) if std::mem::take(&mut is_test) => {
                source.add_test(token, scope).is_doubtful = true
            }
            (_, text) if depth < MAX_DEPTH && text.contains("#[test]") => {
                in_macro(source, token, scope, depth + 1)
            }
            _ => {}
        }
        before = source.of(token);
    }
}

fn is_cfg(attribute: &str) -> bool {
    last_name(attribute) == "cfg" && attribute != "cfg(test)"
}

/// As in `cfg_attr(unix, test)`.
fn is_test_if(attribute: &str) -> bool {
    let last = attribute.strip_prefix("cfg_attr").and_then(|it| it.rsplit_once(','));
    last.is_some_and(|(_, last)| last_name(last.trim()) == "test" && last.matches(')').count() == 1)
}
