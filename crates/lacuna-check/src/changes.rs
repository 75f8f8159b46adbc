//! What appeared and what was resolved between two reports.

use rustc_hash::FxHashSet;

use crate::{Entry, Report};

pub struct Changes {
    pub appeared: Vec<Entry>,
    pub resolved: Vec<Entry>,
}

/// The findings that stand, as far as anyone knows: a suite that breaks resolves none of its own.
#[derive(Default)]
pub struct Standing(Vec<Entry>);

impl Standing {
    pub fn advance(&mut self, report: &Report) -> Changes {
        let missing_from = |known: &[Entry], candidates: &[Entry]| {
            let known: FxHashSet<_> = known.iter().map(|entry| entry.finding.id).collect();
            candidates
                .iter()
                .filter(|entry| !known.contains(&entry.finding.id))
                .cloned()
                .collect::<Vec<_>>()
        };
        let appeared = missing_from(&self.0, &report.entries);
        let gone = missing_from(&report.entries, &self.0).into_iter();
        let (unknown, resolved): (Vec<_>, _) =
            gone.partition(|it| report.unknown.hides(it.finding.kind.analysis, &it.finding.path));
        self.0 = report.entries.iter().cloned().chain(unknown).collect();
        Changes { appeared, resolved }
    }
}
