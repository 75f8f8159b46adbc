//! Cuts an expression into tokens.

use super::{Fault, Result, unreadable};
use crate::Value;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Literal(Value),
    /// A name or a keyword. It may start with `#` or `$`.
    Word(&'a str),
    Symbol(&'static str),
}

/// Each comes before its prefixes.
const SYMBOLS: &[&str] = &[
    "==", "!=", "<=", ">=", "&&", "||", "??", "?.", "..", "**", ".", "(", ")", "[", "]", "{", "}",
    ",", ":", ";", "?", "+", "-", "*", "/", "%", "^", "<", ">", "!", "|", "=",
];

pub(super) fn tokens(source: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").ok_or_else(|| unreadable("a comment is not closed"))? + 4
        } else {
            let (token, length) = token(rest, first)?;
            tokens.push(token);
            length
        };
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn token(text: &str, first: char) -> Result<(Token<'_>, usize)> {
    let after = &text[first.len_utf8()..];
    if first.is_ascii_digit() || first == '.' && after.starts_with(|c: char| c.is_ascii_digit()) {
        return number(text);
    }
    if matches!(first, '"' | '\'' | '`') {
        return string(after, first);
    }
    if first.is_alphabetic() || matches!(first, '_' | '$' | '#') {
        let tail = after.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let length = text.len() - tail.len();
        return Ok((Token::Word(&text[..length]), length));
    }
    let symbol =
        SYMBOLS.iter().find(|it| it.as_bytes()[0] == text.as_bytes()[0] && text.starts_with(**it));
    let symbol = symbol.ok_or_else(|| unreadable(format_args!("unexpected `{first}`")))?;
    Ok((Token::Symbol(symbol), symbol.len()))
}

fn number(text: &str) -> Result<(Token<'_>, usize)> {
    let radix = match text.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ => 10,
    };
    let bytes = text.as_bytes();
    let continues = |&at: &usize| match bytes[at] {
        b'.' => bytes.get(at + 1) != Some(&b'.'),
        b'+' | b'-' => radix == 10 && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    let length = (0..bytes.len()).take_while(continues).count();
    let digits = text[..length].replace('_', "");
    let value = match radix {
        10 if digits.contains(['.', 'e', 'E']) => digits.parse().map(Value::Float).ok(),
        10 => digits.parse().map(Value::Int).ok(),
        _ => i64::from_str_radix(&digits[2..], radix).map(Value::Int).ok(),
    };
    let value = value.ok_or_else(|| unreadable("a number is malformed or too large"))?;
    Ok((Token::Literal(value), length))
}

/// `body` starts after the opening quote.
fn string(body: &str, quote: char) -> Result<(Token<'_>, usize)> {
    let mut text = String::new();
    let mut chars = body.chars();
    loop {
        match chars.next() {
            None => return Err(unreadable("a string is not closed")),
            Some(char) if char == quote => break,
            Some('\\') if quote != '`' => {
                text.push(
                    escape(&mut chars)
                        .ok_or_else(|| Fault::unsupported("this escape is not supported"))?,
                );
            }
            Some(char) => text.push(char),
        }
    }
    Ok((Token::Literal(text.into()), 1 + body.len() - chars.as_str().len()))
}

fn escape(chars: &mut std::str::Chars) -> Option<char> {
    let digits = match chars.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        same @ ('\\' | '\'' | '"') => return Some(same),
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    char::from_u32(
        (0..digits).try_fold(0, |code, _| Some(code * 16 + chars.next()?.to_digit(16)?))?,
    )
}
