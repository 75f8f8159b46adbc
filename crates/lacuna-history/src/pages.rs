//! The history as salsa sees it: each scenario id has pages of runs, and each page is an input.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use lacuna_db::{Database, Db, Subject, Topic};
use rustc_hash::FxHashMap;
use salsa::Setter;

use crate::chunk::Location;
use crate::run::Run;
use crate::{SourceProblem, Summary, Timestamp, Totals, Verdict};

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

/// Some of the runs that have a start of one scenario id. The last start of a run says whose it is.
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

    /// The ids that some start names, in no particular order.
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
        runs.iter().filter(move |run| run.starts().last().is_some_and(|(last, _)| last == &**id))
    })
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
    steps: &[&str],
) -> Vec<Vec<Observed<'db>>> {
    let mut lists = vec![Vec::new(); steps.len()];
    if steps.is_empty() {
        return lists;
    }
    let positions: FxHashMap<&str, usize> = steps.iter().copied().zip(0..).collect();
    for run in owned_runs(db, scenario) {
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

#[derive(Debug, PartialEq, Eq)]
pub struct NewestRun {
    pub id: String,
    pub started: Timestamp,
    /// It is over, or its environment failed, and it completed no step.
    pub came_to_nothing: bool,
    /// What the newest run that has `environment-error` events names in them. Sorted.
    pub failed_resources: Vec<String>,
}

/// Of the runs that a scenario owns, the one that started last.
pub fn newest_run(db: &dyn Db, scenario: &Arc<str>) -> Option<NewestRun> {
    fn errors(run: &Run) -> impl Iterator<Item = Option<&str>> {
        run.marks().filter(|mark| mark.scenario.is_none()).map(|error| error.detail)
    }
    let newest = |is_wanted: fn(&Run) -> bool| {
        let runs = owned_runs(db, scenario).filter(|run| is_wanted(run));
        let started = runs.filter_map(|run| Some((run.starts().last()?.1, run)));
        started.max_by_key(|(start, _)| (start.time.instant(), start.location))
    };
    let (start, run) = newest(|_| true)?;
    let with_errors = newest(|run| errors(run).next().is_some());
    let resources = with_errors.iter().flat_map(|(_, run)| errors(run).flatten());
    let is_over = run.has_ended() || errors(run).next().is_some();
    Some(NewestRun {
        id: run.id().to_owned(),
        started: start.time,
        came_to_nothing: is_over && run.completions().next().is_none(),
        failed_resources: Vec::from_iter(BTreeSet::from_iter(resources.map(str::to_owned))),
    })
}
