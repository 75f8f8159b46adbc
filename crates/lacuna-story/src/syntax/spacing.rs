//! The spaces that YAML 1.2 demands and Go's parsers do without: before a further line of quotes
//! or brackets, before a comment that follows them, and in `{a:[1]}`. No line changes its number.

/// The text with those spaces. `None` if it lacks none, or a quote or bracket is never closed.
pub(super) fn widened(text: &str) -> Option<String> {
    let mut scanner = Scanner::default();
    let mut widened = String::new();
    for line in text.split_inclusive('\n') {
        scanner.line(line.trim_end().as_bytes());
        let mut copied = 0;
        for (at, spaces) in scanner.gaps.drain(..) {
            widened.extend([&line[copied..at], &" ".repeat(spaces)]);
            copied = at;
        }
        widened += &line[copied..];
        // Many short lines under one deep key would take quadratic memory.
        if widened.len() > 4 * text.len() {
            return None;
        }
    }
    (!scanner.is_open() && widened.len() > text.len()).then_some(widened)
}

#[derive(Default)]
struct Scanner {
    /// The column of the last key or dash outside brackets.
    owner: usize,
    /// Whether the lines under the owner belong to a plain or block scalar.
    in_text: bool,
    quote: Option<u8>,
    brackets: usize,
    /// Whether a plain scalar has begun inside brackets, in which a quote opens nothing.
    in_word: bool,
    /// Where the current line lacks spaces, and how many.
    gaps: Vec<(usize, usize)>,
}

impl Scanner {
    fn is_open(&self) -> bool {
        self.quote.is_some() || self.brackets > 0
    }

    fn line(&mut self, line: &[u8]) {
        let indent = line.iter().take_while(|&&byte| byte == b' ').count();
        if line.is_empty() || self.in_text && indent > self.owner {
            return;
        }
        self.in_text = false;
        if self.is_open() {
            self.gaps.push((0, (self.owner + 2).saturating_sub(indent)));
            self.enclosed(line, indent);
        } else {
            self.block(line, indent);
        }
    }

    fn block(&mut self, line: &[u8], mut at: usize) {
        while let Some(&first) = line.get(at) {
            let find = |is_end: &dyn Fn(usize) -> bool| (at..line.len()).find(|&at| is_end(at));
            let end = match first {
                b'#' => return,
                b' ' | b'\t' => {
                    at += 1;
                    continue;
                }
                b'&' | b'!' => {
                    at = find(&|at| is_blank(line, at)).unwrap_or(line.len());
                    continue;
                }
                b'-' if is_blank(line, at + 1) => Some(at),
                b'"' | b'\'' | b'[' | b'{' => {
                    Some(self.enclosed(line, at)).filter(|&end| ends_key(line, end))
                }
                _ => {
                    let end = find(&|at| ends_key(line, at) || starts_comment(line, at));
                    let end = end.filter(|&end| ends_key(line, end));
                    self.in_text = end.is_none();
                    end
                }
            };
            let Some(end) = end else { return };
            (self.owner, at) = (at, end + 1);
        }
    }

    /// Reads to the end of the outermost quotes or brackets, or else of the line.
    fn enclosed(&mut self, line: &[u8], mut at: usize) -> usize {
        while at < line.len() && (self.quote.is_some() || !starts_comment(line, at)) {
            let (byte, next) = (line[at], line.get(at + 1).copied());
            at += 1;
            let mut has_closed = false;
            match (self.quote, byte, next) {
                (Some(b'"'), b'\\', _) | (Some(b'\''), b'\'', Some(b'\'')) => at += 1,
                (Some(quote), ..) if quote == byte => (self.quote, has_closed) = (None, true),
                (Some(_), ..) | (None, b' ' | b'\t', _) => {}
                (None, b'"' | b'\'', _) if !self.in_word => self.quote = Some(byte),
                (None, b'[' | b'{', _) => {
                    (self.brackets, self.in_word) = (self.brackets + 1, false)
                }
                (None, b']' | b'}', _) => {
                    self.brackets = self.brackets.saturating_sub(1);
                    (self.in_word, has_closed) = (false, true);
                }
                (None, b':', Some(b'[' | b'{')) => self.gaps.push((at, 1)),
                (None, b':', _) => self.in_word &= !is_blank(line, at),
                (None, ..) => self.in_word = byte != b',',
            }
            if has_closed && next == Some(b'#') {
                self.gaps.push((at, 1));
                break;
            }
            if !self.is_open() {
                break;
            }
        }
        at
    }
}

fn is_blank(line: &[u8], at: usize) -> bool {
    line.get(at).is_none_or(u8::is_ascii_whitespace)
}

fn ends_key(line: &[u8], at: usize) -> bool {
    line.get(at) == Some(&b':') && is_blank(line, at + 1)
}

fn starts_comment(line: &[u8], at: usize) -> bool {
    line[at] == b'#' && (at == 0 || is_blank(line, at - 1))
}

#[cfg(test)]
mod tests {
    use crate::Value;

    #[test]
    fn reads_what_go_reads() {
        for (text, expected) in [
            ("k:\n  a: \"x\n  y\\\"\n\nz\"\n  b: 'it''s\n so'", "map[a:x y\"\nz b:it's so]"),
            ("k:\r\n  a: [1,\r\n  it's, # ]\r\n\"]\"\r\n]\r\n", "map[a:[1 it's ]]]"),
            (
                "k:\n- a: &x [\n  {b: 1},\n]\n- {c: *x,\nd: 2}",
                "[map[a:[map[b:1]]] map[c:[map[b:1]] d:2]]",
            ),
            ("k:\n  'a': {b:[1]}# \"\n  c: \"d\"#e", "map[a:map[b:[1]] c:d]"),
            (
                "k:\n  a: |\n    \"x\n    y\n  b: it's\n    [so\n  c: [\n1]",
                "map[a:\"x\ny\n b:it's [so c:[1]]",
            ),
        ] {
            assert_eq!(Value::parse(text).unwrap().get("k").unwrap().to_string(), expected);
        }
    }

    #[test]
    fn a_fault_keeps_its_line() {
        let line = |text| Value::parse(text).unwrap_err().position.line;
        assert_eq!(line("k:\n  a: \"open\n  b: 1\nc: 2"), 2);
        assert_eq!(line("k:\n  a: [\n1]\n  b: c: d"), 4);
    }
}
