//! Cuts a template into its parts.

use super::{Fault, Result};

const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `{{ e }}`, `{{ if }}` and `{{ range }}`.
    Effect,
    /// Also that of `initial`, a submitted arm's target and a fixture's slots. Only `{{ e }}`,
    /// `|default:` and `{% if %}` are read here.
    View,
}

pub enum Part<'a> {
    Text(&'a str),
    Value(&'a str),
    /// Each condition with its body. That of `else` is `true`.
    If(Vec<(&'a str, Vec<Self>)>),
    Range(&'a str, Vec<Self>),
    /// In a view: the first of these expressions that is not empty.
    Shown(Vec<&'a str>),
}

pub(super) fn parse(source: &str, dialect: Dialect) -> Result<Vec<Part<'_>>> {
    match block(&mut { source }, dialect == Dialect::View, 0)? {
        (parts, None) => Ok(parts),
        (_, Some(_)) => Err(Fault::invalid("an `else` or `end` closes nothing")),
    }
}

enum Closer<'a> {
    Else(&'a str),
    End,
}

/// Reads parts up to the tag that closes them, or to the end.
fn block<'a>(
    rest: &mut &'a str,
    is_view: bool,
    depth: usize,
) -> Result<(Vec<Part<'a>>, Option<Closer<'a>>)> {
    if depth > MAX_DEPTH {
        return Err(Fault::unsupported(format!("the template nests over {MAX_DEPTH} deep")));
    }
    let unclosed = || Fault::invalid("a tag or block of the template is not closed");
    let mut parts = Vec::new();
    loop {
        let opens =
            |&at: &usize| rest[at..].starts_with("{{") || is_view && rest[at..].starts_with("{%");
        let Some(start) = rest.match_indices('{').map(|(at, _)| at).find(opens) else {
            parts.push(Part::Text(rest));
            return Ok((parts, None));
        };
        parts.push(Part::Text(&rest[..start]));
        let is_statement = rest[start..].starts_with("{%");
        let end = if is_statement { "%}" } else { "}}" };
        let (tag, after) = rest[start + 2..].split_once(end).ok_or_else(unclosed)?;
        *rest = after;
        let tag = tag.trim();
        let (keyword, operand) = tag.split_once(char::is_whitespace).unwrap_or((tag, ""));
        match (keyword, operand.trim_start()) {
            _ if is_view && !is_statement => {
                parts.push(Part::Shown(tag.split("|default:").collect()))
            }
            ("end" | "endif", _) => return Ok((parts, Some(Closer::End))),
            // kitsoki reads `else if …` as `else`.
            ("else", _) => return Ok((parts, Some(Closer::Else("true")))),
            ("elif", condition) if is_view => return Ok((parts, Some(Closer::Else(condition)))),
            ("if", mut condition) => {
                let mut arms = Vec::new();
                loop {
                    let (body, closer) = block(rest, is_view, depth + 1)?;
                    arms.push((condition, body));
                    match closer.ok_or_else(unclosed)? {
                        Closer::Else(next) => condition = next,
                        Closer::End => break,
                    }
                }
                parts.push(Part::If(arms));
            }
            _ if is_statement => {
                return Err(Fault::unsupported(format_args!(
                    "the tag `{keyword}` is not supported"
                )));
            }
            ("range", list) => match block(rest, is_view, depth + 1)? {
                (body, Some(Closer::End)) => parts.push(Part::Range(list, body)),
                _ => return Err(unclosed()),
            },
            _ => parts.push(Part::Value(tag)),
        }
    }
}
