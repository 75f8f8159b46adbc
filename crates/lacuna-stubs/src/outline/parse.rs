//! Parsing with a bound on the work, counted in steps so that every machine gives the same answer.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Point, Tree};

/// The lexer is fed in pieces, so that reading the same text again and again shows up as steps.
const PIECE_BYTES: usize = 1024;
const FREE_STEPS: usize = 2000;
/// A step is one piece, or 100 operations of the parser.
const BYTES_PER_STEP: usize = 8;
const MAX_OPEN_GENERICS: usize = 500;

/// `None` if the text would take far longer than its size warrants. `left_out` are whole lines.
pub(super) fn parse(grammar: &Language, text: &str, left_out: &[Range<usize>]) -> Option<Tree> {
    if has_runaway_generics(grammar, text) {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the grammars match the linked tree-sitter");
    if !left_out.is_empty() {
        parser.set_included_ranges(&between(text, left_out)).ok()?;
    }

    let steps_left = Cell::new(FREE_STEPS + text.len() / BYTES_PER_STEP);
    let step = || steps_left.replace(steps_left.get().saturating_sub(1)) > 0;
    let mut read = |offset: usize, _| {
        let rest = text.as_bytes().get(offset..).filter(|_| step()).unwrap_or_default();
        &rest[..rest.len().min(PIECE_BYTES)]
    };
    let mut progress =
        |_: &ParseState| if step() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut read, None, Some(options)).filter(|_| step())
}

/// Java's grammar takes quadratic memory for `a<a<a<...`, in one step that cannot be stopped.
fn has_runaway_generics(grammar: &Language, text: &str) -> bool {
    let mut open = 0_usize;
    *grammar == tree_sitter_java::LANGUAGE.into()
        && text.bytes().any(|byte| {
            match byte {
                b'<' => open += 1,
                b'>' => open = open.saturating_sub(1),
                b';' => open = 0,
                _ => {}
            }
            open > MAX_OPEN_GENERICS
        })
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
