//! What the nodes of each language are to the scan. One walk does the rest.

mod csharp;
mod go;
mod java;
mod javascript;
mod python;
pub(crate) mod role;
mod ruby;
mod rust;

use lacuna_syntax::{Language, Pattern};

use self::role::{At, Role};
use crate::wording::STUB_PHRASE_IN_SOURCE;

static TODO: Pattern = Pattern::new(r"(#|/[/*]|=begin)[\s#/*!\x80-\xff]*(?i:todo|fixme)\b");
static UNBOUND_ROUTE: Pattern = Pattern::new(
    r#"["'`]/.*["'`][\s\])]*(:|=>|=|,)(\s|\(|(#|//).*\n|/\*(?s:.)*?\*/)*(None|null|undefined|nil)\b"#,
);
static THROW: Pattern = Pattern::new(r"\bthrow\b[^;\n]*");

pub(crate) struct Dialect {
    pub(crate) role: for<'t> fn(&At<'_, 't>) -> Role<'t>,
    /// Together with those that all languages share, they match every file that has a finding.
    markers: &'static [&'static Pattern],
    /// A raise as plain text, for the parts of a file that the parser could not make out.
    pub(crate) loose_raise: &'static Pattern,
    /// Opens a text that stands on the lines below. Its group is the word that ends the text.
    pub(crate) heredoc: Option<&'static Pattern>,
    /// `None` in a language without inheritance.
    pub(crate) headers: Option<HeaderPatterns>,
}

/// They may match too much, which only costs a parse.
pub(crate) struct HeaderPatterns {
    /// Its group is the name of a class.
    pub(crate) declared: &'static Pattern,
    /// Matches text that holds the names of base classes.
    pub(crate) extended: &'static Pattern,
}

impl Dialect {
    pub(crate) fn of(language: Language) -> &'static Self {
        match language {
            Language::Python => &python::DIALECT,
            Language::JavaScript | Language::TypeScript | Language::Tsx => &javascript::DIALECT,
            Language::Go => &go::DIALECT,
            Language::Rust => &rust::DIALECT,
            Language::Java => &java::DIALECT,
            Language::CSharp => &csharp::DIALECT,
            Language::Ruby => &ruby::DIALECT,
        }
    }

    /// If not, the file need not be parsed for its own sake.
    pub(crate) fn may_have_findings(&self, text: &str) -> bool {
        self.markers
            .iter()
            .chain(&[&TODO, &UNBOUND_ROUTE, &STUB_PHRASE_IN_SOURCE])
            .any(|marker| marker.is_in(text))
    }
}
