use lacuna_syntax::Pattern;
use lacuna_syntax::nodes::{children, last_name};

use super::Dialect;
use super::role::{At, Function, Role, Sign, is_nothing};
use crate::wording::STUB_PHRASE_IN_SOURCE;

pub(super) static DIALECT: Dialect = Dialect {
    role,
    markers: &[&STUB_PHRASE_IN_SOURCE, &REGISTRATION],
    loose_raise: (&PANIC, Sign::Phrase),
    headers: None,
};

static REGISTRATION: Pattern = Pattern::new(r"Handle(Func)?\s*\(");
static PANIC: Pattern = Pattern::new(r"\bpanic\([^;\n]*");
/// `net/http` lets a method come first.
static ROUTE: Pattern = Pattern::new(r"^([A-Z]+[ \t]+)?/");

fn role<'t>(at: &At<'_, 't>) -> Role<'t> {
    match at.node.kind() {
        "comment" => Role::Comment,
        "interpreted_string_literal_content" | "raw_string_literal_content" => Role::Literal,
        "if_statement"
        | "expression_switch_statement"
        | "type_switch_statement"
        | "select_statement" => Role::Branch,
        "for_statement" => Role::Conditional,
        "return_statement" => Role::Return,
        "function_declaration" | "method_declaration" | "func_literal" => {
            let receiver = children(at.field("receiver"))
                .pop()
                .map(|receiver| last_name(at.text_of(receiver, "type").trim_start_matches('*')));
            Role::Function(Function { name: at.name(), receiver, ..Function::default() })
        }
        "call_expression" => call(at).unwrap_or(Role::Plain),
        "keyed_element" => at.map_entry(),
        _ => Role::Plain,
    }
}

fn call<'t>(at: &At<'_, 't>) -> Option<Role<'t>> {
    let callee = at.field("function")?;
    if at.text(callee) == "panic" {
        return Some(at.raise("panic", Sign::Phrase));
    }
    let name = at.text(callee.child_by_field_name("field").unwrap_or(callee));
    let arguments = at.field("arguments").filter(|_| matches!(name, "Handle" | "HandleFunc"));
    let [path, handler] = children(arguments)[..] else { return None };
    at.string(path).filter(|path| is_nothing(handler) && ROUTE.is_in(path)).map(Role::UnboundRoute)
}
