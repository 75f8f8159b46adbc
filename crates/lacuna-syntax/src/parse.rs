//! Parsing with a bound on the work, counted in steps so that every machine gives the same answer.

mod generics;

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tree_sitter::{ParseOptions, ParseState, Parser, Point, Tree};

use crate::{Language, Locator};

/// The lexer is fed in pieces, so that reading the same text again and again shows up as steps.
const PIECE_BYTES: usize = 1024;
const FREE_STEPS: usize = 2000;
/// A step is one piece, or 100 operations of the parser.
const BYTES_PER_STEP: usize = 8;
const MAX_RECOVERIES: usize = 20_000;
/// Counting recoveries doubles the time of a parse, so smaller files go without.
const COUNTED_FROM_BYTES: usize = 256 << 10;

/// The text would take far more time or memory than its size warrants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooComplex;

/// A syntax error is no failure: the tree then holds error nodes. Its offsets are those of `text`.
pub fn parse(language: Language, text: &str) -> Result<Tree, TooComplex> {
    parse_without(language, text, &[])
}

/// Parses all but `left_out`, which are runs of whole lines, in order.
pub fn parse_without(
    language: Language,
    text: &str,
    left_out: &[Range<usize>],
) -> Result<Tree, TooComplex> {
    let text = &*with_line_feeds(text);
    if generics::run_away(language, text) {
        return Err(TooComplex);
    }
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()).expect("the grammars match the linked tree-sitter");
    if !left_out.is_empty() {
        parser.set_included_ranges(&between(text, left_out)).expect("the lines are in order");
    }
    let recoveries = Arc::new(AtomicUsize::new(0));
    if text.len() >= COUNTED_FROM_BYTES {
        count_recoveries(&mut parser, recoveries.clone());
    }

    let steps_left = Cell::new(FREE_STEPS + text.len() / BYTES_PER_STEP);
    let step = || steps_left.replace(steps_left.get().saturating_sub(1)) > 0;
    let mut read = |offset: usize, _| {
        let rest = text.as_bytes().get(offset..).filter(|_| step()).unwrap_or_default();
        &rest[..rest.len().min(PIECE_BYTES)]
    };
    let mut progress = |_: &ParseState| {
        let goes_on = step() && recoveries.load(Ordering::Relaxed) <= MAX_RECOVERIES;
        if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut read, None, Some(options)).filter(|_| step()).ok_or(TooComplex)
}

/// The grammars do not end a line at a lone CR. Offsets stay as they are.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return Cow::Borrowed(text);
    }
    let lines: Vec<_> = text.split("\r\n").map(|line| line.replace('\r', "\n")).collect();
    Cow::Owned(lines.join("\r\n"))
}

/// Each syntax error is one step, but costs as much as thousands. Only the log tells of them.
fn count_recoveries(parser: &mut Parser, count: Arc<AtomicUsize>) {
    parser.set_logger(Some(Box::new(move |_, message| {
        if message.starts_with("resume version") {
            count.fetch_add(1, Ordering::Relaxed);
        }
    })));
}

fn between(text: &str, gaps: &[Range<usize>]) -> Vec<tree_sitter::Range> {
    let mut locator = Locator::new(text);
    let mut point = |offset| {
        let position = locator.advance(offset);
        Point::new(position.line as usize - 1, position.column as usize - 1)
    };
    let starts = [0].into_iter().chain(gaps.iter().map(|gap| gap.end));
    let ends = gaps.iter().map(|gap| gap.start).chain([text.len()]);
    let range = |(start_byte, end_byte)| {
        let (start_point, end_point) = (point(start_byte), point(end_byte));
        tree_sitter::Range { start_byte, end_byte, start_point, end_point }
    };
    starts.zip(ends).map(range).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_tells_of_each_syntax_error() {
        let recoveries = |text: &str| {
            let (mut parser, count) = (Parser::new(), Arc::default());
            parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).unwrap();
            count_recoveries(&mut parser, Arc::clone(&count));
            parser.parse(text, None).unwrap();
            count.load(Ordering::Relaxed)
        };
        assert_eq!(recoveries(&"a = 1;\n".repeat(50)), 0);
        assert!(recoveries(&"a = ) 1;\n".repeat(50)) >= 50);
    }
}
