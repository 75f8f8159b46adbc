//! What `check` says of one suite, apart from what depends on "now".

use std::sync::Arc;

use lacuna_db::text::count;
use lacuna_db::{Db, File, Finding, FindingKind, Position};
use lacuna_history::health::Trend;
use lacuna_history::{NewestRun, Summary, Verdict, newest_run, summary};
use lacuna_suite::{Spans, Suite, Target, Unanalysable, parsed, spans};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{credible_verdicts, kinds, renames, translate};
use crate::suite::suite_findings;
use crate::{About, Kind};

/// The suite that a finding is in, if that can be analysed.
pub(super) fn of<'db>(db: &'db dyn Db, finding: &Finding) -> Option<&'db Arc<Suite>> {
    parsed(db, finding.file?).as_ref().ok()
}

#[salsa::tracked]
pub(super) fn suite_checks(db: &dyn Db, file: File) -> Vec<Arc<Finding>> {
    let suite = match parsed(db, file) {
        Ok(suite) => suite,
        Err(unanalysable) => return vec![Arc::new(unanalysable_finding(db, unanalysable))],
    };
    let planned = suite_findings(db, file).as_ref().map_or(&[][..], |planned| &planned.findings);
    let history = summary(db, &suite.scenario_id);
    let mut checker = Checker {
        db,
        suite,
        spans: spans(db, file),
        history,
        newest_run: newest_run(db, &suite.scenario_id),
        findings: Vec::new(),
    };
    let trends = checker.trends();
    checker.fold(planned, &trends);
    checker.health(planned, &trends);
    checker.empty_runs();
    checker.unverified_dependencies();
    checker.renames();
    checker.findings.into_iter().map(Arc::new).collect()
}

fn unanalysable_finding(db: &dyn Db, Unanalysable { file, fault, .. }: &Unanalysable) -> Finding {
    let name = file.path(db).file_name().unwrap_or_default();
    let finding = Finding::new(
        db,
        &kinds::SUITE_UNANALYSABLE,
        *file,
        fault.position.unwrap_or_default(),
        name,
    );
    Finding {
        message: format!(
            "The suite cannot be analysed: {}.",
            fault.summary().trim_end_matches('?')
        ),
        ..finding
    }
}

struct Checker<'db> {
    db: &'db dyn Db,
    suite: &'db Suite,
    spans: &'db Spans,
    history: &'db Summary,
    newest_run: Option<NewestRun>,
    findings: Vec<Finding>,
}

impl Checker<'_> {
    fn report(
        &mut self,
        kind: &'static FindingKind,
        position: Position,
        subject: &str,
        message: String,
    ) {
        self.findings.push(Finding {
            message,
            ..Finding::new(self.db, kind, self.suite.file, position, subject)
        });
    }

    fn has_run_a_step(&self) -> bool {
        self.history.steps().next().is_some()
    }

    /// By step index. Only steps that have failed need their verdicts put in order.
    fn trends(&self) -> FxHashMap<usize, Trend> {
        let has_failed = |id| {
            self.history.step(id).is_some_and(|tally| {
                tally.count(Verdict::Fail) + tally.count(Verdict::Inconclusive) > 0
            })
        };
        let steps = self.suite.steps.iter().map(|step| step.id.as_str()).enumerate();
        let (indexes, ids): (Vec<_>, Vec<_>) = steps.filter(|(_, id)| has_failed(id)).unzip();
        let lists = indexes.into_iter().zip(credible_verdicts(self.db, self.suite, &ids));
        lists
            .filter_map(|(index, list)| {
                Some((index, Trend::of(list.iter().map(|observed| observed.verdict))?))
            })
            .collect()
    }

    /// Takes over `plan`'s findings, less those that another stands for.
    fn fold(&mut self, planned: &[crate::Finding], trends: &FxHashMap<usize, Trend>) {
        let unasserted =
            planned.iter().filter(|finding| finding.kind == Kind::DependencyNotAsserted);
        let unasserted: FxHashSet<_> = unasserted.map(crate::Finding::subject).collect();
        for finding in planned {
            let is_folded = match (finding.kind, &finding.about) {
                (Kind::StepNeverExercised, _) => !self.has_run_a_step(),
                (Kind::DependencyMissingStepType, _) => unasserted.contains(finding.subject()),
                (Kind::StepFlaky | Kind::StepInconclusiveProne, About::Step(_, index, _)) => {
                    trends.contains_key(index)
                }
                _ => false,
            };
            if !is_folded {
                let mut translated = translate(self.db, finding);
                if finding.kind == Kind::SuiteNeverRun {
                    let steps = count(self.suite.steps.len(), "step");
                    translated.message = format!(
                        "Suite '{}', with {steps}, has no run in the history.",
                        self.suite.scenario_id
                    );
                }
                self.findings.push(translated);
            }
        }
    }

    fn health(&mut self, planned: &[crate::Finding], trends: &FxHashMap<usize, Trend>) {
        let is_accusation = |finding: &&crate::Finding| {
            matches!(finding.kind, Kind::StepFlaky | Kind::StepInconclusiveProne)
        };
        let accused: FxHashSet<_> =
            planned.iter().filter(is_accusation).map(crate::Finding::subject).collect();
        for (index, step) in self.suite.steps.iter().enumerate() {
            let (kind, symptom) = match trends.get(&index) {
                Some(Trend::Failing(failures)) => {
                    (&kinds::STEP_FAILING, format!("has failed {failures} times and never passed"))
                }
                Some(Trend::Regressed(failures)) => (
                    &kinds::STEP_REGRESSED,
                    format!("used to pass, and has failed the last {failures} times"),
                ),
                Some(Trend::Recovered(passes)) if accused.contains(step.id.as_str()) => (
                    &kinds::STEP_RECOVERED,
                    format!("has failed before, and has passed the last {passes} times"),
                ),
                _ => continue,
            };
            self.report(
                kind,
                self.spans.steps[index],
                &step.id,
                format!("Step '{}' {symptom}.", step.id),
            );
        }
    }

    fn empty_runs(&mut self) {
        let (suite, newest) = (self.suite, self.newest_run.as_ref());
        let (kind, mut message) = match newest {
            _ if self.history.starts == 0 || suite.steps.is_empty() => return,
            _ if !self.has_run_a_step() => {
                let starts = count(self.history.starts, "time");
                (
                    &kinds::SUITE_RUNS_NO_STEP,
                    format!(
                        "Suite '{}' has started {starts} and never completed a step.",
                        suite.scenario_id
                    ),
                )
            }
            Some(run) if run.came_to_nothing => {
                let date = run.started.date();
                (
                    &kinds::SUITE_LAST_RUN_EMPTY,
                    format!(
                        "Suite '{}' completed no step in its newest run, on {date}.",
                        suite.scenario_id
                    ),
                )
            }
            _ => return,
        };
        if let Some(resources) =
            newest.map(|run| &run.failed_resources).filter(|resources| !resources.is_empty())
        {
            message +=
                &format!(" Its latest environment error names '{}'.", resources.join("', '"));
        }
        self.report(kind, self.spans.name, &suite.scenario_id, message);
    }

    fn unverified_dependencies(&mut self) {
        let suite = self.suite;
        // For each dependency, its asserting steps that have run, unless one has passed.
        let mut unproven = vec![Some(Vec::new()); suite.dependencies.len()];
        for step in suite.steps.iter().filter(|step| step.step_type.family.asserts) {
            match (step.target, self.history.step(&step.id)) {
                (Some(Target::Dependency(index)), Some(tally))
                    if tally.count(Verdict::Pass) > 0 =>
                {
                    unproven[index] = None
                }
                (Some(Target::Dependency(index)), Some(_)) => {
                    unproven[index].iter_mut().for_each(|steps| steps.push(step.id.as_str()))
                }
                _ => {}
            }
        }
        for (index, steps) in unproven.into_iter().enumerate() {
            let Some(steps) = steps.filter(|steps| !steps.is_empty()) else { continue };
            let name = &suite.dependencies[index].name;
            let message = format!(
                "Dependency '{name}' is asserted only by steps that have never passed: '{}'.",
                steps.join("', '")
            );
            self.report(
                &kinds::DEPENDENCY_UNVERIFIED,
                self.spans.dependencies[index],
                name,
                message,
            );
        }
    }

    fn renames(&mut self) {
        for (old, index) in renames::likely(self.suite, self.history, self.newest_run.as_ref()) {
            let new = &self.suite.steps[index].id;
            let message = format!(
                "Step '{new}' was likely renamed from '{old}', which has history and is no longer declared."
            );
            self.report(&kinds::STEP_LIKELY_RENAMED, self.spans.steps[index], old, message);
        }
    }
}
