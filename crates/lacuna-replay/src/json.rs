//! JSON as Go reads and writes it.

use lacuna_story::Value;

use crate::{Result, Stop};

/// Every number becomes a float.
pub(crate) fn decode(text: &str) -> Result<Value, String> {
    let json = serde_json::from_str(text).map_err(|error| format!("invalid JSON: {error}"))?;
    Ok(Value::from_json(&json))
}

pub(crate) fn encode(value: &Value) -> Result<String> {
    let text = serde_json::to_string(value).map_err(|error| Stop::failed(error.to_string()))?;
    Ok(text.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026"))
}

/// Lays out valid JSON with one item a line.
pub(crate) fn indent(json: &str, prefix: &str, indent: &str) -> String {
    let mut out = String::new();
    let (mut depth, mut in_string, mut escaped, mut just_opened) = (0usize, false, false, false);
    let line = |depth| format!("\n{prefix}{}", indent.repeat(depth));
    for char in json.chars() {
        if in_string {
            in_string = escaped || char != '"';
            escaped = !escaped && char == '\\';
            out.push(char);
            continue;
        } else if char.is_whitespace() {
            continue;
        }
        let closes = matches!(char, '}' | ']');
        depth = depth.saturating_sub(usize::from(closes));
        if closes != just_opened {
            out.push_str(&line(depth));
        }
        out.push(char);
        just_opened = matches!(char, '{' | '[');
        depth += usize::from(just_opened);
        match char {
            '"' => in_string = true,
            ',' => out.push_str(&line(depth)),
            ':' => out.push(' '),
            _ => {}
        }
    }
    out
}
