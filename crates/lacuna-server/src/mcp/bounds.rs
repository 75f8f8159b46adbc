//! Keeping an answer small enough for a model's context, and saying what that cost.

use serde_json::{Value, json};

pub(super) const MAX_BYTES: usize = 60_000;

/// Cuts every list, and every very long string, until the answer fits. `truncated` then gives the
/// pointer and the whole length of each.
pub(super) fn bounded(answer: Value, max_bytes: usize) -> Value {
    let (mut items, mut cut) = (256, answer.clone());
    while cut.to_string().len() > max_bytes && items > 0 {
        let mut notes = Vec::new();
        cut = answer.clone();
        shorten(&mut cut, "", items, &mut notes);
        cut["truncated"] = notes.into();
        items /= 2;
    }
    cut
}

fn shorten(value: &mut Value, pointer: &str, items: usize, notes: &mut Vec<Value>) {
    let characters = 1000 + items * 100;
    match value {
        Value::String(text) if text.len() > characters => {
            let kept = text.floor_char_boundary(characters);
            notes.push(json!({"pointer": pointer, "shown": kept, "total": text.len()}));
            text.truncate(kept);
        }
        Value::Array(list) => {
            if list.len() > items {
                notes.push(json!({"pointer": pointer, "shown": items, "total": list.len()}));
                list.truncate(items);
            }
            list.iter_mut().enumerate().for_each(|(index, item)| {
                shorten(item, &format!("{pointer}/{index}"), items, notes)
            });
        }
        Value::Object(members) => members
            .iter_mut()
            .for_each(|(key, member)| shorten(member, &format!("{pointer}/{key}"), items, notes)),
        _ => {}
    }
}
