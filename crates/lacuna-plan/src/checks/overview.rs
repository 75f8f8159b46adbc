//! Every suite with what it verifies, for a map of the project.

use std::sync::Arc;

use lacuna_db::{Db, paths, project_root};
use lacuna_history::{Observed, Verdict};
use lacuna_suite::{Suite, Target, parsed, suites, suites_named};
use rustc_hash::FxHashMap;

use super::{credible_verdicts, now};
use crate::Thresholds;
use crate::suite::covers_its_target;

/// How many of a step's verdicts are kept.
const STRIP: usize = 20;

pub struct SuiteOverview<'db> {
    pub suite: &'db Arc<Suite>,
    /// From the project root.
    pub path: String,
    /// Services, then dependencies.
    pub targets: Vec<(Target, Verification)>,
    /// Index for index with the suite's.
    pub steps: Vec<StepOverview<'db>>,
}

pub struct StepOverview<'db> {
    /// The newest, oldest first.
    pub recent: Vec<Observed<'db>>,
    pub verification: Verification,
}

/// A target takes the last of these that a step meant for it has, so a failure outweighs a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verification {
    NoStep,
    /// Or it has met only environment errors.
    NotRun,
    /// It passed, but perhaps in another suite with the same scenario id.
    Ambiguous,
    Stale,
    /// Its newest verdict is a pass, and is not stale.
    Verified,
    Failing,
}

/// In path order. Reads every verdict, so it is for a page and not for each edit.
pub fn overview(db: &dyn Db) -> Vec<SuiteOverview<'_>> {
    let (now, days) = (now(db), Thresholds::installed(db).stale_days);
    let suites = suites(db).iter().copied().filter_map(|file| parsed(db, file).as_ref().ok());
    let describe = |suite: &'_ Arc<Suite>, mut list: Vec<_>| {
        let verification = match list
            .iter()
            .rfind(|observed: &&Observed<'_>| observed.verdict != Verdict::EnvError)
        {
            None => Verification::NotRun,
            Some(newest) if newest.verdict != Verdict::Pass => Verification::Failing,
            Some(_) if suites_named(db, &suite.scenario_id).len() > 1 => Verification::Ambiguous,
            Some(newest) if now.is_some_and(|now| newest.time.is_older_than(days, now)) => {
                Verification::Stale
            }
            Some(_) => Verification::Verified,
        };
        StepOverview { recent: list.split_off(list.len().saturating_sub(STRIP)), verification }
    };
    suites
        .map(|suite| {
            let ids: Vec<_> = suite.steps.iter().map(|step| step.id.as_str()).collect();
            let lists = credible_verdicts(db, suite, &ids);
            let steps: Vec<_> = lists.into_iter().map(|list| describe(suite, list)).collect();
            let path = paths::relative(project_root(db), suite.file.path(db));
            SuiteOverview { suite, path, targets: targets(suite, &steps), steps }
        })
        .collect()
}

fn targets(suite: &Suite, steps: &[StepOverview<'_>]) -> Vec<(Target, Verification)> {
    let mut best = FxHashMap::default();
    for (step, overview) in
        suite.steps.iter().zip(steps).filter(|(step, _)| covers_its_target(suite, step))
    {
        let verification = best.entry(step.target).or_insert(overview.verification);
        *verification = overview.verification.max(*verification);
    }
    let all = (0..suite.services.len())
        .map(Target::Service)
        .chain((0..suite.dependencies.len()).map(Target::Dependency));
    all.map(|target| (target, best.get(&Some(target)).copied().unwrap_or(Verification::NoStep)))
        .collect()
}
