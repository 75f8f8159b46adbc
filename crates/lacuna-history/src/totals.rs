//! What is counted over the whole history, whichever scenarios are declared.

use lacuna_db::{Warning, text};

use crate::digest::MAX_FLAWS;
use crate::event::Flaw;
use crate::run::Run;
use crate::{Chunk, Place, Timestamp};

/// The same whatever order chunks and runs are added in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub runs: u64,
    pub skipped_lines: u64,
    /// Completions whose run has no start.
    pub unbound_completions: u64,
    pub first: Option<(Timestamp, Place)>,
    pub last: Option<(Timestamp, Place)>,
    /// The first few, in read order.
    flaws: Vec<(Place, Flaw)>,
    repeats: u64,
    first_repeat: Option<Place>,
}

impl Totals {
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings: Vec<_> =
            self.flaws.iter().map(|(place, flaw)| place.warning(flaw.to_string())).collect();
        let named = self.flaws.iter().filter(|(_, flaw)| *flaw != Flaw::NotUtf8).count() as u64;
        if self.skipped_lines > named {
            let more = text::count(self.skipped_lines - named, "more event line");
            warnings.push(Warning::general(format!("{more} skipped")));
        }
        warnings.extend(self.first_repeat.iter().map(|place| {
            let repeats = text::count(self.repeats, "duplicate event");
            place.warning(format!(
                "{repeats} counted once, the first of them here; was a file copied?"
            ))
        }));
        warnings
    }

    pub(crate) fn add_chunk(&mut self, chunk: &Chunk) {
        let digest = &chunk.digest;
        self.skipped_lines += digest.skipped;
        if !digest.flaws.is_empty() {
            self.flaws.extend(
                digest.flaws.iter().map(|&(spot, flaw)| (chunk.locate(spot).to_place(), flaw)),
            );
            self.flaws.sort_by(|(left, _), (right, _)| left.cmp(right));
            self.flaws.truncate(MAX_FLAWS);
        }
        let Some([first, last]) = digest.span else { return };
        for (best, (time, spot), direction) in
            [(&mut self.first, first, 1), (&mut self.last, last, -1)]
        {
            let place = chunk.locate(spot).to_place();
            // On a tie the first read wins, which decides the offset that is reported.
            let beats = |(other, other_place): &(Timestamp, Place)| {
                (direction * time.instant(), &place) < (direction * other.instant(), other_place)
            };
            if best.as_ref().is_none_or(beats) {
                *best = Some((time, place));
            }
        }
    }

    pub(crate) fn add_run(&mut self, run: &Run) {
        self.runs += u64::from(run.is_counted());
        self.unbound_completions += unbound_completions(run);
        let repeated = run.repeated();
        self.repeats += repeated.len() as u64;
        if let Some(first) = repeated.into_iter().min() {
            self.first_repeat =
                self.first_repeat.take().into_iter().chain([first.to_place()]).min();
        }
    }

    /// For a run that is about to be added again with more events. Its repeats can only grow.
    pub(crate) fn remove_run(&mut self, run: &Run) {
        self.runs -= u64::from(run.is_counted());
        self.unbound_completions -= unbound_completions(run);
        self.repeats -= run.repeated().len() as u64;
    }
}

fn unbound_completions(run: &Run) -> u64 {
    if run.starts().next().is_none() { run.completions().count() as u64 } else { 0 }
}
