//! Spotting `a<a<a<...` before it is parsed.
//!
//! Each `<` may be a comparison or open type arguments. If the text ends with many still open,
//! tree-sitter copies its stack once for each reading, in one step that cannot be stopped. This
//! check goes by the text alone, so a file that is made to get past it can.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Language;

const MAX_OPEN: usize = 500;

static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"//.*|(?s:/\*.*?\*/)|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|`[^`]*`"#)
        .expect("a valid pattern")
});

pub(super) fn run_away(grammar: &Language, text: &str) -> bool {
    let prone = [
        tree_sitter_java::LANGUAGE,
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        tree_sitter_typescript::LANGUAGE_TSX,
    ];
    prone.into_iter().any(|language| *grammar == language.into())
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
