//! The history as salsa sees it: a large sealed layer that rarely changes, and a small tail.
//!
//! What is derived from the sealed layer alone has HIGH durability, so an append does not even
//! validate it. Analyses ask for [`Layer::Live`] only for the [`touched_scenarios`].

use std::sync::Arc;

use lacuna_db::{Database, Db};
use rustc_hash::FxHashMap;
use salsa::{Durability, Setter};

use crate::chunk::Location;
use crate::index::{Index, Members, Overlay};
use crate::run::Run;
use crate::{Chunk, RecordedFile, SourceProblem, Summary, Timestamp, Totals, Verdict};

/// Each list is in read order, and an event is in one list only.
#[salsa::input(singleton)]
pub struct History {
    #[returns(deref)]
    sealed: Vec<Arc<Chunk>>,
    #[returns(deref)]
    tail: Vec<Arc<Chunk>>,
    #[returns(deref)]
    pub problems: Vec<SourceProblem>,
}

impl History {
    /// The database's history, which starts empty.
    pub fn of(db: &Database) -> Self {
        let new = || {
            Self::builder(Vec::new(), Vec::new(), Vec::new())
                .sealed_durability(Durability::HIGH)
                .new(db)
        };
        Self::try_get(db).unwrap_or_else(new)
    }

    pub fn replace_sealed(self, db: &mut Database, chunks: Vec<Arc<Chunk>>) {
        if !same_chunks(self.sealed(db), &chunks) {
            self.set_sealed(db).with_durability(Durability::HIGH).to(chunks);
        }
    }

    pub fn replace_tail(self, db: &mut Database, chunks: Vec<Arc<Chunk>>) {
        if !same_chunks(self.tail(db), &chunks) {
            self.set_tail(db).with_durability(Durability::LOW).to(chunks);
        }
    }

    pub fn replace_problems(self, db: &mut Database, problems: Vec<SourceProblem>) {
        if self.problems(db) != problems {
            self.set_problems(db).to(problems);
        }
    }
}

fn same_chunks(left: &[Arc<Chunk>], right: &[Arc<Chunk>]) -> bool {
    left.iter().map(Arc::as_ptr).eq(right.iter().map(Arc::as_ptr))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Without the tail.
    Sealed,
    /// The whole history.
    Live,
}

#[salsa::interned(debug)]
struct ScenarioId<'db> {
    text: Arc<str>,
}

pub fn summary<'db>(db: &'db dyn Db, scenario: &Arc<str>, layer: Layer) -> &'db Summary {
    let scenario = ScenarioId::new(db, scenario);
    match layer {
        Layer::Sealed => sealed_summary(db, scenario),
        Layer::Live => live_summary(db, scenario),
    }
}

/// One completion of a step.
#[derive(Clone, Copy)]
pub struct Observed<'db> {
    pub verdict: Verdict,
    pub time: Timestamp,
    pub run_id: &'db str,
    location: Location<'db>,
}

/// The completions of each of `steps`, oldest first, and in read order where times are equal.
///
/// Not memoised, because it is as large as the history. Callers keep what they make of it.
pub fn verdicts<'db>(
    db: &'db dyn Db,
    scenario: &Arc<str>,
    layer: Layer,
    steps: &[&str],
) -> Vec<Vec<Observed<'db>>> {
    let mut lists = vec![Vec::new(); steps.len()];
    if steps.is_empty() {
        return lists;
    }
    let scenario = ScenarioId::new(db, scenario);
    let patch = if layer == Layer::Live { patch(db, scenario) } else { &NO_PATCH };
    let positions: FxHashMap<&str, usize> = steps.iter().copied().zip(0..).collect();
    for run in Evidence::new(db, scenario, patch).owned() {
        run.completions().for_each(|done| {
            if let Some(&position) = positions.get(done.step) {
                lists[position].push(Observed {
                    verdict: done.verdict,
                    time: done.time,
                    run_id: run.id(),
                    location: done.location,
                });
            }
        });
    }
    lists
        .iter_mut()
        .for_each(|list| list.sort_by_key(|observed| (observed.time.instant(), observed.location)));
    lists
}

/// Over the whole history.
pub fn totals(db: &dyn Db) -> &Totals {
    &overlay(db).index.totals
}

/// The scenario ids that a sealed start names, in no particular order.
pub fn sealed_scenarios(db: &dyn Db) -> impl Iterator<Item = &Arc<str>> {
    sealed_index(db).scenarios.keys()
}

/// The scenario ids whose two layers may differ, in no particular order.
pub fn touched_scenarios(db: &dyn Db) -> impl Iterator<Item = &Arc<str>> {
    let Overlay { index, superseded } = overlay(db);
    // A sealed start can vanish only as the repeat of one that names the same scenario.
    debug_assert!(superseded.keys().all(|id| index.scenarios.contains_key(id)));
    index.scenarios.keys()
}

#[salsa::tracked(no_eq)]
fn sealed_index(db: &dyn Db) -> Index {
    Index::new(History::get(db).sealed(db))
}

#[salsa::tracked(no_eq)]
fn overlay(db: &dyn Db) -> Overlay {
    sealed_index(db).overlay(History::get(db).tail(db))
}

/// How the tail changes one scenario.
#[derive(Default, PartialEq)]
struct Patch {
    superseded: Vec<u32>,
    starts: Vec<Option<Box<RecordedFile>>>,
    owned: Vec<Run>,
}

/// The firewall that keeps an append from the other scenarios in the tail.
#[salsa::tracked]
fn patch<'db>(db: &'db dyn Db, scenario: ScenarioId<'db>) -> Patch {
    let (id, Overlay { index, superseded }) = (scenario.text(db), overlay(db));
    let Some(members) = index.scenarios.get(id) else { return Patch::default() };
    Patch {
        superseded: superseded.get(id).cloned().unwrap_or_default(),
        starts: members.starts.iter().map(|(_, file)| file.clone()).collect(),
        owned: members.owned.iter().map(|&number| index.runs[number as usize].clone()).collect(),
    }
}

#[salsa::tracked]
fn sealed_summary<'db>(db: &'db dyn Db, scenario: ScenarioId<'db>) -> Summary {
    let evidence = Evidence::new(db, scenario, &NO_PATCH);
    Summary::new(evidence.starts(), evidence.owned())
}

#[salsa::tracked]
fn live_summary<'db>(db: &'db dyn Db, scenario: ScenarioId<'db>) -> Summary {
    let evidence = Evidence::new(db, scenario, patch(db, scenario));
    Summary::new(evidence.starts(), evidence.owned())
}

static NO_PATCH: Patch = Patch { superseded: Vec::new(), starts: Vec::new(), owned: Vec::new() };
static NO_MEMBERS: Members = Members { starts: Vec::new(), owned: Vec::new() };

/// One scenario's sealed runs, seen through a patch.
#[derive(Clone, Copy)]
struct Evidence<'db> {
    index: &'db Index,
    members: &'db Members,
    patch: &'db Patch,
}

impl<'db> Evidence<'db> {
    fn new(db: &'db dyn Db, scenario: ScenarioId<'db>, patch: &'db Patch) -> Self {
        let index = sealed_index(db);
        Self {
            index,
            members: index.scenarios.get(scenario.text(db)).unwrap_or(&NO_MEMBERS),
            patch,
        }
    }

    fn starts(self) -> impl Iterator<Item = Option<&'db RecordedFile>> {
        let sealed = self.members.starts.iter().filter(move |(number, _)| self.stands(*number));
        sealed.map(|(_, file)| file).chain(&self.patch.starts).map(Option::as_deref)
    }

    fn owned(self) -> impl Iterator<Item = &'db Run> {
        let sealed = self.members.owned.iter().filter(move |&&number| self.stands(number));
        sealed.map(move |&number| &self.index.runs[number as usize]).chain(&self.patch.owned)
    }

    fn stands(self, number: u32) -> bool {
        self.patch.superseded.binary_search(&number).is_err()
    }
}
