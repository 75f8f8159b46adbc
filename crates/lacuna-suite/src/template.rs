//! The references that a text can hold: `{placeholder}`, `${scheme:…}` and a script's `Vars`.

/// Each `{name}` with the offset of its brace, and the near misses that the runner leaves alone,
/// such as `{a-b}`. [`is_placeholder_name`] tells them apart.
pub fn braced_names(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices('{').filter_map(|(start, _)| {
        let rest = &text[start + 1..];
        let length = rest.find(|c: char| !is_name_character(c) && !"-.:".contains(c))?;
        let name = rest[length..].starts_with('}').then(|| &rest[..length])?;
        let is_near_miss = || {
            name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && !text[..start].ends_with('$')
                // One colon is more likely a query such as `{a:1}`.
                && name.split("::").all(|part| !part.contains(':'))
        };
        (is_placeholder_name(name) || is_near_miss()).then_some((start, name))
    })
}

pub fn is_placeholder_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_name_character)
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// What follows each `opening`, such as `${conn:`, up to its `}`. `None` if it is never closed.
pub(crate) fn references<'a>(
    text: &'a str,
    opening: &'static str,
) -> impl Iterator<Item = Option<&'a str>> {
    let mut rest = Some(text).filter(|text| text.contains('$'));
    std::iter::from_fn(move || {
        let closed = rest?.split_once(opening)?.1.split_once('}');
        rest = closed.map(|(_, after)| after);
        Some(closed.map(|(inside, _)| inside))
    })
}

/// The name in each `Vars["name"] = …` of a script. `None` where it may set a name that is computed.
pub fn script_assignments(code: &str) -> impl Iterator<Item = Option<&str>> {
    code.split("Vars").skip(1).filter_map(|rest| {
        let Some(index) = rest.strip_prefix('[') else {
            return (rest.starts_with(".Add(") || rest.starts_with(".TryAdd(")).then_some(None);
        };
        let (index, after) = index.split_once(']')?;
        let operator = after.trim_start().trim_start_matches('?');
        let name = index.trim().strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        (operator.starts_with('=') && !operator.starts_with("=="))
            .then(|| name.filter(|name| !name.contains('"')))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_placeholders_and_near_misses_but_not_json() {
        let text = r#"{a}{{b}} {c-d} {svc::e} {"f": 1} {g:1} {} {2} ${conn:h.i} ${j.k} {l"#;
        let names: Vec<_> = braced_names(text).map(|(_, name)| name).collect();
        assert_eq!(names, ["a", "b", "c-d", "svc::e"]);
    }

    #[test]
    fn tells_an_assignment_from_a_read() {
        let code = r#"Vars["a"] = Vars["b"]; if (Vars["c"] == 1) Vars["d"] ??= 2; Vars[e] = 3;"#;
        assert_eq!(script_assignments(code).collect::<Vec<_>>(), [Some("a"), Some("d"), None]);
    }
}
