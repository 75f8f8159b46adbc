//! The threshold and the verdicts behind a finding.

use lacuna_db::text::count;
use lacuna_db::{Db, Explanation, Finding, FindingKind, Observation};
use lacuna_history::{Thresholds, Timeline, now};
use lacuna_suite::{Suite, Target, declared};

use super::kinds;
use super::steps::diagnosis_of;

pub(super) fn explain(db: &dyn Db, finding: &Finding) -> Explanation {
    let observations = finding.file.and_then(|file| declared(db, file)).map(|suite| {
        let mut observed =
            Timeline::new(db, &suite.scenario_id).verdicts(&steps(suite, finding)).concat();
        observed.sort_by_key(|observed| observed.time.instant());
        let convert = |observed: lacuna_history::Observed<'_>| Observation {
            verdict: observed.verdict.token(),
            run_id: observed.run_id.to_owned(),
            time: observed.time.to_string(),
        };
        observed.into_iter().map(convert).collect()
    });
    Explanation {
        threshold: threshold(db, finding.kind),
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

fn threshold(db: &dyn Db, kind: &FindingKind) -> Option<String> {
    let thresholds = Thresholds::installed(db);
    if [&kinds::STEP_STALE, &kinds::SUITE_STALE].contains(&kind) {
        let days = count(thresholds.stale_days, "day");
        return Some(format!("more than {days} before {} (--stale-days)", now(db)?));
    }
    Some(diagnosis_of(kind)?.rule(thresholds))
}
