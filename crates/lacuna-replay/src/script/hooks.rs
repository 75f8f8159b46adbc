//! The functions that a rewritten script calls. Those written in Starlark are in `prelude.star`.

use anyhow::Result;
use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::none::NoneType;
use starlark::values::tuple::UnpackTuple;
use starlark::values::{UnpackValue, Value};

use super::session::{ENTRY_BYTES, ITEM_BYTES, Session, length};
use crate::Stop;

/// Arithmetic on larger integers takes time that no step limit sees.
const MAX_INTEGER_DIGITS: usize = 1_000;
const MAX_RANGE: usize = 2_000_000;

#[starlark_module]
pub(super) fn register(builder: &mut GlobalsBuilder) {
    fn lacuna__statement(site: u32, eval: &mut Evaluator) -> anyhow::Result<NoneType> {
        Session::of(eval).count_statement(site as usize);
        Session::of(eval).check_heap(eval.heap()).map(|()| NoneType)
    }

    fn lacuna__condition(site: u32, value: Value, eval: &mut Evaluator) -> anyhow::Result<bool> {
        Session::of(eval).count_condition(site as usize, value.to_bool());
        Ok(value.to_bool())
    }

    fn lacuna__enter(function: i32, eval: &mut Evaluator) -> anyhow::Result<NoneType> {
        Session::of(eval).enter(eval.call_stack_count(), function).map(|()| NoneType)
    }

    /// Follows every call, and every operation that can at most double a size.
    fn lacuna__made<'v>(
        value: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        Session::of(eval).return_to(eval.call_stack_count());
        Session::of(eval).check_heap(eval.heap()).map(|()| value)
    }

    fn lacuna__weighed<'v>(
        value: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        Session::of(eval).weigh(value).map(|_| value)
    }

    fn lacuna__tuple<'v>(
        value: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        Session::of(eval).weigh_key(value).map(|_| value)
    }

    fn lacuna__entry<'v>(
        key: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        Session::of(eval).afford(ENTRY_BYTES).map(|()| key)
    }

    fn lacuna__searched<'v>(
        value: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        if value.get_type() != "dict" {
            Session::of(eval).weigh(value)?;
        }
        Ok(value)
    }

    fn lacuna__multiply<'v>(
        left: Value<'v>,
        right: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let session = Session::of(eval);
        for (whole, times) in [(left, right), (right, left)] {
            let bytes = match whole.get_type() {
                "string" => whole.unpack_str().map_or(0, str::len),
                "list" => length(whole) * ITEM_BYTES,
                "tuple" => session.weigh_key(whole)?,
                _ => continue,
            };
            let times = times.unpack_i32().unwrap_or(0).max(0) as usize;
            session.afford(bytes.saturating_mul(times))?;
        }
        Ok(bounded_integer(session, left.mul(right, eval.heap())?)?)
    }

    fn lacuna__shift<'v>(
        left: Value<'v>,
        right: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        if right.unpack_i32().is_none_or(|count| count >= 512) {
            return Err(anyhow::anyhow!("shift count too large").into());
        }
        Ok(bounded_integer(Session::of(eval), left.left_shift(right, eval.heap())?)?)
    }

    fn lacuna__percent<'v>(
        left: Value<'v>,
        right: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        Session::of(eval).weigh(left)?;
        Session::of(eval).weigh(right)?;
        left.percent(right, eval.heap())
    }

    fn lacuna__index<'v>(
        whole: Value<'v>,
        key: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let session = Session::of(eval);
        session.weigh(key)?;
        let (Some(text), Some(at)) = (wide_text(whole), key.unpack_i32()) else {
            return whole.at(key, eval.heap());
        };
        let at = usize::try_from(if at < 0 { at + text.len() as i32 } else { at }).ok();
        let at = at.filter(|&at| at < text.len());
        let at = at.ok_or_else(|| anyhow::anyhow!("string index out of range"))?;
        Ok(eval.heap().alloc(text.get(at..=at).ok_or_else(|| inside_a_character(session))?))
    }

    fn lacuna__slice<'v>(
        whole: Value<'v>,
        from: Value<'v>,
        to: Value<'v>,
        step: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let session = Session::of(eval);
        session.check_heap(eval.heap())?;
        [from, to, step].into_iter().try_for_each(|bound| session.weigh(bound).map(drop))?;
        let Some(text) = wide_text(whole) else {
            let given = |bound: Value<'v>| (!bound.is_none()).then_some(bound);
            return whole.slice(given(from), given(to), given(step), eval.heap());
        };
        let length = text.len() as i64;
        let bound = |bound: Value, default| match i64::unpack_value(bound) {
            Ok(Some(at)) => Some((if at < 0 { at + length } else { at }).clamp(0, length) as usize),
            _ => bound.is_none().then_some(default),
        };
        let bounds = bound(from, 0).zip(bound(to, text.len())).filter(|_| step.is_none());
        let part = bounds.and_then(|(from, to)| text.get(from.min(to)..to));
        Ok(eval.heap().alloc(part.ok_or_else(|| inside_a_character(session))?))
    }

    fn lacuna__len(value: Value) -> starlark::Result<i32> {
        value.unpack_str().map_or_else(|| value.length(), |text| Ok(text.len() as i32))
    }

    /// Comes before every call of a builtin. A function has `None` as its receiver.
    fn lacuna__before<'v>(
        receiver: Value<'v>,
        name: &str,
        positional: UnpackTuple<Value<'v>>,
        named: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<NoneType> {
        let session = Session::of(eval);
        let mut bytes = session.weigh(named)?;
        for argument in &positional.items {
            bytes += session.weigh(*argument)?;
        }
        let size = |at: usize| positional.items.get(at).map_or(0, |argument| length(*argument));
        let growth = match (receiver.unpack_str(), name) {
            (Some(text), "join") => text.len().saturating_mul(size(0)),
            (Some(text), "format") => text.matches('{').count().saturating_mul(bytes),
            (Some(text), "replace") => {
                let old = positional.items.first().and_then(|old| old.unpack_str());
                text.matches(old.unwrap_or_default()).count().saturating_mul(size(1))
            }
            (Some(_), "elems" | "elem_ords") if wide_text(receiver).is_some() => {
                return Err(inside_a_character(session));
            }
            (
                Some(_),
                "find" | "rfind" | "index" | "rindex" | "count" | "startswith" | "endswith",
            ) if positional.items.len() > 1 && wide_text(receiver).is_some() => {
                return Err(inside_a_character(session));
            }
            (Some(_), "startswith" | "endswith") => 0,
            (Some(text), _) => text.len(),
            (None, "index" | "remove" | "items" | "popitem") => session.weigh(receiver)?,
            (None, "int") if size(0) > MAX_INTEGER_DIGITS => return Err(too_many_digits(session)),
            _ => 0,
        };
        session.afford(bytes.saturating_add(growth)).map(|()| NoneType)
    }

    /// Follows every call of a builtin.
    fn lacuna__after<'v>(
        receiver: Value<'v>,
        name: &str,
        result: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        if name == "range" && !result.length().is_ok_and(|length| length as usize <= MAX_RANGE) {
            let reason = format!("a range has over {MAX_RANGE} numbers");
            return Err(Session::of(eval).halt(Stop::not_run(reason)));
        }
        Ok(match (name, wide_text(receiver), result.unpack_i32()) {
            ("find" | "rfind" | "index" | "rindex", Some(text), Some(chars @ 0..)) => {
                let before = text.chars().take(chars as usize);
                eval.heap().alloc(before.map(char::len_utf8).sum::<usize>())
            }
            _ => result,
        })
    }
}

/// Text in which bytes, which starlark-go counts, differ from characters, which this crate counts.
fn wide_text(value: Value<'_>) -> Option<&str> {
    value.unpack_str().filter(|text| !text.is_ascii())
}

fn inside_a_character(session: &Session) -> anyhow::Error {
    session.halt(Stop::unsupported("looking at the bytes inside a character"))
}

fn bounded_integer<'v>(session: &Session, value: Value<'v>) -> Result<Value<'v>> {
    let is_large = value.get_type() == "int" && value.unpack_i32().is_none();
    if is_large && value.to_repr().len() > MAX_INTEGER_DIGITS {
        return Err(too_many_digits(session));
    }
    Ok(value)
}

fn too_many_digits(session: &Session) -> anyhow::Error {
    session.halt(Stop::not_run(format!("an integer has over {MAX_INTEGER_DIGITS} digits")))
}
