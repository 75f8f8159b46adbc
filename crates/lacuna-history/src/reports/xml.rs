//! The tags of an XML report, one at a time. Text is passed over unless it is asked for.
//!
//! Runners write XML that a strict parser refuses, so only broken markup is an error. No DTD is
//! read, and no entity but XML's own is resolved.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::escape::{resolve_xml_entity, unescape_with};
use quick_xml::events::{BytesStart, Event};

const MAX_DEPTH: usize = 256;
/// How much of an element's text is looked at for a message.
const TEXT_BYTES: u64 = 2048;
const CDATA: &[u8] = b"<![CDATA[";

/// What a format makes of the tags. An empty element opens and closes.
pub(super) trait Visitor {
    /// Gives whether it wants the start of the element's text.
    fn open(&mut self, name: &str, tag: &BytesStart<'_>) -> bool;
    fn text(&mut self, text: &str);
    fn close(&mut self, name: &str);
}

pub(super) struct Document<R> {
    reader: Reader<R>,
    buffer: Vec<u8>,
}

impl<R: BufRead> Document<R> {
    pub(super) fn new(input: R) -> Self {
        let mut reader = Reader::from_reader(input);
        let config = reader.config_mut();
        (config.allow_dangling_amp, config.check_end_names) = (true, false);
        config.allow_unmatched_ends = true;
        Self { reader, buffer: Vec::new() }
    }

    /// The first element, and whether it is empty.
    pub(super) fn root(&mut self) -> Result<(BytesStart<'static>, bool), String> {
        loop {
            self.buffer.clear();
            match self.reader.read_event_into(&mut self.buffer).map_err(describe)? {
                Event::Start(tag) => return Ok((tag.into_owned(), false)),
                Event::Empty(tag) => return Ok((tag.into_owned(), true)),
                Event::Eof => return Err("it ends before its first element".to_owned()),
                _ => {}
            }
        }
    }

    /// How many bytes have been read.
    pub(super) fn position(&self) -> u64 {
        self.reader.buffer_position()
    }

    /// Visits all that follows the root's start tag, which may be several documents in a row.
    pub(super) fn visit(
        mut self,
        mut depth: usize,
        visitor: &mut impl Visitor,
    ) -> Result<(), String> {
        loop {
            self.skip_text().map_err(|error| error.to_string())?;
            self.buffer.clear();
            match self.reader.read_event_into(&mut self.buffer).map_err(describe)? {
                Event::Start(_) if depth == MAX_DEPTH => {
                    return Err(format!("its elements nest more than {MAX_DEPTH} deep"));
                }
                Event::Start(tag) => {
                    depth += 1;
                    if visitor.open(tag.local_name().as_ref(), &tag) {
                        visitor.text(&self.start_of_text().map_err(|error| error.to_string())?);
                    }
                }
                Event::Empty(tag) => {
                    let name = tag.local_name();
                    visitor.open(name.as_ref(), &tag);
                    visitor.close(name.as_ref());
                }
                Event::End(tag) => {
                    depth = depth.saturating_sub(1);
                    visitor.close(tag.local_name().as_ref());
                }
                Event::Eof if depth == 0 => return Ok(()),
                Event::Eof => return Err(CUT_SHORT.to_owned()),
                _ => {}
            }
        }
    }

    /// Moves to the next tag. The parser would copy the text on the way, and that can be huge.
    fn skip_text(&mut self) -> io::Result<()> {
        let input = self.reader.get_mut();
        while skip_to_markup(input)? && input.fill_buf()?.starts_with(CDATA) {
            input.consume(CDATA.len());
            skip_cdata(input)?;
        }
        Ok(())
    }

    fn start_of_text(&mut self) -> io::Result<String> {
        let (input, mut bytes) = (self.reader.get_mut(), Vec::new());
        while let available @ [first, ..] = input.fill_buf()?
            && *first != b'<'
            && (bytes.len() as u64) < TEXT_BYTES
        {
            let end = memchr::memchr(b'<', available).unwrap_or(available.len());
            input.take((end as u64).min(TEXT_BYTES)).read_to_end(&mut bytes)?;
        }
        if !bytes.trim_ascii().is_empty() || !input.fill_buf()?.starts_with(CDATA) {
            return Ok(unescape(&String::from_utf8_lossy(&bytes)).into_owned());
        }
        input.consume(CDATA.len());
        let available = input.fill_buf()?;
        let start = &available[..available.len().min(TEXT_BYTES as usize)];
        let end = memchr::memmem::find(start, b"]]>").unwrap_or(start.len());
        let text = String::from_utf8_lossy(&start[..end]).into_owned();
        skip_cdata(input)?;
        Ok(text)
    }
}

const CUT_SHORT: &str = "it is cut short";

fn describe(error: quick_xml::Error) -> String {
    match error {
        quick_xml::Error::Io(error) => error.to_string(),
        // The parser's own words may quote the report.
        quick_xml::Error::Syntax(_) => format!("{CUT_SHORT}, or a tag is broken"),
        _ => "its XML is broken".to_owned(),
    }
}

/// Gives whether there is any.
fn skip_to_markup(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let available = input.fill_buf()?;
        let (found, length) = (memchr::memchr(b'<', available), available.len());
        input.consume(found.unwrap_or(length));
        if found.is_some() || length == 0 {
            return Ok(found.is_some());
        }
    }
}

fn skip_cdata(input: &mut impl BufRead) -> io::Result<()> {
    // The two bytes before the buffer, since `]]>` may lie across its edge.
    let mut last = [0; 2];
    loop {
        let available = input.fill_buf()?;
        let before = |at: usize, back: usize| match at.checked_sub(back) {
            Some(index) => available[index],
            None => last[2 + at - back],
        };
        let mut ends = memchr::memchr_iter(b'>', available);
        let end = ends.find(|&at| [before(at, 2), before(at, 1)] == *b"]]");
        let length = available.len();
        last = [before(length, 2), before(length, 1)];
        input.consume(end.map_or(length, |end| end + 1));
        if end.is_some() || length == 0 {
            return Ok(());
        }
    }
}

/// The values of the named attributes, each empty if it is absent.
#[inline]
pub(super) fn attributes<'a, const N: usize>(
    tag: &'a BytesStart<'_>,
    names: [&str; N],
) -> [Cow<'a, str>; N] {
    let mut values = [const { Cow::Borrowed("") }; N];
    let mut rest = tag.attributes_raw();
    let has_entity = memchr::memchr(b'&', rest.as_bytes()).is_some();
    while let Some((key, value)) = next_attribute(&mut rest) {
        if let Some(index) = names.iter().position(|name| *name == key) {
            values[index] = if has_entity { unescape(value) } else { Cow::Borrowed(value) };
        }
    }
    values
}

/// The parser's own iterator goes byte by byte, which was a fifth of the time of a report.
#[inline(always)]
fn next_attribute<'a>(rest: &mut &'a str) -> Option<(&'a str, &'a str)> {
    let equals = rest.bytes().position(|byte| byte == b'=')?;
    let (key, quoted) = (rest[..equals].trim_ascii(), rest[equals + 1..].trim_ascii_start());
    let quote = *quoted.as_bytes().first().filter(|byte| matches!(byte, b'"' | b'\''))?;
    let end = 1 + memchr::memchr(quote, &quoted.as_bytes()[1..])?;
    *rest = &quoted[end + 1..];
    Some((key, &quoted[1..end]))
}

fn unescape(raw: &str) -> Cow<'_, str> {
    let resolve = |name: &str| resolve_xml_entity(name).or(Some("\u{FFFD}"));
    match raw.contains('&') {
        true => unescape_with(raw, resolve).unwrap_or(Cow::Borrowed(raw)),
        false => Cow::Borrowed(raw),
    }
}

/// From seconds. Surefire writes `1,234.5`, and .NET may write `0,5`.
pub(super) fn milliseconds(seconds: &str) -> f64 {
    // Nearly every test takes less than a second.
    if let Some(Ok(whole)) =
        seconds.strip_prefix("0.").filter(|it| it.len() == 3).map(u16::from_str)
    {
        return whole.into();
    }
    let with_commas = || seconds.replace(',', if seconds.contains('.') { "" } else { "." }).parse();
    seconds.parse::<f64>().or_else(|_| with_commas()).unwrap_or_default() * 1000.0
}
