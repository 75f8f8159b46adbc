//! Parsing that no input can overflow: the `starlark` crate recurses without a limit.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use starlark::syntax::{AstModule, Dialect};
use starlark_syntax::codemap::CodeMap;
use starlark_syntax::lexer::{Lexer, Token};

const MAX_HEIGHT: usize = 400;
/// Reserved, and touched only as far as it is used.
const STACK_BYTES: usize = 64 << 20;

/// What starlark-go runs by default.
pub(super) fn dialect() -> Dialect {
    Dialect { enable_keyword_only_arguments: true, ..Dialect::Standard }
}

/// Everything that walks a script's tree runs in here. A panic is contained too.
pub(super) fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, String> {
    beside_large_stack(work, || {})
}

/// `meanwhile` runs on this thread.
pub(super) fn beside_large_stack<T: Send>(
    work: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce(),
) -> Result<T, String> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| format!("cannot start a thread: {error}"))?;
        meanwhile();
        thread.join().map_err(|_| "the Starlark interpreter crashed".to_owned())
    })
}

pub(super) fn parse(text: &str, dialect: &Dialect) -> Result<AstModule, String> {
    let text = &without_tabs(text);
    if height_bound(text, dialect) > MAX_HEIGHT {
        return Err(format!("the script nests over {MAX_HEIGHT} deep"));
    }
    AstModule::parse("script", text.to_string(), dialect).map_err(|error| {
        let start = error.span().map(|span| span.resolve_span().begin).unwrap_or_default();
        format!("{}:{}: {}", start.line + 1, start.column + 1, error.without_diagnostic())
    })
}

/// This crate's lexer refuses tabs. Outside strings each becomes a space, so columns stay.
/// A script that indents with both keeps them, since its blocks could change.
fn without_tabs(text: &str) -> Cow<'_, str> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let strings = r#""""(\\.|[^\\])*?"""|'''(\\.|[^\\])*?'''|"(\\.|[^\\"])*"|'(\\.|[^\\'])*'"#;
        Regex::new(&format!(r"(?s)#[^\n]*|{strings}|\t")).expect("the pattern is valid")
    });
    let indents_with = |blank| text.lines().any(|line| line.starts_with(blank));
    if !text.contains('\t') || indents_with('\t') && indents_with(' ') {
        return text.into();
    }
    PARTS.replace_all(text, |part: &Captures| {
        if &part[0] == "\t" { " " } else { &part[0] }.to_owned()
    })
}

/// A bracket or a block.
#[derive(Default)]
struct Group {
    /// Of the current item, any of which may wrap all the others.
    operators: usize,
    /// `elif`, `lambda` and `for` nest across the ends of items.
    lasting: usize,
    tallest_child: usize,
    height: usize,
}

/// No less than the height of the tree, from tokens alone. Stops counting past the limit.
fn height_bound(text: &str, dialect: &Dialect) -> usize {
    let mut outer: Vec<Group> = Vec::new();
    let mut group = Group::default();
    let (mut tallest, mut above, mut starts_line) = (0, 0, true);
    let lexer = Lexer::new(text, dialect, CodeMap::new(String::new(), text.to_owned()));
    for (_, token, _) in lexer.map_while(Result::ok) {
        match token {
            Token::Comment(_) => continue,
            Token::Elif | Token::Else if starts_line => group.lasting += 1,
            Token::Newline | Token::Indent | Token::Dedent => {}
            _ if starts_line => group.lasting = 0,
            _ => {}
        }
        starts_line = matches!(token, Token::Newline | Token::Indent | Token::Dedent);
        match token {
            Token::Identifier(_) | Token::Int(_) | Token::Float(_) | Token::String(_) => {}
            Token::Comma | Token::Semicolon | Token::Newline => {
                (group.operators, group.tallest_child) = (0, 0);
            }
            Token::Lambda | Token::For => group.lasting += 1,
            Token::OpeningRound | Token::OpeningSquare | Token::OpeningCurly | Token::Indent => {
                group.operators += 1;
                above += group.operators + group.lasting;
                outer.push(std::mem::take(&mut group));
            }
            Token::ClosingRound | Token::ClosingSquare | Token::ClosingCurly | Token::Dedent => {
                let child = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                above -= group.operators + group.lasting;
                if token != Token::Dedent {
                    group.tallest_child = group.tallest_child.max(child.height);
                } else {
                    group.operators = 0;
                }
            }
            _ => group.operators += 1,
        }
        group.height = group.height.max(group.operators + group.lasting + group.tallest_child);
        tallest = tallest.max(above + group.height);
        if tallest > MAX_HEIGHT {
            break;
        }
    }
    tallest
}
