//! A module stands for a base class of whatever includes it.

use lacuna_syntax::Pattern;
use lacuna_syntax::nodes::{children, last_name, path_names};

use super::role::{At, ClassHead, Function, Role, Sign, Signature};
use super::{Dialect, HeaderPatterns};

pub(super) static DIALECT: Dialect = Dialect {
    role,
    markers: &[&MARKER],
    loose_raise: (&RAISE, Sign::Type),
    headers: Some(HeaderPatterns { declared: &DECLARED, extended: &EXTENDED }),
};

static MARKER: Pattern = Pattern::new(ERROR);
static RAISE: Pattern = Pattern::new(r"\b(?:raise|fail)[ (:]+NotImplementedError\b[^;\n]*");
static DECLARED: Pattern = Pattern::new(r"(?:class|module)\s+(?:\w*::)*([\w\x80-\xff]+)");
static EXTENDED: Pattern = Pattern::new(r"class\s+\S+\s*<.*|(?:include|prepend)[ (].*");

const ERROR: &str = "NotImplementedError";

fn role<'t>(at: &At<'_, 't>) -> Role<'t> {
    // Many nodes are named after their keyword.
    if !at.node.is_named() {
        return Role::Plain;
    }
    match at.node.kind() {
        "comment" => Role::Comment,
        "string_content" | "heredoc_content" => Role::Literal,
        "if" | "unless" | "if_modifier" | "unless_modifier" | "case" | "case_match" | "rescue" => {
            Role::Branch
        }
        "for" | "while" | "until" | "while_modifier" | "until_modifier" | "conditional"
        | "rescue_modifier" => Role::Conditional,
        "binary" => at.conditional_if_short_circuit(),
        "return" => Role::Return,
        kind @ ("method" | "singleton_method") => {
            let is_static = kind == "singleton_method" || at.ancestor_kind(2) == "singleton_class";
            let signature = Some(Signature { is_static, parameters: 0 });
            Role::Function(Function { name: at.name(), signature, ..Function::default() })
        }
        "block" | "do_block" => Role::Block,
        "class" | "module" => Role::Class(ClassHead {
            name: last_name(at.name()),
            bases: at.texts(children(at.field("superclass"))),
            ..ClassHead::default()
        }),
        "alias" => Role::Members(vec![at.name().trim_start_matches(':')]),
        "call" if matches!(at.text_of(at.node, "receiver"), "" | "Kernel") => call(at),
        "pair" => at.map_entry(),
        _ => Role::Plain,
    }
}

fn call<'t>(at: &At<'_, 't>) -> Role<'t> {
    let arguments = || at.texts(children(at.field("arguments"))).into_iter();
    let symbols = || arguments().filter_map(|argument| argument.strip_prefix(':'));
    let is_error = |raised| path_names(raised).rfind(|&name| name != "new") == Some(ERROR);
    match at.text_of(at.node, "method") {
        "raise" | "fail" if arguments().next().is_some_and(is_error) => at.raise(ERROR, Sign::Type),
        "include" | "prepend" => Role::Mixins(arguments().collect()),
        "attr_reader" | "attr_accessor" => Role::Members(symbols().collect()),
        "alias_method" | "define_method" => Role::Members(symbols().take(1).collect()),
        _ => Role::Plain,
    }
}
