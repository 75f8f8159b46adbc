//! The builtins whose second argument is evaluated for each item, as `#`.

use lacuna_story::{Map, Value};

use super::builtins::sorted_by_key;
use super::eval::Evaluator;
use super::operators::{arithmetic, boolean, key, mismatch};
use super::parser::Expr;
use crate::{Result, Stop};

pub(super) fn takes_one(name: &str) -> bool {
    matches!(name, "all" | "any" | "none" | "one" | "count" | "filter" | "map" | "sum" | "reduce")
        || matches!(
            name,
            "find" | "findIndex" | "findLast" | "findLastIndex" | "groupBy" | "sortBy"
        )
}

pub(super) fn call<'a>(
    evaluator: &mut Evaluator<'a>,
    name: &str,
    arguments: &[Expr<'a>],
) -> Result<Value> {
    let (list, predicate, extra) = match (name, arguments) {
        ("count" | "sum", [list]) => (list, &Expr::Name("#"), None),
        (_, [list, predicate]) => (list, predicate, None),
        ("reduce" | "sortBy", [list, predicate, extra]) => {
            (list, predicate, Some(evaluator.value(extra)?))
        }
        _ => return Err(Stop::failed(format!("wrong number of arguments to {name}"))),
    };
    let list = evaluator.value(list)?;
    let items = list.as_list().ok_or_else(|| mismatch(name, &[&list]))?;
    let locals = |at: usize| [("#", items[at].clone()), ("#index", Value::Int(at as i64))];

    if name == "reduce" {
        let start = usize::from(extra.is_none());
        let first = extra.or_else(|| items.first().cloned());
        let first = first.ok_or_else(|| Stop::failed("cannot reduce an empty array"))?;
        return (start..items.len()).try_fold(first, |so_far, at| {
            evaluator.with(locals(at).into_iter().chain([("#acc", so_far)]), predicate)
        });
    }

    let mut apply = |at: usize| evaluator.with(locals(at), predicate);
    // Stops at the first answer, since a later item may be one that the predicate fails on.
    let mut search = |wanted: bool, backwards: bool| {
        for step in 0..items.len() {
            let at = if backwards { items.len() - 1 - step } else { step };
            if boolean(&apply(at)?)? == wanted {
                return Ok(Some(at));
            }
        }
        Ok(None)
    };
    let backwards = name.starts_with("findLast");
    Ok(match name {
        "all" => Value::Bool(search(false, false)?.is_none()),
        "any" => Value::Bool(search(true, false)?.is_some()),
        "none" => Value::Bool(search(true, false)?.is_none()),
        "find" | "findLast" => search(true, backwards)?.map_or(Value::Null, |at| items[at].clone()),
        "findIndex" | "findLastIndex" => match search(true, backwards)? {
            Some(at) => Value::Int(at as i64),
            // expr's documentation says -1, and its code gives nil.
            None => return Err(Stop::unsupported(format_args!("{name} with no match"))),
        },
        _ => {
            let results = (0..items.len()).map(apply).collect::<Result<_>>()?;
            gather(name, items, results, extra.as_ref())?
        }
    })
}

/// For the builtins that need the predicate's result for every item.
fn gather(
    name: &str,
    items: &[Value],
    results: Vec<Value>,
    order: Option<&Value>,
) -> Result<Value> {
    match name {
        "map" => Ok(results.into_iter().collect()),
        "sum" => results.iter().try_fold(Value::Int(0), |sum, next| arithmetic("+", &sum, next)),
        "sortBy" => sorted_by_key(items, &results, order),
        "groupBy" => {
            let mut groups = std::collections::BTreeMap::<&str, Vec<Value>>::new();
            for (item, group) in items.iter().zip(&results) {
                groups.entry(key(group)?).or_default().push(item.clone());
            }
            let entry = |(name, items): (&str, Vec<_>)| (name.to_owned(), Value::from_iter(items));
            Ok(groups.into_iter().map(entry).collect::<Map>().into())
        }
        _ => {
            let verdicts = results.iter().map(boolean).collect::<Result<Vec<_>>>()?;
            let kept = items.iter().zip(verdicts).filter(|(_, kept)| *kept);
            Ok(match name {
                "count" => Value::Int(kept.count() as i64),
                "one" => Value::Bool(kept.count() == 1),
                _ => kept.map(|(item, _)| item.clone()).collect(),
            })
        }
    }
}
