//! Templates in effects and targets: `{{ e }}`, `{{ if }}` and `{{ range }}`, and `{% if %}`.

use lacuna_story::{Map, Value};

use crate::expr::{self, Scope, excerpt};
use crate::{Result, Stop, unknown};

const MAX_DEPTH: usize = 32;

enum Part<'a> {
    Text(&'a str),
    Value(&'a str),
    /// Each condition with its body. That of `else` is `true`.
    If(Vec<(&'a str, Vec<Self>)>),
    Range(&'a str, Vec<Self>),
}

pub(crate) fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

/// Renders every string in a value. A lone `{{ e }}` keeps the type of `e`.
pub(crate) fn render(scope: Scope, value: &Value) -> Result<Value> {
    match value {
        Value::String(source) if is_template(source) => {
            let parts = parse(source)?;
            let mut solid = parts
                .iter()
                .filter(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()));
            match (solid.next(), solid.next()) {
                (Some(Part::Value(source)), None) => expr::evaluate(scope, source),
                _ => text_of(scope, &parts).map(Value::from),
            }
        }
        Value::List(items) => items.iter().map(|item| render(scope, item)).collect(),
        Value::Map(entries) => render_map(scope, entries).map(Value::from),
        _ => Ok(value.clone()),
    }
}

pub(crate) fn render_map(scope: Scope, entries: &Map) -> Result<Map> {
    entries.iter().map(|(key, value)| Ok((key.clone(), render(scope, value)?))).collect()
}

/// Renders the name of a state, an intent or a call.
pub(crate) fn render_name(scope: Scope, source: &str) -> Result<String> {
    if !is_template(source) {
        return Ok(source.to_owned());
    }
    let name = text_of(scope, &parse(source)?)?;
    if unknown::is_in_text(&name) { Err(unknown::stop()) } else { Ok(name.trim().to_owned()) }
}

fn text_of(scope: Scope, parts: &[Part]) -> Result<String> {
    let mut text = String::new();
    write(scope, parts, &mut text).map(|()| text)
}

fn write(scope: Scope, parts: &[Part], out: &mut String) -> Result<()> {
    scope.budget.spend(1)?;
    for part in parts {
        let start = out.len();
        match part {
            Part::Text(text) => out.push_str(text),
            Part::Value(source) => match expr::evaluate(scope, source)? {
                Value::Null => {}
                Value::List(_) | Value::Map(_) => out.push_str(unknown::TEXT),
                scalar => out.push_str(&scalar.to_string()),
            },
            Part::If(arms) => {
                for (condition, body) in arms {
                    if is_truthy(&expr::evaluate(scope, condition)?)? {
                        write(scope, body, out)?;
                        break;
                    }
                }
            }
            Part::Range(source, body) => match expr::evaluate(scope, source)? {
                Value::Null => {}
                Value::List(items) => {
                    for item in items.iter() {
                        write(Scope { item: Some(item), ..scope }, body, out)?;
                    }
                }
                _ => return Err(Stop::unsupported("`range` over anything but an array")),
            },
        }
        scope.budget.spend_bytes(out.len() - start)?;
    }
    Ok(())
}

fn is_truthy(value: &Value) -> Result<bool> {
    match value {
        Value::Null => Ok(false),
        Value::Bool(truth) => Ok(*truth),
        Value::String(text) => Ok(!text.is_empty()),
        Value::List(items) if !items.is_empty() => Ok(true),
        Value::Map(entries) if !entries.is_empty() => Ok(true),
        Value::Int(_) | Value::Float(_) => Ok(expr::number(value) != Some(0.0)),
        _ => Err(Stop::unsupported("an empty array or map as a condition")),
    }
}

fn parse(source: &str) -> Result<Vec<Part<'_>>> {
    let parse = || match block(&mut { source }, 0)? {
        (parts, None) => Ok(parts),
        (_, Some(_)) => Err(Stop::not_run("an `else` or `end` closes nothing")),
    };
    parse().map_err(|stop| stop.within(excerpt(source)))
}

enum Closer<'a> {
    Else(&'a str),
    End,
}

/// Reads parts up to the tag that closes them, or to the end.
fn block<'a>(rest: &mut &'a str, depth: usize) -> Result<(Vec<Part<'a>>, Option<Closer<'a>>)> {
    if depth > MAX_DEPTH {
        return Err(Stop::not_run(format!("the template nests over {MAX_DEPTH} deep")));
    }
    let unclosed = || Stop::not_run("a tag or block of the template is not closed");
    let mut parts = Vec::new();
    loop {
        let opens = |pair: &[u8]| matches!(pair, b"{{" | b"{%");
        let Some(start) = rest.as_bytes().windows(2).position(opens) else {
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
            ("end" | "endif", "") => return Ok((parts, Some(Closer::End))),
            ("else", "") => return Ok((parts, Some(Closer::Else("true")))),
            ("elif", condition) => return Ok((parts, Some(Closer::Else(condition)))),
            ("else", operand) if operand.starts_with("if ") => {
                return Ok((parts, Some(Closer::Else(&operand[3..]))));
            }
            ("if", mut condition) => {
                let mut arms = Vec::new();
                loop {
                    let (body, closer) = block(rest, depth + 1)?;
                    arms.push((condition, body));
                    match closer.ok_or_else(unclosed)? {
                        Closer::Else(next) => condition = next,
                        Closer::End => break,
                    }
                }
                parts.push(Part::If(arms));
            }
            _ if is_statement => {
                return Err(Stop::unsupported(format_args!("the tag `{keyword}`")));
            }
            ("range", list) => match block(rest, depth + 1)? {
                (body, Some(Closer::End)) => parts.push(Part::Range(list, body)),
                _ => return Err(unclosed()),
            },
            _ => parts.push(Part::Value(tag)),
        }
    }
}
