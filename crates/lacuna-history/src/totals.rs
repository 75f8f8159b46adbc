//! What is counted over the whole history, whichever scenarios are declared.

use std::collections::BTreeMap;
use std::sync::Arc;

use lacuna_db::{Warning, text};

use crate::digest::{Day, MAX_FLAWS};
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
    first: Option<(Timestamp, Place)>,
    /// By UTC date. Shared, because the tail's totals start as a copy of the sealed ones.
    days: BTreeMap<i64, Arc<Day<Place>>>,
    /// The first few, in read order.
    flaws: Vec<(Place, Flaw)>,
    repeats: u64,
    first_repeat: Option<Place>,
}

/// The end of a history, where its dates cannot be believed.
pub struct FarFuture<'a> {
    pub events: u64,
    pub latest: Timestamp,
    /// Of the latest.
    pub place: &'a Place,
    /// The newest event that is not one of them.
    pub credible: Timestamp,
    /// The [`Timestamp::utc_day`] of the first of them.
    pub first_day: i64,
}

impl Totals {
    pub fn first(&self) -> Option<Timestamp> {
        self.first.as_ref().map(|(time, _)| *time)
    }

    pub fn last(&self) -> Option<Timestamp> {
        self.days.values().next_back().map(|day| day.latest)
    }

    /// There is no clock to ask. So the newest events are stray if they are few and a year after
    /// the rest, or if they are no more than the rest and ten years after it.
    pub(crate) fn far_future(&self) -> Option<FarFuture<'_>> {
        let newest = self.days.values().next_back()?;
        let all: u64 = self.days.values().map(|day| day.events).sum();
        let (mut events, mut found) = (0, None);
        for (later, earlier) in self.days.values().rev().zip(self.days.values().rev().skip(1)) {
            events += later.events;
            let gap = earlier.latest.days_before(later.latest);
            if (gap >= 360 && events <= (all / 10).max(1)) || (gap >= 3650 && events <= all / 2) {
                found = Some(FarFuture {
                    events,
                    latest: newest.latest,
                    place: &newest.place,
                    credible: earlier.latest,
                    first_day: later.latest.utc_day(),
                });
            }
        }
        found
    }

    /// The first line that was skipped, and why.
    pub fn first_skipped(&self) -> Option<Warning> {
        let skipped = self.flaws.iter().find(|(_, flaw)| *flaw != Flaw::NotUtf8);
        skipped.map(|(place, flaw)| place.warning(flaw.to_string()))
    }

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
        // On a tie the first read wins, which decides the offset that is reported.
        let first = digest.first.map(|(time, spot)| (time, chunk.locate(spot).to_place()));
        let earliest = self.first.take().into_iter().chain(first);
        self.first = earliest
            .min_by(|left, right| (left.0.instant(), &left.1).cmp(&(right.0.instant(), &right.1)));
        for &Day { events, latest, place } in &digest.days {
            let place = chunk.locate(place).to_place();
            let new = || Arc::new(Day { events: 0, latest, place: place.clone() });
            let day = Arc::make_mut(self.days.entry(latest.utc_day()).or_insert_with(new));
            day.events += events;
            if (latest.instant(), &day.place) > (day.latest.instant(), &place) {
                (day.latest, day.place) = (latest, place);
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
