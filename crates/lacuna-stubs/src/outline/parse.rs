//! Parsing with a bound on the work, counted in steps so that every machine gives the same answer.

use std::cell::Cell;
use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

/// The lexer is fed in pieces, so that reading the same text again and again shows up as steps.
const PIECE_BYTES: usize = 1024;
const FREE_STEPS: usize = 2000;
/// A step is one piece, or 100 operations of the parser. Dense code takes one in about 30 bytes.
const BYTES_PER_STEP: usize = 8;

/// `None` if the text would take far longer than its size warrants.
pub(super) fn parse(grammar: &Language, text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the grammars match the linked tree-sitter");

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
