//! One update of `--watch`, whatever the command.

use std::time::Duration;

use crate::style::{DIM, ERROR, GOOD, WARNING};

/// How many findings each list spells out.
const LISTED: usize = 12;

#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Resolved,
    Unknown,
    Appeared,
}

pub struct Update {
    /// The first line of each is a heading.
    pub(crate) changes: Vec<String>,
    summary: String,
}

impl Update {
    /// `summary` is how things stand now.
    pub fn new(summary: String) -> Self {
        Self { changes: Vec::new(), summary }
    }

    pub(crate) fn list<T>(
        mut self,
        mark: Mark,
        items: &[T],
        describe: impl Fn(&T) -> String,
    ) -> Self {
        let (style, label) = match mark {
            Mark::Resolved => (GOOD, "- resolved"),
            Mark::Unknown => (WARNING, "? unknown "),
            Mark::Appeared => (ERROR, "+ appeared"),
        };
        let more = items.len().checked_sub(LISTED).filter(|more| *more > 0);
        for text in items
            .iter()
            .take(LISTED)
            .map(describe)
            .chain(more.map(|more| format!("and {more} more")))
        {
            self.changes.push(format!("{style}{label}{style:#}  {}\n", text.trim_end()));
        }
        self
    }

    /// `None` if it lists nothing, and the summary is as it was.
    pub(crate) fn unless_as(self, summary_before: &str) -> Option<Self> {
        (!self.changes.is_empty() || self.summary != summary_before).then_some(self)
    }

    pub fn text(&self, took: Duration) -> String {
        let (lists, summary, milliseconds) =
            (self.changes.concat(), &self.summary, took.as_secs_f64() * 1000.0);
        let gap = if summary.ends_with('\n') { "" } else { " " };
        format!("\n{lists}{summary}{gap}{DIM}Updated in {milliseconds:.1} ms.{DIM:#}\n")
    }
}
