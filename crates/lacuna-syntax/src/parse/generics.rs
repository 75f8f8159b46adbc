//! Spotting `a<a<a<...` before it is parsed.
//!
//! Each `<` may be a comparison or open type arguments. If the text ends with many still open,
//! tree-sitter copies its stack once for each reading, in one step that cannot be stopped. This
//! check goes by the text alone, so a file that is made to get past it can.

use std::sync::LazyLock;

use regex::Regex;

use crate::Language;

const MAX_OPEN: usize = 500;

static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"//.*|(?s:/\*.*?\*/)|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|`[^`]*`"#)
        .expect("a valid pattern")
});

pub(super) fn run_away(language: Language, text: &str) -> bool {
    matches!(language, Language::Java | Language::TypeScript | Language::Tsx)
        && text.matches('<').nth(MAX_OPEN).is_some()
        && too_many_open(&COMMENT_OR_STRING.replace_all(text, " "))
}

fn too_many_open(code: &str) -> bool {
    let mut open = 0_usize;
    let mut bytes = code.bytes().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'<' if bytes.next_if(|next| matches!(next, b'<' | b'=')).is_none() => open += 1,
            b'>' => open = open.saturating_sub(1),
            b';' => open = 0,
            _ => {}
        }
        if open > MAX_OPEN {
            return true;
        }
    }
    false
}
