//! Source code as syntax trees: the grammars, bounded parsing, test paths and base classes.
//!
//! Plain functions. Each analysis keeps what it needs of a tree in a query of its own.
//! This crate is internal to lacuna and has no stable API.

pub mod hierarchy;
mod language;
mod locator;
pub mod nodes;
mod parse;
mod pattern;
mod test_code;

pub use language::{Language, is_source};
pub use locator::Locator;
pub use parse::{TooComplex, parse, parse_without, with_line_feeds};
pub use pattern::Pattern;
pub use test_code::{is_test_path, is_test_support_path};
