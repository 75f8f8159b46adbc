//! Renders templates.

use lacuna_story::expr::{Dialect, Part, parse_template};
use lacuna_story::{Map, Value};

use crate::expr::{self, Scope};
use crate::{Result, Stop, json, unknown};

/// Renders every string in a value. A lone `{{ e }}` keeps the type of `e`.
pub(crate) fn render(scope: Scope, value: &Value) -> Result<Value> {
    match value {
        Value::String(source) if source.contains("{{") => {
            let parts = parse_template(source, Dialect::Effect)?;
            let is_blank =
                |part: &&Part| matches!(part, Part::Text(text) if text.trim().is_empty());
            let mut solid = parts.iter().filter(|part| !is_blank(part));
            unknown::carried(match (solid.next(), solid.next()) {
                (Some(Part::Value(source)), None) => expr::evaluate(scope, source),
                _ => text_of(scope, &parts).map(Value::from),
            })
        }
        Value::List(items) => items.iter().map(|item| render(scope, item)).collect(),
        Value::Map(entries) => render_map(scope, entries).map(Value::from),
        _ => Ok(value.clone()),
    }
}

pub(crate) fn render_map(scope: Scope, entries: &Map) -> Result<Map> {
    let mut rendered = entries.clone();
    for value in rendered.values_mut() {
        *value = render(scope, value)?;
    }
    Ok(rendered)
}

/// Renders the name of a state or an intent.
pub(crate) fn render_name(scope: Scope, source: &str) -> Result<String> {
    if !source.contains("{{") {
        return Ok(source.to_owned());
    }
    let name = text_of(scope, &parse_template(source, Dialect::Effect)?)?;
    if unknown::is_in_text(&name) { Err(unknown::stop()) } else { Ok(name.trim().to_owned()) }
}

/// What fails here may work in the language of views, so it is not run.
pub(crate) fn render_view(scope: Scope, source: &str) -> Result<String> {
    if !source.contains('{') {
        return Ok(source.to_owned());
    }
    let text = parse_template(source, Dialect::View)
        .map_err(Stop::from)
        .and_then(|parts| text_of(scope, &parts));
    text.map_err(|stop| Stop::not_run(stop.reason))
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
                whole @ (Value::List(_) | Value::Map(_)) => {
                    scope.budget.spend_on(&whole)?;
                    out.push_str(&json::encode(&whole)?);
                }
                scalar => out.push_str(&scalar.to_string()),
            },
            Part::Shown(sources) => {
                let values = sources.iter().map(|source| expr::evaluate(scope, source));
                let values = values.collect::<Result<Vec<_>>>()?;
                match values.iter().find(|value| is_truthy(value)).or(values.last()) {
                    None | Some(Value::Null) => {}
                    Some(shown @ (Value::String(_) | Value::Int(_))) => {
                        out.push_str(&shown.to_string())
                    }
                    _ => return Err(Stop::unsupported("printing this as a view would")),
                }
            }
            Part::If(arms) => {
                for (condition, body) in arms {
                    if is_truthy(&expr::evaluate(scope, condition)?) {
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
                _ => return Err(Stop::failed("`range` needs an array")),
            },
        }
        scope.budget.spend_bytes(out.len() - start)?;
    }
    Ok(())
}

fn is_truthy(value: &Value) -> bool {
    !(value.is_empty() || *value == Value::Bool(false) || expr::number(value) == Some(0.0))
}
