//! What the message of a raise says about it.

use lacuna_syntax::Pattern;

/// Lets the quotes between two joined literals through, so that it can sift raw source too.
pub(crate) static STUB_PHRASE_IN_SOURCE: Pattern = Pattern::new(
    r#"(?i)not[\s"'`+\\f]+(yet[\s"'`+\\f]+)?implemented|unimplemented|todo\b|implement[\s"'`+\\f]+me\b|supported[\s"'`+\\f]+yet"#,
);
static STUB_PHRASE: Pattern = Pattern::new(
    r"(?i)\b(not\s+(yet\s+)?implemented|unimplemented|implement\s+me|not\s+supported\s+yet|todo)\b",
);
static UNFINISHED: Pattern =
    Pattern::new(r"(?i)\b(todo|fixme|wip|yet|not\s+ready|not\s+been\s+(implemented|completed))\b");
static REFUSAL: Pattern = Pattern::new(
    r"(?i)support|subclass|overrid|abstract|must|should|cannot|does\s+not|instead|only",
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wording {
    Unfinished,
    Refusal,
    Neutral,
}

/// The string literals of one raise.
#[derive(Default)]
pub(crate) struct Message {
    text: String,
    end: usize,
}

impl Message {
    /// Literals run on into each other, unless some other value stands between them.
    pub(crate) fn push(&mut self, source: &str, literal: std::ops::Range<usize>) {
        let is_glue = |byte: u8| byte.is_ascii_whitespace() || br#""'`+\f"#.contains(&byte);
        let runs_on = !self.text.is_empty() && source[self.end..literal.start].bytes().all(is_glue);
        self.text.push(if runs_on { ' ' } else { '|' });
        self.end = literal.end;
        self.text += &source[literal].replace("\\n", "|").replace("\\t", "|");
    }

    pub(crate) fn has_stub_phrase(&self) -> bool {
        STUB_PHRASE.is_in(&self.text)
    }

    pub(crate) fn wording(&self) -> Wording {
        if UNFINISHED.is_in(&self.text) {
            Wording::Unfinished
        } else if REFUSAL.is_in(&self.text) {
            Wording::Refusal
        } else {
            Wording::Neutral
        }
    }
}
