//! Everything that is here only so that a report equals kitsoki's.
//!
//! [`claims`] is its way of crediting a fixture without running it. The oddities of its loader are
//! not here: they change how a story runs, so they are the language, and in `lacuna-story`.

pub(crate) mod claims;

use lacuna_db::ReadFault;
use lacuna_story::{AUTHORING_STATE, parent_path};

/// The target that a branch is reported with, and that `expect_state` must equal to claim it.
/// It is not always where the branch leads: `../x` is not resolved, and a bare name is a sibling.
pub(crate) fn reported_target(state: &str, target: &str) -> String {
    match parent_path(state) {
        _ if matches!(target, "" | ".") => state.to_owned(),
        Some(parent) if !target.starts_with('@') && !target.contains('.') => {
            format!("{parent}.{target}")
        }
        _ => target.to_owned(),
    }
}

/// Names no state, so it is not unique.
pub(crate) fn on_enter_id(index: &str) -> String {
    format!("on_enter:on_enter.effects[{index}]")
}

/// kitsoki adds an authoring state and an arc to it, and leaves out whatever has their names.
pub(crate) fn counts_arc(state: &str, intent: &str) -> bool {
    intent != "author_story" && state.split('.').next() != Some(AUTHORING_STATE)
}

pub(crate) fn counts_on_enter(state: &str) -> bool {
    state != AUTHORING_STATE
}

/// A failed read, in Go's words.
pub(crate) fn read_error(path: &str, fault: &ReadFault) -> String {
    match fault {
        ReadFault::Missing => format!("open {path}: no such file or directory"),
        other => other.to_string(),
    }
}

/// Go escapes these in JSON. None can stand outside a string.
pub(crate) fn escape_as_go_does(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len() + json.len() / 16);
    let mut copied = 0;
    let may_start_one = |&(_, byte): &(usize, u8)| matches!(byte, b'<' | b'>' | b'&' | 0xE2);
    for (at, _) in json.bytes().enumerate().filter(may_start_one) {
        if let Some(found @ ('<' | '>' | '&' | '\u{2028}' | '\u{2029}')) = json[at..].chars().next()
        {
            escaped += &json[copied..at];
            escaped += &format!("\\u{:04x}", u32::from(found));
            copied = at + found.len_utf8();
        }
    }
    escaped + &json[copied..]
}
