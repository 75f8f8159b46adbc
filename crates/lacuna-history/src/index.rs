//! The join by run id: chunks in, runs grouped by scenario out.

use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxHashMap;

use crate::run::{Part, Run};
use crate::strings::hash;
use crate::{Chunk, RecordedFile, Totals};

#[derive(Default)]
pub(crate) struct Index {
    pub(crate) runs: Vec<Run>,
    /// Run numbers, by the hash of the run id.
    numbers: HashTable<u32>,
    pub(crate) scenarios: FxHashMap<Arc<str>, Members>,
    pub(crate) totals: Totals,
}

/// The runs of one scenario id, by number.
#[derive(Default)]
pub(crate) struct Members {
    /// Every start that names it, with its file if it has one.
    pub(crate) starts: Vec<(u32, Option<Box<RecordedFile>>)>,
    /// The runs whose last start names it.
    pub(crate) owned: Vec<u32>,
}

/// The runs that the tail has touched, joined again with their sealed parts.
pub(crate) struct Overlay {
    /// Its totals are those of the whole history.
    pub(crate) index: Index,
    /// For each scenario id, the sealed runs that `index` supersedes, ascending.
    pub(crate) superseded: FxHashMap<Arc<str>, Vec<u32>>,
}

impl Index {
    /// `chunks` are in read order.
    pub(crate) fn new(chunks: &[Arc<Chunk>]) -> Self {
        let mut index = Self::joining(chunks, Totals::default());
        index.attribute();
        index
    }

    /// This index as it would be with the chunks of `tail` too, at the cost of the tail alone.
    pub(crate) fn overlay(&self, tail: &[Arc<Chunk>]) -> Overlay {
        let mut index = Self::joining(tail, self.totals.clone());
        let mut superseded: FxHashMap<Arc<str>, Vec<u32>> = FxHashMap::default();
        for run in &mut index.runs {
            let Some(number) = self.number(run.id()) else { continue };
            let sealed = &self.runs[number as usize];
            index.totals.remove_run(sealed);
            for (scenario, _) in sealed.starts() {
                superseded.entry(scenario.into()).or_default().push(number);
            }
            // An append can land in a file that is not the last.
            run.parts.extend(sealed.parts.iter().cloned());
            run.parts.sort_by(|Part { chunk: a, .. }, Part { chunk: b, .. }| {
                (&a.origin, a.lines_before).cmp(&(&b.origin, b.lines_before))
            });
        }
        superseded.values_mut().for_each(|numbers| numbers.sort_unstable());
        index.attribute();
        Overlay { index, superseded }
    }

    fn number(&self, run_id: &str) -> Option<u32> {
        self.numbers
            .find(hash(run_id), |&number| self.runs[number as usize].id() == run_id)
            .copied()
    }

    fn joining(chunks: &[Arc<Chunk>], totals: Totals) -> Self {
        let parts = chunks.iter().map(|chunk| chunk.digest.runs()).sum();
        let (runs, numbers) = (Vec::with_capacity(parts), HashTable::with_capacity(parts));
        let mut index = Self { runs, numbers, totals, ..Self::default() };
        for chunk in chunks {
            index.totals.add_chunk(chunk);
            for run in 0..chunk.digest.runs() as u32 {
                let part = Part { chunk: chunk.clone(), run };
                let number = index.number(part.run_id()).unwrap_or_else(|| {
                    let Self { runs, numbers, .. } = &mut index;
                    let number = runs.len() as u32;
                    numbers.insert_unique(hash(part.run_id()), number, |&other| {
                        hash(runs[other as usize].id())
                    });
                    runs.push(Run::default());
                    number
                });
                index.runs[number as usize].parts.push(part);
            }
        }
        index.runs.shrink_to_fit();
        index
    }

    fn attribute(&mut self) {
        self.runs.iter_mut().for_each(Run::find_repeats);
        let mut scenarios: FxHashMap<&str, Members> = FxHashMap::default();
        for (number, run) in (0..).zip(&self.runs) {
            self.totals.add_run(run);
            let mut starts = run.starts().peekable();
            while let Some((scenario, start)) = starts.next() {
                let members = scenarios.entry(scenario).or_default();
                let file = start.detail.map(|name| RecordedFile {
                    place: start.location.to_place(),
                    name: name.into(),
                });
                members.starts.push((number, file.map(Box::new)));
                if starts.peek().is_none() {
                    members.owned.push(number);
                }
            }
        }
        self.scenarios = scenarios.into_iter().map(|(id, members)| (id.into(), members)).collect();
    }
}
