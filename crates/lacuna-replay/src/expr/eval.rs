//! Walks a tree to its value.

use lacuna_story::expr::{Expr, Operator, Step};
use lacuna_story::{Map, Value, map};

use super::operators::{self, boolean};
use super::{Scope, builtins};
use crate::{Result, Stop};

pub(super) fn value(scope: Scope, tree: &Expr) -> Result<Value> {
    scope.budget.spend(1)?;
    let all = |items: &[Expr]| items.iter().map(|it| value(scope, it)).collect::<Result<Value>>();
    let paid = |value: Value| scope.budget.spend_on(&value).map(|()| value);
    match tree {
        Expr::Literal(value) => Ok(value.clone()),
        Expr::Name(name) => paid(named(scope, name)?),
        Expr::List(items) => paid(all(items)?),
        Expr::Path(base, steps) => path(scope, base, steps),
        Expr::Unary(operator, operand) => operators::unary(operator, &value(scope, operand)?),
        Expr::Binary(first, rest) => binary(scope, first, rest),
        Expr::Conditional(parts) => match (boolean(&value(scope, &parts.0)?)?, &parts.1) {
            (true, Some(then)) => value(scope, then),
            (true, None) => Ok(Value::Bool(true)),
            (false, _) => value(scope, &parts.2),
        },
        Expr::Call(name, arguments) => {
            let arguments = paid(all(arguments)?)?;
            paid(builtins::call(scope.budget, name, arguments.as_list().unwrap_or_default())?)
        }
    }
}

fn named(scope: Scope, name: &str) -> Result<Value> {
    Ok(match name {
        "world" => scope.world.clone().into(),
        "slots" => scope.slots.clone().into(),
        "item" => scope.item.cloned().unwrap_or_default(),
        "result" => scope.result.cloned().unwrap_or_else(|| Map::new().into()),
        "event" | "args" | "menu" => Map::new().into(),
        "run" => map([("id", "".into()), ("turn", Value::Int(0))]).into(),
        _ => return Err(Stop::failed(format!("there is no name `{name}`"))),
    })
}

fn path(scope: Scope, base: &Expr, steps: &[Step]) -> Result<Value> {
    // These are by far the commonest paths, and need no copy or walk of the whole.
    let (mut found, steps) = match (base, steps, scope.result) {
        (Expr::Name("world"), [Step::Field(key), rest @ ..], _) => {
            (operators::field(scope.world, key)?, rest)
        }
        (Expr::Name("slots"), [Step::Field(key), rest @ ..], _) => {
            (operators::field(scope.slots, key)?, rest)
        }
        (Expr::Name("result"), _, Some(result)) => (result.clone(), steps),
        _ => (value(scope, base)?, steps),
    };
    for step in steps {
        found = match step {
            Step::StopAtNil if found.is_null() => break,
            Step::StopAtNil => continue,
            Step::Field(name) => operators::index(&found, &(*name).into())?,
            Step::Index(index) => operators::index(&found, &value(scope, index)?)?,
            Step::Slice(from, to) => {
                let from = from.as_ref().map(|from| value(scope, from)).transpose()?;
                let to = to.as_ref().map(|to| value(scope, to)).transpose()?;
                scope.budget.spend_on(&found)?;
                operators::slice(&found, from.as_ref(), to.as_ref())?
            }
        };
    }
    Ok(found)
}

fn binary(scope: Scope, first: &Expr, rest: &[(Operator, Expr)]) -> Result<Value> {
    let mut found = value(scope, first)?;
    let mut last_operand = Value::Null;
    for (operator, right) in rest {
        found = match operator.name {
            "&&" | "and" if !boolean(&found)? => continue,
            "||" | "or" if boolean(&found)? => continue,
            "??" if !found.is_null() => continue,
            "&&" | "and" | "||" | "or" | "??" => value(scope, right)?,
            _ if operator.chained && !boolean(&found)? => continue,
            name => {
                let left = if operator.chained { last_operand } else { found };
                last_operand = value(scope, right)?;
                let found = operators::binary(scope.budget, name, &left, &last_operand)?;
                if operator.negated { Value::Bool(!boolean(&found)?) } else { found }
            }
        };
    }
    Ok(found)
}
