//! The planner's part in `check`: its gaps folded by cause, and health judged from verdicts in order.

mod explain;
mod kinds;
mod overview;
mod renames;
mod suite;

use std::sync::Arc;

use camino::Utf8Path;
use lacuna_db::text::count;
use lacuna_db::{
    Analysis, Context, Db, File, Finding, FindingId, FindingKind, Fix, Position, Topic, Warning,
    paths, project_root,
};
use lacuna_history::{
    History, Observed, SourceFault, first_stray_day, now, stray_events, totals, verdicts,
};
use lacuna_suite::{Gap, Suite, scenario_topic};

pub use self::overview::{StepOverview, SuiteOverview, Verification, overview};
use self::suite::suite_checks;
use crate::part::scenario_finding;
use crate::suite::suite_findings;
use crate::triage::locate;
use crate::{About, Kind, Thresholds};

pub static ANALYSIS: Analysis = Analysis {
    name: "plan",
    kinds: kinds::ALL,
    topics: |db, file| Vec::from_iter(scenario_topic(db, file)),
    other_topics: |db| History::get(db).scenario_ids(db).iter().map(Topic::scenario).collect(),
    file_findings,
    topic_findings,
    project_findings: |cx| {
        cx.watch(History::topic());
        history_findings(cx.db).into_iter().map(Arc::new).collect()
    },
    explain: explain::explain,
    fix,
    needs_service: |kind| !kind.is_about_input(),
    lacks_evidence_for,
    hiding_a_file: &[&kinds::SUITE_UNANALYSABLE],
    ..Analysis::DEFAULT
};

/// The verdicts of `steps` in time order, without any from the far future, where one would stay
/// the newest for ever.
fn credible_verdicts<'db>(
    db: &'db dyn Db,
    suite: &Suite,
    steps: &[&str],
) -> Vec<Vec<Observed<'db>>> {
    let mut lists = verdicts(db, &suite.scenario_id, steps);
    for list in &mut lists {
        if let Some(day) = first_stray_day(db) {
            list.retain(|observed| observed.time.utc_day() < day);
        }
    }
    lists
}

fn lacks_evidence_for(db: &dyn Db, kind: &FindingKind) -> bool {
    let from_runs =
        [&kinds::SUITE_RUNS_NO_STEP, &kinds::SUITE_LAST_RUN_EMPTY, &kinds::DEPENDENCY_UNVERIFIED];
    totals(db).runs == 0 && (kind.name.starts_with("step-") || from_runs.contains(&kind))
}

fn file_findings(cx: &Context<'_>, file: File) -> Vec<Arc<Finding>> {
    let (db, mut findings) = (cx.db, suite_checks(cx.db, file).clone());
    let Some(planned) = suite_findings(db, file) else { return findings };
    // Where suites share an id, a step that one of them lacks is most likely the other's.
    if cx.files_about(Topic::scenario(&planned.suite.scenario_id)).len() > 1 {
        findings.retain(|finding| *finding.kind != kinds::STEP_LIKELY_RENAMED);
    }
    let stale = planned.stale(cx, Thresholds::installed(db).stale_days, now(db));
    findings.extend(stale.map(|finding| Arc::new(translate(db, &finding))));
    findings
}

fn topic_findings(cx: &Context<'_>, topic: &Topic) -> Vec<Arc<Finding>> {
    let finding = topic.as_scenario().and_then(|id| scenario_finding(cx, id).1);
    Vec::from_iter(finding.map(|finding| Arc::new(translate(cx.db, &finding))))
}

/// The gap that a step can close, if the finding is one.
pub fn gap(finding: &Finding) -> Option<Gap<'_>> {
    let is = |kind: Kind| finding.kind.name == kind.name();
    if is(Kind::ServiceMissingHttpStep) {
        Some(Gap::Service(&finding.subject))
    } else if is(Kind::DependencyNotAsserted) || is(Kind::DependencyMissingStepType) {
        Some(Gap::Dependency(&finding.subject))
    } else {
        None
    }
}

fn fix(db: &dyn Db, finding: &Finding) -> Option<Result<Fix, String>> {
    Some(lacuna_suite::fix(db, finding.file?, gap(finding)?).map_err(|refusal| refusal.to_string()))
}

/// A finding of `plan`, as `check` shows it.
fn translate(db: &dyn Db, planned: &crate::Finding) -> Finding {
    let (kind, located) = (kinds::of(planned.kind), locate(db, planned.clone()));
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
    finding.saying(planned.reason(None), planned.remedy())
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
