//! The [expr](https://expr-lang.org) language, in which guards and templates are written.
//!
//! What expr itself rejects at run time is a failure. What is missing here stops the replay as
//! not run, and so does a syntax error, which may be syntax that is missing here.

mod builtins;
mod eval;
mod lexer;
mod operators;
mod parser;
mod predicates;
#[cfg(test)]
mod tests;

use lacuna_story::{Map, Value};

pub(crate) use operators::{equal, kind_of, number};

use crate::budget::Budget;
use crate::{Result, Stop};

/// What an expression can read.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) world: &'a Map,
    pub(crate) slots: &'a Map,
    /// A call's data, in a `bind` template.
    pub(crate) result: Option<&'a Value>,
    /// What `.` stands for, in a template's `range`.
    pub(crate) item: Option<&'a Value>,
    pub(crate) budget: &'a Budget,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(world: &'a Map, slots: &'a Map, budget: &'a Budget) -> Self {
        Self { world, slots, result: None, item: None, budget }
    }
}

pub(crate) fn evaluate(scope: Scope, source: &str) -> Result<Value> {
    let evaluate = || {
        scope.budget.spend_bytes(source.len())?;
        eval::Evaluator::new(scope).value(&parser::parse(source)?)
    };
    evaluate().map_err(|stop| stop.within(excerpt(source)))
}

/// Whether a guard is true. An empty one is.
pub(crate) fn holds(scope: Scope, guard: &str) -> Result<bool> {
    if guard.trim().is_empty() {
        return Ok(true);
    }
    operators::boolean(&evaluate(scope, guard)?).map_err(|stop| stop.within(excerpt(guard)))
}

/// The start of some source, on one line and quoted.
pub(crate) fn excerpt(source: &str) -> String {
    const MAX_CHARS: usize = 60;
    let line = source.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}

fn unreadable(what: impl std::fmt::Display) -> Stop {
    Stop::not_run(format!("cannot read the expression: {what}"))
}
