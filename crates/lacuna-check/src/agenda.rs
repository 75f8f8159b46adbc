//! Which subjects a change can reach.
//!
//! Asked for every file, salsa would confirm that each is unchanged, and on a large project that
//! takes longer than the whole update may. So only what a change reaches is asked for at all.

use std::collections::BTreeSet;
use std::ops::Range;

use lacuna_db::{Changes, Context, Database, Needs, Subject};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Waking other threads costs more than fewer items than this do.
const MANY: usize = 48;

#[derive(Default)]
pub struct Agenda {
    pending: Changes,
    numbers: FxHashMap<Subject, u32>,
    items: Vec<Item>,
    /// The bounds of each item's period, so that a new "now" finds the lapsed ones by a search.
    starts: BTreeSet<(i64, u32)>,
    ends: BTreeSet<(i64, u32)>,
}

struct Item {
    subject: Subject,
    /// Sorted.
    watched: SmallVec<[u32; 4]>,
    watchers: SmallVec<[u32; 4]>,
    period: Range<i64>,
}

impl Agenda {
    pub fn note(&mut self, changes: &Changes) {
        self.pending.add(changes);
    }

    /// Whether every subject is due.
    pub fn starts_over(&self) -> bool {
        self.pending.everything
    }

    /// The subjects to ask about. `all` may name one twice.
    pub fn take_due(
        &mut self,
        now: Option<i64>,
        all: impl FnOnce() -> Vec<Subject>,
    ) -> Vec<Subject> {
        let changes = std::mem::take(&mut self.pending);
        if changes.everything {
            *self = Self::default();
            all().into_iter().for_each(|subject| _ = self.number(subject));
            return self.items.iter().map(|item| item.subject.clone()).collect();
        }
        let mut due = FxHashSet::default();
        for subject in changes.subjects {
            let number = self.number(subject);
            due.insert(number);
            due.extend(self.items[number as usize].watchers.iter().copied());
        }
        let after_now = (now.unwrap_or(i64::MIN), u32::MAX);
        let lapsed = self.ends.range(..after_now).chain(self.starts.range(after_now..));
        due.extend(lapsed.map(|&(_, number)| number));
        due.into_iter().map(|number| self.items[number as usize].subject.clone()).collect()
    }

    /// Gives each subject's answer, and notes what that rests on.
    pub fn ask<T: Send>(
        &mut self,
        db: &Database,
        due: Vec<Subject>,
        answer: impl Fn(&Context<'_>, &Subject) -> T + Sync,
    ) -> Vec<(Subject, T)> {
        let answers = map_in_parallel(db, &due, |db, subject| {
            let cx = Context::new(db);
            (answer(&cx, subject), cx.into_needs())
        });
        let keep = |(subject, (answer, needs)): (Subject, _)| {
            self.record(subject.clone(), needs);
            (subject, answer)
        };
        due.into_iter().zip(answers).map(keep).collect()
    }

    pub(crate) fn is_many(due: &[Subject]) -> bool {
        due.len() >= MANY
    }

    fn number(&mut self, subject: Subject) -> u32 {
        *self.numbers.entry(subject).or_insert_with_key(|subject| {
            let (watched, watchers) = Default::default();
            self.items.push(Item {
                subject: subject.clone(),
                watched,
                watchers,
                period: Needs::ALWAYS,
            });
            self.items.len() as u32 - 1
        })
    }

    fn record(&mut self, subject: Subject, Needs { watched, period }: Needs) {
        let own = self.number(subject);
        let mut watched: SmallVec<[u32; 4]> =
            watched.into_iter().map(|it| self.number(it)).collect();
        watched.sort_unstable();
        watched.dedup();
        let before = std::mem::take(&mut self.items[own as usize].watched);
        for &gone in before.iter().filter(|it| watched.binary_search(it).is_err()) {
            self.items[gone as usize].watchers.retain(|watcher| *watcher != own);
        }
        for &new in watched.iter().filter(|it| before.binary_search(it).is_err()) {
            self.items[new as usize].watchers.push(own);
        }
        let item = &mut self.items[own as usize];
        item.watched = watched;
        if item.period != period {
            self.starts.remove(&(item.period.start, own));
            self.ends.remove(&(item.period.end, own));
            self.starts
                .extend((period.start != Needs::ALWAYS.start).then_some((period.start, own)));
            self.ends.extend((period.end != Needs::ALWAYS.end).then_some((period.end, own)));
            item.period = period;
        }
    }
}

/// On every core if there are many items, and else on this thread.
pub fn map_in_parallel<I: Sync, T: Send>(
    db: &Database,
    items: &[I],
    work: impl Fn(&Database, &I) -> T + Sync,
) -> Vec<T> {
    if items.len() < MANY {
        return items.iter().map(|item| work(db, item)).collect();
    }
    items.par_iter().with_max_len(MANY).map_with(db.clone(), |db, item| work(db, item)).collect()
}
