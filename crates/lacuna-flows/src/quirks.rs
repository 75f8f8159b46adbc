//! Everything that is here only so that a report equals kitsoki's.
//!
//! [`claims`] is its way of crediting a fixture without running it. The oddities of its loader are
//! not here: they change how a story runs, so they are the language, and in `lacuna-story`.

pub(crate) mod claims;

use lacuna_db::ReadFault;
use lacuna_story::{AUTHORING_INTENT, AUTHORING_STATE, parent_path};
use memchr::{memchr_iter, memchr3_iter};

use crate::credit::TroubleKind;
use crate::{Mode, Problem};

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
    intent != AUTHORING_INTENT && state.split('.').next() != Some(AUTHORING_STATE)
}

pub(crate) fn counts_on_enter(state: &str) -> bool {
    state != AUTHORING_STATE
}

/// Under `--starlark`, the JSON report has the number of failing fixtures, and not their names.
pub(crate) fn is_in_json(problem: &Problem, mode: Mode) -> bool {
    mode.exact || problem.trouble().is_none_or(|trouble| trouble.kind != TroubleKind::Failed)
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
    let mut starts: Vec<_> = memchr3_iter(b'<', b'>', b'&', json.as_bytes()).collect();
    starts.extend(memchr_iter(0xE2, json.as_bytes()));
    starts.sort();
    for at in starts {
        if let Some(found @ ('<' | '>' | '&' | '\u{2028}' | '\u{2029}')) = json[at..].chars().next()
        {
            escaped += &json[copied..at];
            escaped += &format!("\\u{:04x}", u32::from(found));
            copied = at + found.len_utf8();
        }
    }
    escaped + &json[copied..]
}
