//! Values that exist in kitsoki and that a replay cannot know: the time, and the words of some
//! errors. They travel as marked text, and only a decision that depends on one stops the run.

use lacuna_story::Value;

use crate::{Result, Stop};

/// A Unicode noncharacter, which no real text holds. Alone, it stands for a value of any type.
const ANY: &str = "\u{ffff}";
/// Stands for one character or more.
pub(crate) const TEXT: &str = "\u{ffff}\u{ffff}";

const REASON: &str =
    "it depends on a value that only kitsoki knows, such as the time or an error's words";

pub(crate) fn is_any(value: &Value) -> bool {
    value.as_str() == Some(ANY)
}

pub(crate) fn is_in_text(text: &str) -> bool {
    text.contains(ANY)
}

fn is_in(value: &Value) -> bool {
    match value {
        Value::String(text) => is_in_text(text),
        Value::List(items) => items.iter().any(is_in),
        Value::Map(entries) => entries.values().any(is_in),
        _ => false,
    }
}

pub(crate) fn refuse(value: &Value) -> Result<()> {
    if is_in(value) { Err(stop()) } else { Ok(()) }
}

pub(crate) fn stop() -> Stop {
    Stop::not_run(REASON)
}

/// What is worked out from an unknown value is unknown in turn.
pub(crate) fn carried(outcome: Result<Value>) -> Result<Value> {
    outcome.or_else(|stop| if stop.reason.ends_with(REASON) { Ok(ANY.into()) } else { Err(stop) })
}

/// Whether two texts are equal, if what is known of them decides it.
pub(crate) fn texts_equal(left: &str, right: &str) -> Result<bool> {
    let (marked, plain) = match (is_in_text(left), is_in_text(right)) {
        (false, false) => return Ok(left == right),
        (true, true) => return Err(stop()),
        (true, false) => (left, right),
        (false, true) => (right, left),
    };
    let differs = plain.is_empty() || marked.split(ANY).any(|known| !plain.contains(known));
    if differs { Ok(false) } else { Err(stop()) }
}
