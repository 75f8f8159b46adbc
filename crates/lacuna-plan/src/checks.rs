//! The planner's part in `check`: its gaps folded by cause, and health judged from verdicts in order.

mod explain;
mod health;
mod kinds;
mod overview;
mod renames;
mod suite;

use std::sync::Arc;

use camino::Utf8Path;
use lacuna_db::text::count;
use lacuna_db::{
    Analysis, Db, Finding, FindingId, FindingKind, Position, Warning, paths, project_root,
};
use lacuna_history::{
    History, Layer, Observed, SourceFault, Timestamp, first_stray_day, now, stray_events, totals,
    verdicts,
};
use lacuna_suite::{Group, Suite, SuiteSet};

pub use self::overview::{StepOverview, SuiteOverview, Verification, overview};
use self::suite::{live_checks, sealed_checks};
use crate::assembly::{Layers, collisions};
use crate::strays::strays;
use crate::{About, Thresholds, locate};

pub static ANALYSIS: Analysis = Analysis {
    name: "plan",
    kinds: kinds::ALL,
    findings,
    explain: explain::explain,
    hiding_a_file: &[&kinds::SUITE_UNANALYSABLE],
    ..Analysis::DEFAULT
};

/// The verdicts of `steps` in time order, without any from the far future, where one would stay
/// the newest for ever.
fn credible_verdicts<'db>(
    db: &'db dyn Db,
    suite: &Suite,
    layer: Layer,
    steps: &[&str],
) -> Vec<Vec<Observed<'db>>> {
    let mut lists = verdicts(db, &suite.scenario_id, layer, steps);
    for list in &mut lists {
        if let Some(day) = first_stray_day(db) {
            list.retain(|observed| observed.time.utc_day() < day);
        }
    }
    lists
}

/// Whether a finding of this kind could be absent only because no run was read.
pub fn lacks_evidence_for(db: &dyn Db, kind: &str) -> bool {
    let from_runs =
        [&kinds::SUITE_RUNS_NO_STEP, &kinds::SUITE_LAST_RUN_EMPTY, &kinds::DEPENDENCY_UNVERIFIED];
    let needs_runs = |own: &&FindingKind| own.name.starts_with("step-") || from_runs.contains(own);
    totals(db).runs == 0
        && kinds::ALL.iter().copied().filter(needs_runs).any(|own| own.name == kind)
}

/// Whether this kind is about a suite's gaps or health, which matter only while it is in service.
pub fn judges_service(kind: &FindingKind) -> bool {
    kind.analysis == ANALYSIS.name
        && !kind.is_about_input()
        && *kind != kinds::SUITE_IDENTITY_AMBIGUOUS
}

/// Does one group's share of the findings, so that several threads can.
pub fn prime(db: &dyn Db, group: Group) {
    crate::prime(db, group);
    group_checks(db, group);
}

#[salsa::tracked]
fn group_checks(db: &dyn Db, group: Group) -> Vec<Arc<Finding>> {
    group.files(db).iter().flat_map(|&file| sealed_checks(db, file)).cloned().collect()
}

fn findings(db: &dyn Db) -> Vec<Arc<Finding>> {
    let (layers, now) = (Layers::new(db), now(db));
    let (collision_findings, colliding_ids) = collisions(db);
    let sealed = SuiteSet::get(db).groups(db).iter().flat_map(|&group| group_checks(db, group));
    let sealed =
        sealed.filter(|finding| finding.file.is_some_and(|file| layers.of(file) == Layer::Sealed));
    let live = layers.touched.iter().flat_map(|&file| live_checks(db, file));
    // Where suites share an id, a step that one of them lacks is most likely the other's.
    let is_doubtful = |finding: &Finding| {
        finding.kind.name == kinds::STEP_LIKELY_RENAMED.name
            && suite::of(db, finding)
                .is_some_and(|suite| colliding_ids.contains(&suite.scenario_id))
    };
    let mut findings: Vec<_> =
        sealed.chain(live).filter(|finding| !is_doubtful(finding)).cloned().collect();

    let (stale, (_, missing_files)) =
        (layers.stale(Thresholds::installed(db).stale_days, now), strays(db));
    let planned = stale.iter().chain(&missing_files).chain(collision_findings);
    findings.extend(
        planned
            .map(|finding| translate(db, finding, now))
            .chain(history_findings(db))
            .map(Arc::new),
    );
    findings
}

/// A finding of `plan`, as `check` shows it.
fn translate(db: &dyn Db, planned: &crate::Finding, now: Option<Timestamp>) -> Finding {
    let (kind, located) = (kinds::of(planned.kind), locate(db, planned));
    let finding = match &planned.about {
        About::Suite(suite) | About::Step(suite, ..) | About::Target(suite, _) => {
            Finding::new(db, kind, suite.file, located.position, planned.subject())
        }
        About::Collision(suites) => {
            let paths: Vec<_> = suites
                .iter()
                .map(|suite| paths::relative(project_root(db), suite.file.path(db)))
                .collect();
            Finding::new(db, kind, suites[0].file, located.position, planned.subject())
                .told_apart_by(&paths.join("\n"))
        }
        About::MissingFile(scenario, _) => {
            in_history(db, kind, &located.path, located.position.line.into(), scenario)
        }
    };
    finding.saying(planned.reason(now), planned.remedy())
}

/// History files come and go, so their names are no part of an id.
fn in_history(
    db: &dyn Db,
    kind: &'static FindingKind,
    path: &Utf8Path,
    line: u64,
    subject: &str,
) -> Finding {
    Finding {
        id: FindingId::new(&[kind.name, "", subject]),
        kind,
        subject: subject.to_owned(),
        path: paths::relative(project_root(db), path),
        file: None,
        position: Position { line: line.try_into().unwrap_or(u32::MAX), column: 1 },
        message: String::new(),
        remedy: kind.help.to_owned(),
    }
}

fn history_findings(db: &dyn Db) -> Vec<Finding> {
    let mut findings = Vec::new();
    for problem in History::get(db).problems(db) {
        let path = paths::relative(project_root(db), &problem.path);
        let (kind, message) = match &problem.fault {
            SourceFault::Missing => {
                (&kinds::HISTORY_MISSING, format!("The events path '{path}' does not exist."))
            }
            SourceFault::Unreadable(cause) => {
                (&kinds::HISTORY_UNREADABLE, format!("'{path}' cannot be read in full: {cause}."))
            }
            SourceFault::NoEvents => {
                (&kinds::HISTORY_UNREADABLE, format!("No line of '{path}' is an event."))
            }
            SourceFault::EmptyFile | SourceFault::NoFiles => continue,
        };
        findings.push(Finding { message, ..in_history(db, kind, &problem.path, 1, &path) });
    }
    if let Some(Warning { path: Some(path), line: Some(line), message }) =
        totals(db).first_skipped()
        && History::get(db).problems(db).iter().all(|problem| problem.path != path)
    {
        let message = format!(
            "The history has {}. The first is here ({message}).",
            count(totals(db).skipped_lines, "skipped line")
        );
        findings.push(Finding {
            message,
            ..in_history(db, &kinds::HISTORY_LINES_SKIPPED, &path, line, "history")
        });
    }
    findings.extend(stray_events(db).map(|stray| {
        let message = format!(
            "{} dated up to {}, long after the rest of the history, which ends on {}. That would make every step stale, so it is not taken for now.",
            count(stray.events, "event") + if stray.events == 1 { " is" } else { " are" },
            stray.latest.date(),
            stray.credible.date(),
        );
        let (path, line) = (&stray.place.origin.path, stray.place.line);
        Finding { message, ..in_history(db, &kinds::HISTORY_FAR_FUTURE, path, line, &stray.latest.to_string()) }
    }));
    findings
}
