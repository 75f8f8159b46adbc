//! Parsing with a bound on the work, counted in steps so that every machine gives the same answer.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Point, Tree};

use super::generics;

/// The lexer is fed in pieces, so that reading the same text again and again shows up as steps.
const PIECE_BYTES: usize = 1024;
const FREE_STEPS: usize = 2000;
/// A step is one piece, or 100 operations of the parser.
const BYTES_PER_STEP: usize = 8;
const MAX_RECOVERIES: usize = 20_000;
/// Counting recoveries doubles the time of a parse, so smaller files go without.
const COUNTED_FROM_BYTES: usize = 256 << 10;

/// `None` if the text would take far longer than its size warrants. `left_out` are whole lines.
pub(super) fn parse(grammar: &Language, text: &str, left_out: &[Range<usize>]) -> Option<Tree> {
    if generics::run_away(grammar, text) {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the grammars match the linked tree-sitter");
    if !left_out.is_empty() {
        parser.set_included_ranges(&between(text, left_out)).ok()?;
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
    parser.parse_with_options(&mut read, None, Some(options)).filter(|_| step())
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
    let mut locator = super::Locator::new(text);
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
