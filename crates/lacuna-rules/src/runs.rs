//! Whether a suite's latest run passed.

use lacuna_db::{Context, Db, File, Topic};
use lacuna_history::{Recording, Verdict, first_stray_day, newest_run, verdicts};
use lacuna_suite::{Suite, parsed};
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Run {
    Never,
    /// Every declared step completed PASS.
    Passed,
    /// A step did not pass in it, as a clause. That counts against every rule that the suite cites.
    Failed(String),
    /// It is no evidence for or against, as a stale run is not. Why, as a clause.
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
            Some((step, None)) => Self::Failed(format!("step '{}' did not complete", step.id)),
            Some((step, Some(verdict))) => {
                Self::Failed(format!("step '{}' was {}", step.id, verdict.token()))
            }
        }
    }

    /// Why it is no pass. `None` if it is one.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Never => Some("it was never run"),
            Self::Passed => None,
            Self::Failed(cause) | Self::NotPassed(cause) => Some(cause),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Never => "never",
            Self::Passed => "passed",
            Self::Failed(_) | Self::NotPassed(_) => "not_passed",
        }
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

pub(crate) fn latest_run(cx: &Context<'_>, suite: &Suite) -> Run {
    let (id, run) = (&suite.scenario_id, own_latest_run(cx.db, suite.file));
    if cx.files_about(Topic::scenario(id)).len() > 1 && *run == Run::Passed {
        return Run::NotPassed(format!("it may be the run of another suite named '{id}'"));
    }
    run.clone()
}

#[salsa::tracked]
fn own_latest_run(db: &dyn Db, file: File) -> Run {
    let Ok(suite) = parsed(db, file) else { return Run::Never };
    let Some(newest) = newest_run(db, &suite.scenario_id) else {
        return Run::Never;
    };
    // It would stay the latest for ever, whatever fails after it.
    if first_stray_day(db).is_some_and(|day| newest.started.utc_day() >= day) {
        return Run::NotPassed(format!("its date, {}, cannot be believed", newest.started.date()));
    }
    let ids: Vec<_> = suite.steps.iter().map(|step| step.id.as_str()).collect();
    let in_run = verdicts(db, &suite.scenario_id, &ids).into_iter().map(|list| {
        let own = list.iter().filter(|observed| observed.run_id == newest.id);
        own.map(|observed| observed.verdict).min_by_key(|verdict| *verdict == Verdict::Pass)
    });
    Run::judge(suite, in_run)
}
