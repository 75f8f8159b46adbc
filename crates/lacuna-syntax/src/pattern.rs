//! Regular expressions over bytes, compiled on first use.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// `\w`, `\b` and letter case are ASCII, which keeps every search on the fast engines.
pub struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            RegexBuilder::new(self.source).unicode(false).build().expect("a valid pattern")
        })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    /// Each match, or its first group if the pattern has one, with its offset.
    pub fn find<'t>(&self, text: &'t str) -> impl Iterator<Item = (usize, &'t str)> {
        self.regex().captures_iter(text.as_bytes()).filter_map(move |groups| {
            let found = groups.get(1).or(groups.get(0))?;
            Some((found.start(), text.get(found.range())?))
        })
    }
}
