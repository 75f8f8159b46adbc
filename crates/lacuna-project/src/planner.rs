//! `plan`'s result, kept up to date part by part.

use std::sync::{Arc, OnceLock};

use lacuna_check::{Agenda, Snapshot};
use lacuna_db::{Bug, Changes, Database, Db, Subject, Topic, contain, paths};
use lacuna_history::{History, totals};
use lacuna_plan::{Counts, Located, Part, Report, part};
use lacuna_suite::{suite_root, suite_set};
use rustc_hash::FxHashSet;

#[derive(Debug, Default)]
pub struct Plan {
    /// A suite's is under its path from the suite root.
    pub parts: Snapshot<Part>,
    pub counts: Counts,
    report: OnceLock<Report>,
}

impl Plan {
    /// The first call puts everything in order.
    pub fn report(&self) -> &Report {
        self.report
            .get_or_init(|| Report::new(self.counts, self.parts.iter().map(|(_, part)| part)))
    }

    /// In no particular order.
    pub fn located(&self) -> impl Iterator<Item = &Located> {
        self.parts.iter().flat_map(|(_, part)| &part.findings)
    }

    /// Whether an earlier finding may be absent only because its suite is unanalysable now.
    pub fn hides(&self, located: &Located) -> bool {
        let mut suites = located.finding.suites().iter();
        suites.any(|suite| self.parts.get(&suite.path).is_some_and(Part::is_unanalysable))
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Self) -> bool {
        (self.counts, &self.parts) == (other.counts, &other.parts)
    }
}

#[derive(Default)]
pub(crate) struct Planner {
    agenda: Agenda,
    plan: Arc<Plan>,
}

impl Planner {
    pub(crate) fn note(&mut self, changes: &Changes) {
        self.agenda.note(changes);
    }

    pub(crate) fn plan(&mut self, db: &Database) -> Arc<Plan> {
        let starts_over = self.agenda.starts_over();
        let due = self.agenda.take_due(totals(db).last.map(|now| now.instant()), || {
            let ran = History::of(db).scenario_ids(db);
            let topics = db.topics().cloned().chain(ran.iter().map(Topic::scenario));
            suite_set(db).files(db).map(Subject::File).chain(topics.map(Subject::Topic)).collect()
        });
        if due.is_empty() && !starts_over {
            return self.plan.clone();
        }
        let answers = self.agenda.ask(db, due, |cx, subject| {
            let part = contain(|| part(cx, subject)).unwrap_or_else(|Bug| match subject {
                Subject::File(file) => Some(Part::buggy(cx.db, *file)),
                Subject::Topic(_) => None,
            });
            (key(cx.db, subject), part)
        });
        let (mut parts, mut counts) = (self.plan.parts.clone(), self.plan.counts);
        let mut set = |key: &str, part: Option<Part>| {
            counts.replace(parts.get(key), part.as_ref());
            parts.set(key, part);
        };
        if starts_over {
            let mut gone: FxHashSet<_> = self.plan.parts.iter().map(|(key, _)| key).collect();
            answers.iter().for_each(|(_, (key, _))| _ = gone.remove(key.as_str()));
            gone.into_iter().for_each(|key| set(key, None));
        }
        answers.into_iter().for_each(|(_, (key, part))| set(&key, part));
        counts.refresh(db);
        self.plan = Arc::new(Plan { parts, counts, report: OnceLock::new() });
        self.plan.clone()
    }
}

fn key(db: &dyn Db, subject: &Subject) -> String {
    match subject {
        Subject::File(file) => paths::relative(suite_root(db), file.path(db)),
        // No path has a NUL.
        Subject::Topic(topic) => [topic.kind, "\0", &topic.name].concat(),
    }
}
