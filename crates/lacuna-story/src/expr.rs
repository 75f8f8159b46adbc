//! The syntax of guards and templates: the part of [expr](https://expr-lang.org) that kitsoki allows.

mod lexer;
mod parser;
mod template;

pub use self::parser::{Expr, Operator, Step};
pub use self::template::{Dialect, Part};

type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub message: String,
    /// kitsoki would read it, so the lack is lacuna's.
    pub is_ours: bool,
}

impl Fault {
    fn invalid(message: impl ToString) -> Self {
        Self { message: message.to_string(), is_ours: false }
    }

    fn unsupported(message: impl ToString) -> Self {
        Self { message: message.to_string(), is_ours: true }
    }

    fn within(self, source: &str) -> Self {
        Self { message: format!("{}: {}", excerpt(source), self.message), ..self }
    }
}

pub fn parse(source: &str) -> Result<Expr<'_>> {
    parser::parse(source).map_err(|fault| fault.within(source))
}

/// The expressions in its parts are not parsed yet.
pub fn parse_template(source: &str, dialect: Dialect) -> Result<Vec<Part<'_>>> {
    template::parse(source, dialect).map_err(|fault| fault.within(source))
}

/// The start of some source, on one line and quoted.
pub fn excerpt(source: &str) -> String {
    const MAX_CHARS: usize = 60;
    let line = source.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}

fn unreadable(what: impl std::fmt::Display) -> Fault {
    Fault::invalid(format!("cannot read the expression: {what}"))
}
