//! The list of analyses.

use std::sync::Arc;

use lacuna_db::{Analysis, Db, Finding, FindingKind};
use lacuna_suite::Group;
use rustc_hash::FxHashSet;

static ANALYSES: &[&Analysis] = &[
    &lacuna_plan::checks::ANALYSIS,
    &lacuna_suite::ANALYSIS,
    &lacuna_rules::ANALYSIS,
    &lacuna_stubs::ANALYSIS,
    &lacuna_flows::ANALYSIS,
];

pub fn kinds() -> impl Iterator<Item = &'static FindingKind> + Clone {
    ANALYSES.iter().flat_map(|analysis| analysis.kinds).copied()
}

pub fn kind(name: &str) -> Option<&'static FindingKind> {
    kinds().find(|kind| kind.name == name)
}

/// Does the work that one group of suites needs, so that several threads can.
pub fn prime(db: &dyn Db, group: Group) {
    lacuna_plan::checks::prime(db, group);
    lacuna_suite::prime_validation(db, group);
    lacuna_rules::prime(db, group);
}

pub(crate) fn of(kind: &FindingKind) -> Option<&'static Analysis> {
    ANALYSES.iter().copied().find(|analysis| analysis.name == kind.analysis)
}

/// Everything that was found, before the project has its say. A held suite is not in service, so
/// it has no gaps and no health.
pub(crate) fn findings(db: &dyn Db) -> impl Iterator<Item = Arc<Finding>> {
    let held: FxHashSet<_> = lacuna_rules::held(db).iter().map(|&(file, _)| file).collect();
    let is_moot = move |finding: &Finding| {
        finding.file.is_some_and(|file| held.contains(&file))
            && lacuna_plan::checks::judges_service(finding.kind)
    };
    let all = ANALYSES.iter().flat_map(move |analysis| (analysis.findings)(db));
    all.filter(move |finding| !is_moot(finding))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_has_its_own_name_and_names_its_analysis() {
        for analysis in ANALYSES {
            for own in analysis.kinds {
                assert_eq!(kinds().filter(|kind| kind.name == own.name).count(), 1, "{}", own.name);
                assert_eq!(own.analysis, analysis.name);
            }
        }
    }
}
