//! Operators and lookups, with Go's numbers: integers wrap, and `/` always gives a float.

use std::cmp::Ordering;

use lacuna_story::{Map, Value};

use crate::budget::Budget;
use crate::{Result, Stop, pattern, unknown};

/// What compiling a regular expression is taken to cost.
const PATTERN_UNITS: usize = 2_000;

pub(super) fn unary(operator: &str, operand: &Value) -> Result<Value> {
    match (operator, operand) {
        ("!" | "not", _) => Ok(Value::Bool(!boolean(operand)?)),
        ("-", Value::Int(int)) => Ok(Value::Int(int.wrapping_neg())),
        ("-", Value::Float(float)) => Ok(Value::Float(-float)),
        ("+", Value::Int(_) | Value::Float(_)) => Ok(operand.clone()),
        _ => Err(mismatch(operator, &[operand])),
    }
}

pub(super) fn binary(
    budget: &Budget,
    operator: &str,
    left: &Value,
    right: &Value,
) -> Result<Value> {
    budget.spend_on(left)?;
    budget.spend_on(right)?;
    let ordered = |wanted: fn(Ordering) -> bool| Ok(compare(left, right)?.is_some_and(wanted));
    let truth = match (operator, left, right) {
        ("==", ..) => equal(left, right),
        ("!=", ..) => equal(left, right).map(|equal| !equal),
        ("<", ..) => ordered(Ordering::is_lt),
        (">", ..) => ordered(Ordering::is_gt),
        ("<=", ..) => ordered(Ordering::is_le),
        (">=", ..) => ordered(Ordering::is_ge),
        ("in", _, Value::Null) => Ok(false),
        ("in", _, Value::Map(entries)) => Ok(entries.contains_key(key(left)?)),
        ("in", _, Value::List(items)) => {
            items.iter().try_fold(false, |found, item| Ok(found || equal(item, left)?))
        }
        ("contains" | "startsWith" | "endsWith" | "matches", Value::Null, _) => Ok(false),
        ("contains" | "startsWith" | "endsWith", Value::String(text), Value::String(part)) => {
            has_part(operator, text, part)
        }
        ("matches", Value::String(_), Value::String(_)) => {
            budget.spend(PATTERN_UNITS)?;
            Ok(pattern::compile(key(right)?)?.is_match(key(left)?))
        }
        ("+", Value::String(left), Value::String(right)) => {
            return Ok(format!("{left}{right}").into());
        }
        ("..", &Value::Int(first), &Value::Int(last)) => {
            budget.spend(last.saturating_sub(first).max(0).try_into().unwrap_or(usize::MAX))?;
            return Ok((first..=last).map(Value::Int).collect());
        }
        _ => return arithmetic(operator, left, right),
    };
    truth.map(Value::Bool)
}

fn arithmetic(operator: &str, left: &Value, right: &Value) -> Result<Value> {
    if let (&Value::Int(left), &Value::Int(right)) = (left, right) {
        match operator {
            "+" => return Ok(Value::Int(left.wrapping_add(right))),
            "-" => return Ok(Value::Int(left.wrapping_sub(right))),
            "*" => return Ok(Value::Int(left.wrapping_mul(right))),
            "%" if right == 0 => return Err(Stop::failed("division by zero")),
            "%" => return Ok(Value::Int(left.wrapping_rem(right))),
            _ => {}
        }
    }
    Ok(Value::Float(match (operator, number(left), number(right)) {
        ("+", Some(left), Some(right)) => left + right,
        ("-", Some(left), Some(right)) => left - right,
        ("*", Some(left), Some(right)) => left * right,
        ("/", Some(left), Some(right)) => left / right,
        ("**" | "^", Some(left), Some(right)) => left.powf(right),
        _ => return Err(mismatch(operator, &[left, right])),
    }))
}

pub(super) fn has_part(operator: &str, text: &str, part: &str) -> Result<bool> {
    let found = match operator {
        "startsWith" => text.starts_with(part),
        "endsWith" => text.ends_with(part),
        _ => text.contains(part),
    };
    let in_doubt = unknown::is_in_text(part) || !found && unknown::is_in_text(text);
    if in_doubt { Err(unknown::stop()) } else { Ok(found) }
}

/// Deep, and an integer equals the float of the same size.
pub(crate) fn equal(left: &Value, right: &Value) -> Result<bool> {
    match (left, right) {
        _ if unknown::is_any(left) || unknown::is_any(right) => Err(unknown::stop()),
        (Value::String(left), Value::String(right)) => unknown::texts_equal(left, right),
        (Value::Int(_), Value::Float(_)) | (Value::Float(_), Value::Int(_)) => {
            Ok(number(left) == number(right))
        }
        (Value::List(left), Value::List(right)) => {
            Ok(left.len() == right.len() && all_equal(left.iter().zip(right.iter()))?)
        }
        (Value::Map(left), Value::Map(right)) => {
            Ok(left.keys().eq(right.keys()) && all_equal(left.values().zip(right.values()))?)
        }
        _ => Ok(left == right),
    }
}

/// One pair that differs decides it, whatever is unknown in the others.
fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Result<bool> {
    let mut verdict = Ok(true);
    for (left, right) in pairs {
        match equal(left, right) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            unknown => verdict = unknown,
        }
    }
    verdict
}

/// `None` for NaN.
pub(super) fn compare(left: &Value, right: &Value) -> Result<Option<Ordering>> {
    match (left, right, number(left), number(right)) {
        (Value::Int(left), Value::Int(right), ..) => Ok(Some(left.cmp(right))),
        (Value::String(_), Value::String(_), ..) => Ok(Some(key(left)?.cmp(key(right)?))),
        (.., Some(left), Some(right)) => Ok(left.partial_cmp(&right)),
        _ => Err(mismatch("a comparison", &[left, right])),
    }
}

pub(super) fn field(entries: &Map, name: &str) -> Result<Value> {
    match entries.get(name) {
        Some(value) if unknown::is_any(value) => Err(unknown::stop()),
        value => Ok(value.cloned().unwrap_or_default()),
    }
}

pub(super) fn index(container: &Value, index: &Value) -> Result<Value> {
    match (container, number(index)) {
        (Value::Map(entries), _) => field(entries, key(index)?),
        (Value::List(items), Some(at)) => {
            let at = at.trunc() + if at.trunc() < 0.0 { items.len() as f64 } else { 0.0 };
            let item = items.get(at as usize).filter(|_| at >= 0.0).cloned();
            item.ok_or_else(|| Stop::failed(format!("index {index} is out of range")))
        }
        (Value::String(_), Some(_)) => Err(Stop::unsupported("indexing a string")),
        _ => Err(Stop::failed(format!("cannot fetch `{index}` from {}", kind_of(container)))),
    }
}

pub(super) fn slice(whole: &Value, from: Option<&Value>, to: Option<&Value>) -> Result<Value> {
    let range = |length: usize| {
        let bound = |bound: Option<&Value>, default| {
            let Some(bound) = bound else { return Result::<_>::Ok(default) };
            let at = number(bound).ok_or_else(|| mismatch("a slice", &[bound]))?.trunc();
            Ok(((if at < 0.0 { at + length as f64 } else { at }) as usize).min(length))
        };
        let end = bound(to, length)?;
        Result::<_>::Ok(bound(from, 0)?.min(end)..end)
    };
    match whole {
        Value::List(items) => Ok(items[range(items.len())?].iter().cloned().collect()),
        Value::String(text) => match key(whole)?.get(range(text.len())?) {
            Some(part) => Ok(part.into()),
            None => Err(Stop::unsupported("a slice through the middle of a character")),
        },
        _ => Err(mismatch("a slice", &[whole])),
    }
}

pub(super) fn boolean(value: &Value) -> Result<bool> {
    value.as_bool().ok_or_else(|| Stop::failed(format!("expected a bool, not {}", kind_of(value))))
}

/// Text that is known in full.
pub(super) fn key(value: &Value) -> Result<&str> {
    unknown::refuse(value)?;
    value
        .as_str()
        .ok_or_else(|| Stop::unsupported(format_args!("a key of type {}", kind_of(value))))
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(int) => Some(int as f64),
        Value::Float(float) => Some(float),
        _ => None,
    }
}

/// The name that expr's `type` gives.
pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "nil",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int",
        Value::Float(_) => "float",
        Value::String(_) => "string",
        Value::List(_) => "array",
        Value::Map(_) => "map",
    }
}

pub(super) fn mismatch(operation: &str, operands: &[&Value]) -> Stop {
    let kinds: Vec<_> = operands.iter().map(|operand| kind_of(operand)).collect();
    Stop::failed(format!("cannot apply {operation} to {}", kinds.join(" and ")))
}
