//! Evaluates guards and the expressions in templates. What kitsoki rejects is a failure.

mod builtins;
mod eval;
mod operators;
#[cfg(test)]
mod tests;

use lacuna_story::expr::{excerpt, parse};
use lacuna_story::{Map, Value};

pub(crate) use operators::{equal, kind_of, number};

use crate::Result;
use crate::budget::Budget;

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
    scope.budget.spend_bytes(source.len())?;
    eval::value(scope, &parse(source)?).map_err(|stop| stop.within(excerpt(source)))
}

/// Whether a guard is true. An empty one is, and one that gives nil is not.
pub(crate) fn holds(scope: Scope, guard: &str) -> Result<bool> {
    if guard.trim().is_empty() {
        return Ok(true);
    }
    let value = evaluate(scope, guard)?;
    Ok(!value.is_null() && operators::boolean(&value).map_err(|it| it.within(excerpt(guard)))?)
}
