//! The builtins that take plain values. Those that read the clock are left out.

use std::cmp::Ordering;

use lacuna_story::Value::{self, Bool, Float, Int, List, Null};

use super::operators::{self, compare, equal, has_part, kind_of, mismatch, number};
use crate::budget::Budget;
use crate::{Result, Stop, json, unknown};

pub(super) fn call(budget: &Budget, name: &str, arguments: &[Value]) -> Result<Value> {
    // These hold up when part of the text is unknown.
    match (name, arguments) {
        ("string", [value]) => return Ok(value.to_string().into()),
        ("hasPrefix", [Value::String(text), Value::String(part)]) => {
            return has_part("startsWith", text, part).map(Bool);
        }
        ("hasSuffix", [Value::String(text), Value::String(part)]) => {
            return has_part("endsWith", text, part).map(Bool);
        }
        ("lower" | "upper", [_]) | ("len", [List(_) | Value::Map(_)]) => {}
        _ => arguments.iter().try_for_each(unknown::refuse)?,
    }
    let value = match arguments {
        [value] if name == "type" => Some(kind_of(value).into()),
        [value] if name == "toJSON" => Some(json::indent(&json::encode(value)?, "", "  ").into()),
        _ if matches!(name, "min" | "max") => extreme(name, arguments)?,
        [Value::String(text), rest @ ..] => of_text(budget, name, text, rest)?,
        [List(items), rest @ ..] => of_list(budget, name, items, rest)?,
        [Value::Map(entries), rest @ ..] => match (name, rest) {
            ("len", []) => Some(Int(entries.len() as i64)),
            ("get", [key]) => Some(operators::field(entries, operators::key(key)?)?),
            // Go lists a map in random order, so only a map this small has one answer.
            ("keys", []) if entries.len() < 2 => {
                Some(entries.keys().map(|key| Value::from(key.as_str())).collect())
            }
            ("values", []) if entries.len() < 2 => Some(entries.values().cloned().collect()),
            _ => None,
        },
        [Null, _] if name == "get" => Some(Null),
        [Null | Bool(_)]
            if matches!(name, "int" | "float" | "len" | "trim" | "lower" | "upper") =>
        {
            return Err(mismatch(name, &[&arguments[0]]));
        }
        [value] => of_number(name, value),
        _ => None,
    };
    value.ok_or_else(|| {
        let kinds: Vec<_> = arguments.iter().map(kind_of).collect();
        Stop::unsupported(format_args!("`{name}({})`", kinds.join(", ")))
    })
}

fn of_number(name: &str, value: &Value) -> Option<Value> {
    let float = number(value)?;
    Some(match (name, value) {
        ("int", Int(_)) => value.clone(),
        ("int", _) if float.abs() < i64::MAX as f64 => Int(float as i64),
        ("float", _) => Float(float),
        ("abs", Int(int)) => Int(int.wrapping_abs()),
        ("abs", _) => Float(float.abs()),
        ("ceil", _) => Float(float.ceil()),
        ("floor", _) => Float(float.floor()),
        ("round", _) => Float(float.round()),
        _ => return None,
    })
}

fn of_text(budget: &Budget, name: &str, text: &str, rest: &[Value]) -> Result<Option<Value>> {
    use Value::String as Text;
    let position = |found: Option<usize>| Int(found.map_or(-1, |at| at as i64));
    let not_a_number = || Stop::failed(format!("cannot apply {name} to text that is no number"));
    Ok(Some(match (name, rest) {
        ("len", []) => Int(text.chars().count() as i64),
        ("int", []) => Int(text.parse().map_err(|_| not_a_number())?),
        ("float", []) => Float(text.parse().map_err(|_| not_a_number())?),
        ("fromJSON", []) => json::decode(text).map_err(Stop::failed)?,
        ("lower", []) => recased(text, char::to_lowercase),
        ("upper", []) => recased(text, char::to_uppercase),
        ("trim", []) => text.trim().into(),
        ("trim", [Text(cut)]) => text.trim_matches(|char| cut.contains(char)).into(),
        ("trimPrefix", [Text(cut)]) => text.strip_prefix(&**cut).unwrap_or(text).into(),
        ("trimSuffix", [Text(cut)]) => text.strip_suffix(&**cut).unwrap_or(text).into(),
        ("indexOf", [Text(part)]) => position(text.find(&**part)),
        ("lastIndexOf", [Text(part)]) => position(text.rfind(&**part)),
        ("split", [Text(gap)]) if gap.is_empty() => {
            budget.spend(text.len())?;
            text.chars().map(|char| Value::from(char.to_string())).collect()
        }
        ("split" | "splitAfter", [Text(gap), limit @ ..]) if !gap.is_empty() => {
            let limit = match limit {
                [] => usize::MAX,
                [Int(limit)] => usize::try_from(*limit).unwrap_or(usize::MAX),
                _ => return Ok(None),
            };
            budget.spend(text.matches(&**gap).count())?;
            let parts: Vec<_> = text.splitn(limit, &**gap).collect();
            let kept = |at| if name == "splitAfter" && at + 1 < parts.len() { &**gap } else { "" };
            parts.iter().enumerate().map(|(at, part)| [part, kept(at)].concat().into()).collect()
        }
        ("replace", [Text(old), Text(new)]) => {
            budget.spend_bytes(text.matches(&**old).count().saturating_mul(new.len()))?;
            text.replace(&**old, new).into()
        }
        ("repeat", [Int(times @ 0..)]) => {
            budget.spend_bytes(text.len().saturating_mul(*times as usize))?;
            text.repeat(*times as usize).into()
        }
        _ => return Ok(None),
    }))
}

/// Go maps one character to one, so `ß` has no upper case.
fn recased<I: ExactSizeIterator<Item = char>>(text: &str, recase: fn(char) -> I) -> Value {
    let one = |char| Some(recase(char)).filter(|new| new.len() == 1)?.next();
    text.chars().map(|char| one(char).unwrap_or(char)).collect::<String>().into()
}

fn of_list(budget: &Budget, name: &str, items: &[Value], rest: &[Value]) -> Result<Option<Value>> {
    Ok(Some(match (name, rest) {
        ("len", []) => Int(items.len() as i64),
        ("first", []) => items.first().cloned().unwrap_or_default(),
        ("last", []) => items.last().cloned().unwrap_or_default(),
        ("get", [Int(at)]) => {
            let at = usize::try_from(if *at < 0 { at + items.len() as i64 } else { *at });
            at.ok().and_then(|at| items.get(at)).cloned().unwrap_or_default()
        }
        ("take", [Int(count @ 0..)]) => items.iter().take(*count as usize).cloned().collect(),
        ("reverse", []) => items.iter().rev().cloned().collect(),
        ("sort", [] | [_]) => sorted_by_key(items, items, rest.first())?,
        ("flatten", []) => flattened(items).into_iter().collect(),
        ("concat", _) => {
            let lists =
                rest.iter().map(|list| list.as_list().ok_or_else(|| mismatch(name, &[list])));
            let lists = lists.collect::<Result<Vec<_>>>()?;
            items.iter().chain(lists.into_iter().flatten()).cloned().collect()
        }
        ("join", [] | [Value::String(_)]) => {
            let gap = rest.first().and_then(Value::as_str).unwrap_or_default();
            budget.spend_bytes(gap.len().saturating_mul(items.len()))?;
            let parts =
                items.iter().map(|item| item.as_str().ok_or_else(|| mismatch(name, &[item])));
            parts.collect::<Result<Vec<_>>>()?.join(gap).into()
        }
        ("uniq", []) => {
            let mut unique = Vec::new();
            for item in items {
                budget.spend(unique.len())?;
                if !unique.iter().any(|seen| equal(seen, item) == Ok(true)) {
                    unique.push(item.clone());
                }
            }
            unique.into_iter().collect()
        }
        ("mean" | "median", []) if !items.is_empty() => {
            let numbers = items.iter().map(number).collect::<Option<Vec<_>>>();
            let Some(mut numbers) = numbers else { return Ok(None) };
            if name == "median" {
                numbers.sort_by(f64::total_cmp);
                numbers = vec![numbers[(numbers.len() - 1) / 2], numbers[numbers.len() / 2]];
            }
            Float(numbers.iter().sum::<f64>() / numbers.len() as f64)
        }
        _ => return Ok(None),
    }))
}

fn flattened(items: &[Value]) -> Vec<Value> {
    let parts = |item: &Value| item.as_list().map_or_else(|| vec![item.clone()], flattened);
    items.iter().flat_map(parts).collect()
}

fn extreme(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let better = if name == "min" { Ordering::Less } else { Ordering::Greater };
    let mut best: Option<Value> = None;
    for item in flattened(arguments) {
        number(&item).ok_or_else(|| mismatch(name, &[&item]))?;
        if best.as_ref().is_none_or(|best| compare(&item, best) == Ok(Some(better))) {
            best = Some(item);
        }
    }
    Ok(best)
}

pub(super) fn sorted_by_key(
    items: &[Value],
    keys: &[Value],
    order: Option<&Value>,
) -> Result<Value> {
    let descending = match order.map(Value::as_str) {
        None | Some(Some("asc")) => false,
        Some(Some("desc")) => true,
        _ => return Err(Stop::failed("the order is neither asc nor desc")),
    };
    for key in keys {
        compare(key, &keys[0])?.ok_or_else(|| Stop::unsupported("sorting NaN"))?;
    }
    // As floats, mixed numbers have a total order, without which sorting may panic.
    let mut pairs: Vec<_> = keys.iter().map(|key| (number(key), key.as_str())).zip(items).collect();
    pairs.sort_by(|(left, _), (right, _)| {
        let order = left.partial_cmp(right).unwrap_or(Ordering::Equal);
        if descending { order.reverse() } else { order }
    });
    Ok(pairs.into_iter().map(|(_, item)| item.clone()).collect())
}
