//! Every suite with what it verifies, for a map of the project.

use std::sync::Arc;

use lacuna_db::{Db, paths, project_root};
use lacuna_suite::{Suite, Target, declared, suites, suites_named};
use rustc_hash::FxHashMap;

use super::gaps::called_by;
use super::runs::mishaps;
use super::steps::edited_since;
use crate::suite::covers_its_target;
use lacuna_history::{Observed, Thresholds, Timeline, Verdict, now};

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
    /// Or not on the text that it has now, or its newest run met a mishap.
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
    let suites = suites(db).iter().filter_map(|&file| declared(db, file));
    suites
        .map(|suite| {
            let (steps, path) =
                (steps(db, suite), paths::relative(project_root(db), suite.file.path(db)));
            SuiteOverview { suite, path, targets: targets(db, suite, &steps), steps }
        })
        .collect()
}

fn steps<'db>(db: &'db dyn Db, suite: &Suite) -> Vec<StepOverview<'db>> {
    let (now, days) = (now(db), Thresholds::installed(db).stale_days);
    let timeline = Timeline::new(db, &suite.scenario_id);
    let ids: Vec<_> = suite.steps.iter().map(|step| step.id.as_str()).collect();
    let jobs = timeline.by_job(db);
    let has_mishap = jobs.iter().any(|job| matches!(mishaps(suite, job).last(), Some(Some(_))));
    let by_job: Vec<_> = jobs.iter().map(|job| job.verdicts(&ids)).collect();
    let describe = |(index, mut list): (usize, Vec<Observed<'db>>)| {
        let newest = by_job.iter().filter_map(|lists| lists[index].last());
        let has = |verdict| newest.clone().any(|it| it.verdict == verdict);
        let verification = match list.last() {
            _ if has(Verdict::Fail) || has(Verdict::Inconclusive) => Verification::Failing,
            _ if has_mishap
                || has(Verdict::EnvError)
                || edited_since(db, suite, index, &list).is_some() =>
            {
                Verification::NotRun
            }
            None => Verification::NotRun,
            Some(_) if suites_named(db, &suite.scenario_id).len() > 1 => Verification::Ambiguous,
            Some(newest) if now.is_some_and(|now| newest.time.is_older_than(days, now)) => {
                Verification::Stale
            }
            Some(_) => Verification::Verified,
        };
        StepOverview { recent: list.split_off(list.len().saturating_sub(STRIP)), verification }
    };
    timeline.verdicts(&ids).into_iter().enumerate().map(describe).collect()
}

fn targets(db: &dyn Db, suite: &Suite, steps: &[StepOverview<'_>]) -> Vec<(Target, Verification)> {
    let mut best = FxHashMap::default();
    for (index, (step, overview)) in suite.steps.iter().zip(steps).enumerate() {
        let covered = step.target.filter(|_| covers_its_target(suite, step));
        for target in covered.into_iter().chain(called_by(db, suite, index)) {
            let verification = best.entry(target).or_insert(overview.verification);
            *verification = overview.verification.max(*verification);
        }
    }
    let all = (0..suite.services.len())
        .map(Target::Service)
        .chain((0..suite.dependencies.len()).map(Target::Dependency));
    all.map(|target| (target, best.get(&target).copied().unwrap_or(Verification::NoStep))).collect()
}
