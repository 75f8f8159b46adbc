//! The languages. Each tells what its nodes are to the scan, and one walk does the rest.

mod csharp;
mod go;
mod java;
mod javascript;
mod python;
pub(crate) mod role;
mod ruby;
mod rust;

use self::role::{At, Role, Sign};
use crate::pattern::Pattern;

static TODO: Pattern = Pattern::new(r"(#|/[/*]|=begin)[\s#/*!\x80-\xff]*(?i:todo|fixme)\b");
static UNBOUND_ROUTE: Pattern = Pattern::new(
    r#"["'`]/.*["'`][\s\])]*(:|=>|=|,)(\s|\(|(#|//).*\n|/\*(?s:.)*?\*/)*(None|null|undefined|nil)\b"#,
);
static THROW: Pattern = Pattern::new(r"\bthrow\b[^;\n]*");

/// Classes inherit within one language only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Python,
    /// With TypeScript.
    JavaScript,
    Go,
    Rust,
    Java,
    CSharp,
    Ruby,
}

pub(crate) struct Dialect {
    pub(crate) role: for<'t> fn(&At<'_, 't>) -> Role<'t>,
    /// Together with those that all languages share, they match every file that has a finding.
    markers: &'static [&'static Pattern],
    /// A raise as plain text, for the parts of a file that the parser could not make out.
    pub(crate) loose_raise: (&'static Pattern, Sign),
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

/// Whether a file of this name is in a language that is scanned.
pub fn is_source(name: &str) -> bool {
    Language::of(name).is_some()
}

impl Language {
    pub(crate) fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::JavaScript,
            "go" => Self::Go,
            "rs" => Self::Rust,
            "java" => Self::Java,
            "cs" => Self::CSharp,
            "rb" => Self::Ruby,
            _ => return None,
        })
    }

    pub(crate) fn grammar(self, path: &str) -> tree_sitter::Language {
        match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript if path.ends_with("tsx") => tree_sitter_typescript::LANGUAGE_TSX,
            Self::JavaScript if path.ends_with("ts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
        }
        .into()
    }

    pub(crate) fn dialect(self) -> &'static Dialect {
        match self {
            Self::Python => &python::DIALECT,
            Self::JavaScript => &javascript::DIALECT,
            Self::Go => &go::DIALECT,
            Self::Rust => &rust::DIALECT,
            Self::Java => &java::DIALECT,
            Self::CSharp => &csharp::DIALECT,
            Self::Ruby => &ruby::DIALECT,
        }
    }

    /// If not, the file need not be parsed for its own sake.
    pub(crate) fn may_have_findings(self, text: &str) -> bool {
        self.dialect()
            .markers
            .iter()
            .chain(&[&TODO, &UNBOUND_ROUTE])
            .any(|marker| marker.is_in(text))
    }
}
