//! Telling a C# script's comments from its code.

/// A `//` in a string, as in a URL, starts no comment.
pub(crate) fn without_comments(code: &str) -> String {
    let (mut kept, mut rest) = (String::new(), code);
    while let Some(at) = rest.find(['/', '"', '\'']) {
        let (before, token) = rest.split_at(at);
        let until = |from: usize, end: &str| {
            token[from..].find(end).map_or(token.len(), |at| from + at + end.len())
        };
        let quotes = token.len() - token.trim_start_matches('"').len();
        let (length, is_comment) = match token.as_bytes() {
            [b'/', b'/', ..] => (until(2, "\n"), true),
            [b'/', b'*', ..] => (until(2, "*/"), true),
            [b'/', ..] => (1, false),
            [b'"', ..] if before.trim_end_matches('$').ends_with('@') => (verbatim(token), false),
            _ if quotes >= 3 => (until(quotes, &token[..quotes]), false),
            _ => (escaped(token), false),
        };
        kept.extend([before, if is_comment { " " } else { &token[..length] }]);
        rest = &token[length..];
    }
    kept + rest
}

/// The length of a literal in which a quote is doubled.
fn verbatim(token: &str) -> usize {
    let mut quotes = token.match_indices('"').skip(1).map(|(at, _)| at + 1);
    while let Some(end) = quotes.next() {
        if !token[end..].starts_with('"') {
            return end;
        }
        quotes.next();
    }
    token.len()
}

/// The length of a literal with backslashes, which its line ends at the latest.
fn escaped(token: &str) -> usize {
    let mut bytes = token.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' {
            bytes.next();
        } else if byte == token.as_bytes()[0] || byte == b'\n' {
            return at + 1;
        }
    }
    token.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_go() {
        for (code, expected) in [
            ("a // it's \"b\nc /* d\n */ e / f /* g", "a  c   e / f  "),
            (r#"a("http://b\"//", '"') // c"#, r#"a("http://b\"//", '"')  "#),
            (r#"@"\" + @$"""//" + "" // é"#, r#"@"\" + @$"""//" + ""  "#),
            ("\"\"\"\n\" // a\n\"\"\" // b", "\"\"\"\n\" // a\n\"\"\"  "),
            ("\"\\é", "\"\\é"),
        ] {
            assert_eq!(without_comments(code), expected);
        }
    }
}
