//! Where history may be cut into blocks. Lines end at LF, CR or CRLF.

/// The longest line, in UTF-16 units.
pub(crate) const MAX_LINE_UNITS: usize = 1 << 20;

/// A line of more bytes than this is over the limit whatever it holds, so the rest can be dropped.
pub const MAX_LINE_BYTES: usize = 3 * MAX_LINE_UNITS;

/// The start of the second line. A CR at the very end starts none: an LF may yet follow it.
pub fn next_start(bytes: &[u8]) -> Option<usize> {
    let end = memchr::memchr2(b'\n', b'\r', bytes)?;
    match bytes[end..] {
        [b'\r'] => None,
        [b'\r', b'\n', ..] => Some(end + 2),
        _ => Some(end + 1),
    }
}

/// The length of the whole lines at the front, by the same rule as [`next_start`].
pub fn whole_length(bytes: &[u8]) -> usize {
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn never_cuts_between_cr_and_lf() {
        let cuts = |text: &str| (next_start(text.as_bytes()), whole_length(text.as_bytes()));
        assert_eq!(cuts("a"), (None, 0));
        assert_eq!(cuts("a\r"), (None, 0));
        assert_eq!(cuts("a\r\nb\r"), (Some(3), 3));
        assert_eq!(cuts("a\r\r"), (Some(2), 2));
        assert_eq!(cuts("a\nb\rc"), (Some(2), 4));
    }
}
