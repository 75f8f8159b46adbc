//! What the history says of one scenario id.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::chunk::Location;
use crate::run::{Marked, Run};
use crate::{Place, Timestamp, Verdict};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// How many starts name it. With none, it never ran.
    pub starts: u64,
    /// The files that those starts record: where each is first seen, and how often. In read order.
    pub files: Vec<(RecordedFile, u64)>,
    /// The completions of the runs it owns, by the starts those runs went through.
    pub completions: BTreeMap<Lineage, u64>,
    /// Of the runs it owns, the one that started last.
    pub newest_run: Option<NewestRun>,
    /// Sorted by step id.
    steps: Vec<(Box<str>, Tally)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct NewestRun {
    pub id: String,
    pub started: Timestamp,
    /// It is over, or its environment failed, and it completed no step.
    pub came_to_nothing: bool,
    /// What the newest run that has `environment-error` events names in them. Sorted.
    pub failed_resources: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordedFile {
    pub place: Place,
    pub name: Arc<str>,
}

/// The scenario id and file of each start of a run. Empty if none records a file.
pub type Lineage = Vec<(Arc<str>, Option<Arc<str>>)>;

/// The observations of one step. There is at least one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    counts: [u32; 4],
    pub distinct_runs: u32,
    pub last_observed: Timestamp,
}

impl Tally {
    pub fn count(&self, verdict: Verdict) -> u32 {
        self.counts[verdict as usize]
    }
}

impl Summary {
    pub fn step(&self, id: &str) -> Option<&Tally> {
        let index = self.steps.binary_search_by(|(step, _)| (**step).cmp(id)).ok()?;
        Some(&self.steps[index].1)
    }

    /// Sorted by step id.
    pub fn steps(&self) -> impl Iterator<Item = (&str, &Tally)> {
        self.steps.iter().map(|(step, tally)| (&**step, tally))
    }

    pub(crate) fn new<'a>(
        starts: impl Iterator<Item = Option<&'a RecordedFile>>,
        owned: impl Iterator<Item = &'a Run>,
    ) -> Self {
        let mut summary = Self::default();
        let mut files: FxHashMap<&str, (&RecordedFile, u64)> = FxHashMap::default();
        for file in starts {
            summary.starts += 1;
            if let Some(file) = file {
                let (first, count) = files.entry(&file.name).or_insert((file, 0));
                (*first, *count) = (file.min(first), *count + 1);
            }
        }
        summary.files = files.into_values().map(|(file, count)| (file.clone(), count)).collect();
        summary.files.sort();

        let mut steps = Steps::default();
        let (mut newest, mut newest_with_errors) = (Newest::default(), Newest::default());
        for (ordinal, run) in owned.enumerate() {
            let (mut last_start, mut has_file, mut has_errors) = (None, false, false);
            run.marks().for_each(|mark| match mark.scenario {
                Some(_) => (last_start, has_file) = (Some(mark), has_file || mark.detail.is_some()),
                None => has_errors = true,
            });
            let lineage = if has_file { lineage(run) } else { Lineage::new() };
            *summary.completions.entry(lineage).or_default() += steps.add(ordinal, run);
            newest.offer(last_start, run);
            newest_with_errors.offer(last_start.filter(|_| has_errors), run);
        }
        summary.newest_run = newest.0.map(|(start, run)| {
            let is_over = run.has_ended() || errors(run).next().is_some();
            let resources = newest_with_errors.0.iter().flat_map(|(_, run)| errors(run).flatten());
            NewestRun {
                id: run.id().to_owned(),
                started: start.time,
                came_to_nothing: is_over && run.completions().next().is_none(),
                failed_resources: Vec::from_iter(BTreeSet::from_iter(resources.map(str::to_owned))),
            }
        });
        summary.steps = steps
            .counters
            .into_iter()
            .map(|counter| (counter.step.into(), counter.tally))
            .collect();
        summary.steps.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
        summary
    }
}

fn lineage(run: &Run) -> Lineage {
    run.starts().map(|(scenario, start)| (scenario.into(), start.detail.map(Arc::from))).collect()
}

/// The resource of each environment error, if it names one.
fn errors(run: &Run) -> impl Iterator<Item = Option<&str>> {
    run.marks().filter(|mark| mark.scenario.is_none()).map(|error| error.detail)
}

#[derive(Default)]
struct Newest<'a>(Option<(Marked<'a>, &'a Run)>);

impl<'a> Newest<'a> {
    fn offer(&mut self, start: Option<Marked<'a>>, run: &'a Run) {
        let key = |start: Marked<'a>| (start.time.instant(), start.location);
        if start.map(key) > self.0.map(|(start, _)| key(start)) {
            self.0 = start.map(|start| (start, run));
        }
    }
}

#[derive(Default)]
struct Steps<'a> {
    /// In order of first appearance.
    counters: Vec<Counter<'a>>,
    positions: FxHashMap<&'a str, usize>,
}

struct Counter<'a> {
    step: &'a str,
    tally: Tally,
    last_location: Location<'a>,
    last_run: usize,
}

impl<'a> Steps<'a> {
    /// Counts a run's completions, and gives how many it has.
    fn add(&mut self, ordinal: usize, run: &'a Run) -> u64 {
        let (mut completions, mut next) = (0, 0);
        run.completions().for_each(|done| {
            completions += 1;
            // Runs of one scenario list their steps in one order, so a guess saves the hashing.
            if self.counters.get(next).is_none_or(|counter| counter.step != done.step) {
                next = *self.positions.entry(done.step).or_insert(self.counters.len());
            }
            if next == self.counters.len() {
                let tally = Tally { counts: [0; 4], distinct_runs: 1, last_observed: done.time };
                self.counters.push(Counter {
                    step: done.step,
                    tally,
                    last_location: done.location,
                    last_run: ordinal,
                });
            }
            let Counter { tally, last_location, last_run, .. } = &mut self.counters[next];
            next += 1;
            tally.counts[done.verdict as usize] += 1;
            tally.distinct_runs += u32::from(std::mem::replace(last_run, ordinal) != ordinal);
            let later = done.time.instant().cmp(&tally.last_observed.instant());
            if later.then_with(|| (*last_location).cmp(&done.location)).is_gt() {
                (tally.last_observed, *last_location) = (done.time, done.location);
            }
        });
        completions
    }
}
