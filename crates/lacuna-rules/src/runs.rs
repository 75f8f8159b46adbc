//! Whether a suite's latest run passed.

use lacuna_db::{Db, File};
use lacuna_history::{
    Layer, Recording, Verdict, first_stray_day, summary, touched_scenarios, verdicts,
};
use lacuna_suite::{Suite, parsed, scenario_index};
use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Run {
    Never,
    /// Every declared step completed PASS.
    Passed,
    /// Why not, as a clause.
    NotPassed(String),
}

impl Run {
    pub fn of(suite: &Suite, recording: &Recording) -> Self {
        Self::judge(suite, suite.steps.iter().map(|step| recording.verdict(&step.id)))
    }

    /// `verdicts` are index for index with the steps.
    fn judge(suite: &Suite, verdicts: impl Iterator<Item = Option<Verdict>>) -> Self {
        let mut steps = suite.steps.iter().zip(verdicts);
        match steps.find(|(_, verdict)| *verdict != Some(Verdict::Pass)) {
            None if suite.steps.is_empty() => Self::NotPassed("it has no steps".to_owned()),
            None => Self::Passed,
            Some((step, None)) => Self::NotPassed(format!("step '{}' did not complete", step.id)),
            Some((step, Some(verdict))) => {
                Self::NotPassed(format!("step '{}' was {}", step.id, verdict.token()))
            }
        }
    }

    /// Why it is no pass. `None` if it is one.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Never => Some("it was never run"),
            Self::Passed => None,
            Self::NotPassed(cause) => Some(cause),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Never => "never",
            Self::Passed => "passed",
            Self::NotPassed(_) => "not_passed",
        }
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Asks the tail only about the suites that it has touched.
pub(crate) struct LatestRuns<'db> {
    db: &'db dyn Db,
    touched: FxHashSet<&'db str>,
}

impl<'db> LatestRuns<'db> {
    pub(crate) fn new(db: &'db dyn Db) -> Self {
        Self { db, touched: touched_scenarios(db).map(|id| &**id).collect() }
    }

    pub(crate) fn of(&self, suite: &Suite) -> Run {
        let (db, id) = (self.db, &suite.scenario_id);
        let run = match self.touched.contains(&**id) {
            true => live_run(db, suite.file),
            false => sealed_run(db, suite.file),
        };
        if *run == Run::Passed && scenario_index(db).get(id).is_some_and(|files| files.len() > 1) {
            return Run::NotPassed(format!("it may be the run of another suite named '{id}'"));
        }
        run.clone()
    }
}

#[salsa::tracked]
fn sealed_run(db: &dyn Db, file: File) -> Run {
    latest_run(db, file, Layer::Sealed)
}

#[salsa::tracked]
fn live_run(db: &dyn Db, file: File) -> Run {
    latest_run(db, file, Layer::Live)
}

fn latest_run(db: &dyn Db, file: File, layer: Layer) -> Run {
    let Ok(suite) = parsed(db, file) else { return Run::Never };
    let Some(newest) = &summary(db, &suite.scenario_id, layer).newest_run else {
        return Run::Never;
    };
    // It would stay the latest for ever, whatever fails after it.
    if first_stray_day(db).is_some_and(|day| newest.started.utc_day() >= day) {
        return Run::NotPassed(format!("its date, {}, cannot be believed", newest.started.date()));
    }
    let ids: Vec<_> = suite.steps.iter().map(|step| step.id.as_str()).collect();
    let in_run = verdicts(db, &suite.scenario_id, layer, &ids).into_iter().map(|list| {
        let own = list.iter().filter(|observed| observed.run_id == newest.id);
        own.map(|observed| observed.verdict).min_by_key(|verdict| *verdict == Verdict::Pass)
    });
    Run::judge(suite, in_run)
}
