//! Decoding, ordering and safe display of users' text.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::Source;

/// Decodes UTF-8, or UTF-16 if it has a byte-order mark. The mark is dropped.
pub fn decode(bytes: Vec<u8>) -> Source {
    let (text, _, lossy) = encoding_rs::UTF_8.decode(&bytes);
    Source { text: text.into_owned(), lossy }
}

/// Compares by UTF-16 code unit, the order of every list in a report.
#[inline]
pub fn cmp_utf16(left: &str, right: &str) -> Ordering {
    let words = left.as_bytes().as_chunks::<8>().0.iter().zip(right.as_bytes().as_chunks::<8>().0);
    let shared = 8 * words.take_while(|(left, right)| left == right).count();
    match left.as_bytes()[shared..]
        .iter()
        .zip(&right.as_bytes()[shared..])
        .find(|(left, right)| left != right)
    {
        None => left.len().cmp(&right.len()),
        // UTF-8 puts U+E000..=U+FFFF before the astral planes, and UTF-16 puts them after.
        Some((0xEE..=0xEF, 0xF0..)) => Ordering::Greater,
        Some((0xF0.., 0xEE..=0xEF)) => Ordering::Less,
        Some((left, right)) => left.cmp(right),
    }
}

/// The longest prefix of at most `limit` UTF-16 units.
pub fn truncate_utf16(text: &str, limit: usize) -> &str {
    let mut units = 0;
    for (index, character) in text.char_indices() {
        units += character.len_utf16();
        if units > limit {
            return &text[..index];
        }
    }
    text
}

pub fn ends_with_ignore_case(text: &str, suffix: &str) -> bool {
    let start = text.len().checked_sub(suffix.len());
    start.is_some_and(|start| text.as_bytes()[start..].eq_ignore_ascii_case(suffix.as_bytes()))
}

/// Whether a character would move a terminal's cursor or reorder its text.
pub fn is_hazard(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// U+FFFD for a [hazard](is_hazard) other than a tab. One for one, so that columns hold.
pub fn harmless(character: char) -> char {
    if character != '\t' && is_hazard(character) { char::REPLACEMENT_CHARACTER } else { character }
}

/// [`harmless`] for a whole line, which also gives no [command](COMMANDS).
pub fn harmless_line(line: &str) -> String {
    let line: String = line.chars().map(harmless).collect();
    with_commands_as(line.into(), "\u{FFFD}").into_owned()
}

/// Spells out each [hazard](is_hazard), and the bracket of each [command](COMMANDS).
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hazard) {
        return with_commands_as(text.into(), r"\[");
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_hazard(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    with_commands_as(escaped.into(), r"\[")
}

/// The runners of GitHub Actions and Azure Pipelines obey these anywhere in a line of a job's log.
const COMMANDS: [&str; 2] = ["##[", "##vso["];

/// With `bracket` in place of the bracket of each [command](COMMANDS).
pub(crate) fn with_commands_as<'a>(mut text: Cow<'a, str>, bracket: &str) -> Cow<'a, str> {
    for command in COMMANDS {
        if text.contains(command) {
            text = text.replace(command, &command.replace('[', bracket)).into();
        }
    }
    text
}

/// `1 run`, `2 runs`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `950 ms`, or `1.2 s`.
pub fn duration(milliseconds: u64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        _ => format!("{:.1} s", milliseconds as f64 / 1000.0),
    }
}

/// The candidate that `word` is most likely a slip for, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_WORD: usize = 100;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    let tolerance = (word.chars().count() / 3).max(1);
    let distance = |candidate: &str| strsim::osa_distance(&word, &candidate.to_lowercase());
    candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= LONGEST_WORD)
        .map(|candidate| (distance(candidate), candidate))
        .filter(|&(distance, _)| distance <= tolerance && distance < word.chars().count())
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_each_encoding_without_its_mark() {
        let inputs: [&[u8]; 4] =
            [b"a\xC3\xA9", b"\xEF\xBB\xBFa\xC3\xA9", b"\xFF\xFEa\0\xE9\0", b"\xFE\xFF\0a\0\xE9"];
        for bytes in inputs {
            assert_eq!(decode(bytes.to_vec()), Source { text: "aé".into(), lossy: false });
        }
    }

    #[test]
    fn reports_bytes_it_had_to_replace() {
        assert_eq!(decode(b"a\xE9".to_vec()), Source { text: "a\u{FFFD}".into(), lossy: true });
        assert!(decode(b"\xFF\xFEa\0b".to_vec()).lossy);
        assert!(decode(b"\xFF\xFE\x00\xD8".to_vec()).lossy);
    }

    #[test]
    fn orders_like_utf16() {
        let words = [
            "",
            "a",
            "ab",
            "B",
            "é",
            "\u{D7FF}",
            "\u{E000}",
            "\u{FFFD}",
            "😀",
            "a😀",
            "12345678",
            "12345678a",
            "1234567😀",
            "1234567\u{E000}",
            "a\u{FF5E}",
        ];
        for left in words {
            for right in words {
                assert_eq!(cmp_utf16(left, right), left.encode_utf16().cmp(right.encode_utf16()));
            }
        }
    }

    #[test]
    fn never_truncates_inside_a_pair() {
        assert_eq!(truncate_utf16("a😀b", 2), "a");
        assert_eq!(truncate_utf16("a😀b", 3), "a😀");
        assert_eq!(truncate_utf16("a😀b", 4), "a😀b");
    }

    #[test]
    fn spells_out_terminal_controls() {
        assert_eq!(printable("é\x1b[2J\n\u{9b}\u{202E}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
    }

    #[test]
    fn gives_a_ci_runner_no_command() {
        let text = "a ##[error]b ###vso[task.x]";
        assert_eq!(printable(text), r"a ##\[error]b ###vso\[task.x]");
        assert_eq!(harmless_line(text), text.replace('[', "\u{FFFD}"));
        let json = crate::wire::to_string(&text, crate::wire::Layout::OneLine);
        assert!(!json.contains('[') && serde_json::from_str::<String>(&json).unwrap() == text);
    }

    #[test]
    fn suggests_only_close_words() {
        assert_eq!(nearest("http.rset", ["http.soap", "http.rest"]), Some("http.rest"));
        assert_eq!(nearest("grpc.call", ["http.soap", "http.rest"]), None);
        assert_eq!(nearest("a", ["b"]), None);
    }
}
