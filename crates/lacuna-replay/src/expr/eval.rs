//! Walks a tree to its value.

use lacuna_story::{Map, Value};

use super::operators::{self, boolean};
use super::parser::{Expr, Operator, Step};
use super::{Scope, builtins, predicates};
use crate::{Result, Stop, unknown};

pub(super) struct Evaluator<'a> {
    pub(super) scope: Scope<'a>,
    /// From `let`, and a predicate's `#`, `#index` and `#acc`. The innermost is last.
    locals: Vec<(&'a str, Value)>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(scope: Scope<'a>) -> Self {
        Self { scope, locals: scope.item.map(|item| ("#", item.clone())).into_iter().collect() }
    }

    pub(super) fn value(&mut self, tree: &Expr<'a>) -> Result<Value> {
        self.scope.budget.spend(1)?;
        match tree {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Name(name) => self.name(name),
            Expr::List(items) => self.list(items),
            Expr::Map(entries) => self.map(entries),
            Expr::Path(base, steps) => self.path(base, steps),
            Expr::Unary(operator, operand) => operators::unary(operator, &self.value(operand)?),
            Expr::Binary(first, rest) => self.binary(first, rest),
            Expr::Conditional(parts) => match (boolean(&self.value(&parts.0)?)?, &parts.1) {
                (true, Some(then)) => self.value(then),
                (true, None) => Ok(Value::Bool(true)),
                (false, _) => self.value(&parts.2),
            },
            Expr::Call(name, arguments) => self.call(name, arguments),
            Expr::Let(name, parts) => {
                let value = self.value(&parts.0)?;
                self.with([(*name, value)], &parts.1)
            }
        }
    }

    pub(super) fn with(
        &mut self,
        locals: impl IntoIterator<Item = (&'a str, Value)>,
        tree: &Expr<'a>,
    ) -> Result<Value> {
        let outer = self.locals.len();
        self.locals.extend(locals);
        let value = self.value(tree);
        self.locals.truncate(outer);
        value
    }

    fn name(&self, name: &str) -> Result<Value> {
        if let Some((_, value)) = self.locals.iter().rfind(|(local, _)| *local == name) {
            return Ok(value.clone());
        }
        match (self.variables(name), name, self.scope.result) {
            (Some(variables), ..) => self.paid(variables.clone().into()),
            (_, "result", Some(result)) => Ok(result.clone()),
            (_, "run", _) => {
                let fields = [("id".into(), unknown::TEXT.into()), ("turn".into(), unknown::any())];
                Ok(Map::from(fields).into())
            }
            _ => Err(Stop::unsupported(format_args!("the name `{name}`"))),
        }
    }

    fn variables(&self, name: &str) -> Option<&'a Map> {
        match name {
            _ if self.locals.iter().any(|(local, _)| *local == name) => None,
            "world" => Some(self.scope.world),
            "slots" => Some(self.scope.slots),
            _ => None,
        }
    }

    fn list(&mut self, items: &[Expr<'a>]) -> Result<Value> {
        let list = items.iter().map(|item| self.value(item)).collect::<Result<_>>()?;
        self.paid(list)
    }

    fn map(&mut self, entries: &[(Expr<'a>, Expr<'a>)]) -> Result<Value> {
        let mut map = Map::new();
        for (key, value) in entries {
            map.insert(operators::key(&self.value(key)?)?.to_owned(), self.value(value)?);
        }
        self.paid(map.into())
    }

    fn path(&mut self, base: &Expr<'a>, steps: &[Step<'a>]) -> Result<Value> {
        // `world.key` is by far the commonest path, and needs no copy of the world.
        let (mut value, steps) = if let (Expr::Name(name), [Step::Field(key), rest @ ..]) =
            (base, steps)
            && let Some(variables) = self.variables(name)
        {
            (operators::field(variables, key)?, rest)
        } else {
            (self.value(base)?, steps)
        };
        for step in steps {
            value = match step {
                Step::StopAtNil if value.is_null() => break,
                Step::StopAtNil => continue,
                Step::Field(name) => operators::index(&value, &(*name).into())?,
                Step::Index(index) => operators::index(&value, &self.value(index)?)?,
                Step::Slice(from, to) => {
                    let from = from.as_ref().map(|from| self.value(from)).transpose()?;
                    let to = to.as_ref().map(|to| self.value(to)).transpose()?;
                    self.scope.budget.spend_on(&value)?;
                    operators::slice(&value, from.as_ref(), to.as_ref())?
                }
            };
        }
        Ok(value)
    }

    fn binary(&mut self, first: &Expr<'a>, rest: &[(Operator<'a>, Expr<'a>)]) -> Result<Value> {
        let mut value = self.value(first)?;
        let mut last_operand = Value::Null;
        for (operator, right) in rest {
            value = match operator.name {
                "&&" | "and" if !boolean(&value)? => continue,
                "||" | "or" if boolean(&value)? => continue,
                "??" if !value.is_null() => continue,
                "&&" | "and" | "||" | "or" | "??" => self.value(right)?,
                _ if operator.chained && !boolean(&value)? => continue,
                name => {
                    let left = if operator.chained { last_operand } else { value };
                    last_operand = self.value(right)?;
                    let value = operators::binary(self.scope.budget, name, &left, &last_operand)?;
                    if operator.negated { Value::Bool(!boolean(&value)?) } else { value }
                }
            };
        }
        Ok(value)
    }

    fn call(&mut self, name: &str, arguments: &[Expr<'a>]) -> Result<Value> {
        let value = if predicates::takes_one(name) {
            predicates::call(self, name, arguments)?
        } else {
            let arguments = self.list(arguments)?;
            builtins::call(self.scope.budget, name, arguments.as_list().unwrap_or_default())?
        };
        self.paid(value)
    }

    fn paid(&self, value: Value) -> Result<Value> {
        self.scope.budget.spend_on(&value).map(|()| value)
    }
}
