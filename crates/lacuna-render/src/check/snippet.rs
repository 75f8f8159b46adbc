//! The source lines of findings, redacted.

use std::ops::{Range, RangeInclusive};

use lacuna_db::{Db, File, Finding, LineIndex, text};
use lacuna_redact::redact;
use rustc_hash::FxHashMap;

/// Redacts each file once.
pub(super) struct Snippets<'a> {
    db: &'a dyn Db,
    files: FxHashMap<File, Vec<String>>,
}

impl<'a> Snippets<'a> {
    pub(super) fn new(db: &'a dyn Db) -> Self {
        Self { db, files: FxHashMap::default() }
    }

    /// Those of the numbered lines that the finding's file has.
    pub(super) fn lines(
        &mut self,
        finding: &Finding,
        numbers: RangeInclusive<u32>,
    ) -> Vec<(u32, String)> {
        let Some(file) = finding.file else { return Vec::new() };
        let lines = self.files.entry(file).or_insert_with(|| {
            let text =
                file.content(self.db).as_ref().map_or(String::new(), |source| redact(&source.text));
            let index = LineIndex::new(text.trim_end());
            (1..).map_while(|number| index.line(number)).map(str::to_owned).collect()
        });
        let line = |number: u32| {
            Some((
                number,
                lines.get(number.checked_sub(1)? as usize)?.chars().map(text::harmless).collect(),
            ))
        };
        numbers.filter_map(line).collect()
    }

    /// The finding's own line, unless that is blank.
    pub(super) fn line(&mut self, finding: &Finding) -> Option<String> {
        let number = finding.position.line;
        self.lines(finding, number..=number)
            .pop()
            .map(|(_, line)| line)
            .filter(|line| !line.trim().is_empty())
    }
}

/// The bytes of its line that a finding points at: up to its subject if that is there, else the rest.
pub(super) fn highlight(line: &str, finding: &Finding) -> Range<usize> {
    let start = line
        .char_indices()
        .nth(finding.position.column.saturating_sub(1) as usize)
        .map_or(line.len(), |(at, _)| at);
    let subject = line[start..].find(&finding.subject).filter(|_| !finding.subject.is_empty());
    start..subject.map_or(line.trim_end().len().max(start), |at| start + at + finding.subject.len())
}
