//! The history as salsa sees it: each scenario id has pages of runs, and each page is an input.

use std::sync::{Arc, Mutex};

use lacuna_db::{Database, Db, Subject, Topic};
use rustc_hash::FxHashMap;
use salsa::Setter;

use crate::run::Run;
use crate::{SourceProblem, Summary, Totals};

#[salsa::input(singleton)]
pub struct History {
    pub(crate) totals: Totals,
    #[returns(deref)]
    pub problems: Vec<SourceProblem>,
    /// Never set. An id gets its input when it is first asked for, so that its first run is noticed.
    scenarios: Arc<Mutex<FxHashMap<Arc<str>, Scenario>>>,
}

#[salsa::input]
pub struct Scenario {
    #[returns(deref)]
    pub(crate) pages: Vec<Page>,
}

/// Some of the runs that name one scenario id. [`Run::owner`] says whose each is.
#[salsa::input]
pub struct Page {
    pub(crate) contents: (Arc<str>, Arc<Vec<Run>>),
}

impl History {
    /// The database's history, which starts empty.
    pub fn of(db: &Database) -> Self {
        Self::try_get(db)
            .unwrap_or_else(|| Self::new(db, Totals::default(), Vec::new(), Arc::default()))
    }

    /// It changes with the totals and the problems.
    pub fn topic() -> Topic {
        Topic::new("history", "")
    }

    pub fn replace_problems(self, db: &mut Database, problems: Vec<SourceProblem>) {
        if self.problems(db) != problems {
            self.set_problems(db).to(problems);
            db.note_change(Subject::Topic(Self::topic()));
        }
    }

    /// The ids that some run names, in no particular order.
    pub fn scenario_ids(self, db: &dyn Db) -> Vec<Arc<str>> {
        let scenarios = self.scenarios(db).lock().unwrap();
        let started = scenarios.iter().filter(|(_, scenario)| !scenario.pages(db).is_empty());
        started.map(|(id, _)| id.clone()).collect()
    }

    pub(crate) fn scenario(self, db: &dyn Db, id: &Arc<str>) -> Scenario {
        let mut scenarios = self.scenarios(db).lock().unwrap();
        *scenarios.entry(id.clone()).or_insert_with(|| Scenario::new(db, Vec::new()))
    }
}

/// Over the whole history.
pub fn totals(db: &dyn Db) -> &Totals {
    History::get(db).totals(db)
}

/// A firewall: unlike the number of runs, an append leaves it as it is.
#[salsa::tracked(returns(copy))]
pub fn has_runs(db: &dyn Db) -> bool {
    totals(db).runs > 0 || crate::reports::pages(db).has_cases()
}

pub fn summary<'db>(db: &'db dyn Db, id: &Arc<str>) -> &'db Summary {
    let scenario = History::get(db).scenario(db, id);
    match scenario.pages(db) {
        [only] => page_summary(db, *only),
        _ => merged_summary(db, scenario),
    }
}

#[salsa::tracked]
fn page_summary(db: &dyn Db, page: Page) -> Summary {
    let (id, runs) = page.contents(db);
    Summary::new(id, runs)
}

#[salsa::tracked]
fn merged_summary(db: &dyn Db, scenario: Scenario) -> Summary {
    Summary::merged(scenario.pages(db).iter().map(|&page| page_summary(db, page)))
}

/// In no particular order.
pub(crate) fn owned_runs<'db>(
    db: &'db dyn Db,
    id: &Arc<str>,
) -> impl Iterator<Item = &'db Run> + use<'db> {
    History::get(db).scenario(db, id).pages(db).iter().flat_map(move |page| {
        let (id, runs) = page.contents(db);
        runs.iter().filter(move |run| run.owner().is_some_and(|(owner, ..)| owner == &**id))
    })
}

/// Whether the run has ended, or `None` if `lacuna record` has not kept it.
pub fn recorded_as_ended(db: &dyn Db, scenario: &Arc<str>, run_id: &str) -> Option<bool> {
    let run = owned_runs(db, scenario).find(|run| run.id() == run_id)?;
    run.record().map(|_| run.end().is_some())
}
