//! The functions that kitsoki allows.

use std::cmp::Ordering;

use lacuna_story::Value::{self, Bool, Float, Int, List, Map, Null, String as Text};

use super::operators::{self, compare, has_part, kind_of, mismatch, number};
use crate::budget::Budget;
use crate::{Result, Stop, unknown};

pub(super) fn call(budget: &Budget, name: &str, arguments: &[Value]) -> Result<Value> {
    // These hold up when part of the text is unknown.
    let is_partial =
        matches!(name, "string" | "lower" | "upper" | "trim" | "hasPrefix" | "hasSuffix");
    if !is_partial && !matches!(arguments, [Map(_), ..]) {
        arguments.iter().try_for_each(unknown::refuse)?;
    }
    let refused = || mismatch(name, &Vec::from_iter(arguments));
    let not_a_number = || Stop::failed(format!("cannot apply {name} to text that is no number"));
    Ok(match (name, arguments) {
        ("now", []) => unknown::TEXT.into(),
        ("string", [value]) => value.to_string().into(),
        ("type", [value]) => kind_of(value).into(),
        ("len", [Null]) => Int(0),
        ("len", [Text(text)]) => Int(text.chars().count() as i64),
        ("len", [List(items)]) => Int(items.len() as i64),
        ("len", [Map(entries)]) => Int(entries.len() as i64),
        ("hasPrefix", [Text(text), Text(part)]) => Bool(has_part("startsWith", text, part)?),
        ("hasSuffix", [Text(text), Text(part)]) => Bool(has_part("endsWith", text, part)?),
        ("lower", [Text(text)]) => recased(text, char::to_lowercase),
        ("upper", [Text(text)]) => recased(text, char::to_uppercase),
        ("trim", [Text(text)]) => text.trim().into(),
        ("trim", [Text(text), Text(cut)]) => text.trim_matches(|char| cut.contains(char)).into(),
        ("split", [Text(text), Text(gap), limit @ ..]) if matches!(limit, [] | [Int(_)]) => {
            budget.spend(text.matches(&**gap).count())?;
            let limit = limit.first().and_then(|limit| usize::try_from(limit.as_int()?).ok());
            let parts = text.splitn(limit.unwrap_or(usize::MAX), &**gap);
            parts.filter(|part| !gap.is_empty() || !part.is_empty()).map(Value::from).collect()
        }
        ("join", [List(items), gap @ ..]) if matches!(gap, [] | [Text(_)]) => {
            let gap = gap.first().and_then(Value::as_str).unwrap_or_default();
            budget.spend_bytes(gap.len().saturating_mul(items.len()))?;
            let parts = items.iter().map(Value::as_str).collect::<Option<Vec<_>>>();
            parts.ok_or_else(refused)?.join(gap).into()
        }
        ("get", [Map(entries), key]) => operators::field(entries, operators::key(key)?)?,
        ("get", [whole, at]) => operators::index(whole, at).unwrap_or_default(),
        // Go's order is random, so this is one that it may give.
        ("keys", [Map(entries)]) => entries.keys().map(|key| Value::from(key.as_str())).collect(),
        ("int", [Text(text)]) => Int(text.parse().map_err(|_| not_a_number())?),
        ("int", [Int(int)]) => Int(*int),
        ("int", [Float(float)]) => Int(*float as i64),
        ("float", [Text(text)]) => Float(text.parse().map_err(|_| not_a_number())?),
        ("float", [value]) => Float(number(value).ok_or_else(refused)?),
        ("round", [value]) => Float(number(value).ok_or_else(refused)?.round()),
        ("abs", [Int(int)]) => Int(int.wrapping_abs()),
        ("abs", [Float(float)]) => Float(float.abs()),
        ("min", _) => extreme(arguments, Ordering::Less)?,
        ("max", _) => extreme(arguments, Ordering::Greater)?,
        _ => return Err(refused()),
    })
}

/// Go maps one character to one, so `ß` has no upper case.
fn recased<I: ExactSizeIterator<Item = char>>(text: &str, recase: fn(char) -> I) -> Value {
    let one = |char| Some(recase(char)).filter(|new| new.len() == 1)?.next();
    text.chars().map(|char| one(char).unwrap_or(char)).collect::<String>().into()
}

fn extreme(items: &[Value], better: Ordering) -> Result<Value> {
    items.iter().try_fold(Null, |best, item| {
        let item = item.as_list().map_or_else(|| Ok(item.clone()), |it| extreme(it, better))?;
        number(&item).ok_or_else(|| mismatch("min or max", &[&item]))?;
        Ok(if best.is_null() || compare(&item, &best)? == Some(better) { item } else { best })
    })
}
