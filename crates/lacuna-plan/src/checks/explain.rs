//! The threshold and the verdicts behind a finding.

use lacuna_db::text::count;
use lacuna_db::{Db, Explanation, Finding, Observation};
use lacuna_history::health::Trend;
use lacuna_history::verdicts;
use lacuna_suite::{Suite, Target};

use super::{kinds, now, suite};
use crate::Thresholds;

pub(super) fn explain(db: &dyn Db, finding: &Finding) -> Explanation {
    let observations = suite::of(db, finding).map(|suite| {
        let mut observed = verdicts(db, &suite.scenario_id, &steps(suite, finding)).concat();
        observed.sort_by_key(|observed| observed.time.instant());
        let convert = |observed: lacuna_history::Observed<'_>| Observation {
            verdict: observed.verdict.token(),
            run_id: observed.run_id.to_owned(),
            time: observed.time.to_string(),
        };
        observed.into_iter().map(convert).collect()
    });
    Explanation {
        threshold: threshold(db, finding.kind.name),
        observations: observations.unwrap_or_default(),
    }
}

/// The steps whose verdicts bear on a finding.
fn steps<'a>(suite: &'a Suite, finding: &'a Finding) -> Vec<&'a str> {
    if finding.kind.name.starts_with("step-") {
        return vec![&finding.subject];
    }
    let asserting = suite.steps.iter().filter(|step| {
        finding.kind.name == kinds::DEPENDENCY_UNVERIFIED.name
            && step.step_type.family.asserts
            && matches!(step.target, Some(target @ Target::Dependency(_)) if suite.target_name(target) == finding.subject)
    });
    asserting.map(|step| step.id.as_str()).collect()
}

fn threshold(db: &dyn Db, kind: &str) -> Option<String> {
    let thresholds = Thresholds::installed(db);
    Some(match kind {
        "step-stale" => format!(
            "more than {} before {} (--stale-days)",
            count(thresholds.stale_days, "day"),
            now(db)?
        ),
        "step-flaky" => format!(
            "a pass and a failure, in {} or more runs (--flaky-min-runs)",
            thresholds.flaky_min_runs
        ),
        "step-fragile" => format!(
            "{} or more ENV_ERROR verdicts (--fragile-min-env-errors)",
            thresholds.fragile_min_env_errors
        ),
        "step-inconclusive-prone" => format!(
            "{} or more INCONCLUSIVE verdicts (--inconclusive-min)",
            thresholds.inconclusive_min
        ),
        _ => Trend::rule(kind)?,
    })
}
