//! Regular expressions, read as Go reads them.

use lacuna_story::expr::excerpt;
use regex::{Regex, RegexBuilder};

use crate::{Result, Stop};

const MAX_COMPILED_BYTES: usize = 1 << 20;

pub(crate) fn compile(pattern: &str) -> Result<Regex> {
    RegexBuilder::new(&with_ascii_classes(pattern))
        .size_limit(MAX_COMPILED_BYTES)
        .build()
        .map_err(|_| Stop::unsupported(format_args!("the pattern {}", excerpt(pattern))))
}

/// Go's `\d`, `\s`, `\w` and `\b` know only ASCII.
fn with_ascii_classes(pattern: &str) -> String {
    let mut translated = String::new();
    let mut chars = pattern.chars();
    while let Some(char) = chars.next() {
        let escaped = if char == '\\' { chars.next() } else { None };
        match escaped {
            Some('d') => translated.push_str("[0-9]"),
            Some('D') => translated.push_str("[^0-9]"),
            Some('s') => translated.push_str(r"[\t\n\f\r ]"),
            Some('S') => translated.push_str(r"[^\t\n\f\r ]"),
            Some('w') => translated.push_str("[[:word:]]"),
            Some('W') => translated.push_str("[[:^word:]]"),
            Some('b') => translated.push_str(r"(?-u:\b)"),
            Some(literal @ ('<' | '>')) => translated.push(literal),
            _ => translated.extend([char].into_iter().chain(escaped)),
        }
    }
    translated
}
