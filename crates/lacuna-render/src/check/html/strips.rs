//! The newest verdicts behind each finding.
//!
//! Explaining one finding reads all of its suite's history. So for a suite they come from the
//! overview, which reads that once.

use lacuna_db::text::printable;
use lacuna_db::{File, Finding, Observation};
use lacuna_history::Observed;
use lacuna_plan::checks::SuiteOverview;
use lacuna_suite::Target;
use maud::{Markup, html};
use rustc_hash::FxHashMap;

use crate::check::View;

const LENGTH: usize = 20;

pub(super) struct Strips<'a> {
    view: View<'a>,
    suites: FxHashMap<File, Verdicts<'a>>,
}

#[derive(Default)]
struct Verdicts<'a> {
    of_steps: FxHashMap<&'a str, Vec<&'a Observed<'a>>>,
    /// Of the steps that assert on each.
    of_dependencies: FxHashMap<&'a str, Vec<&'a Observed<'a>>>,
}

impl<'a> Strips<'a> {
    pub(super) fn new(view: View<'a>, suites: &'a [SuiteOverview<'a>]) -> Self {
        Self { view, suites: suites.iter().map(|it| (it.suite.file, Verdicts::new(it))).collect() }
    }

    /// Oldest first. Each verdict has its letter too, so that colour is not all there is.
    pub(super) fn strip(&self, finding: &Finding) -> Markup {
        html! {
            span .strip {
                @for Observation { verdict, time, run_id } in newest(&self.observations(finding)) {
                    @let letter = &verdict[..1];
                    i class=(letter) title={ (verdict) ", " (time) ", run " (printable(run_id)) } { (letter) }
                }
            }
        }
    }

    fn observations(&self, finding: &Finding) -> Vec<Observation> {
        let Some(suite) = finding.file.and_then(|file| self.suites.get(&file)) else {
            return self.view.report.analyses.explain(self.view.db, finding).observations;
        };
        let observed = match finding.kind.name.split('-').next() {
            Some("step") => suite.of_steps.get(&*finding.subject),
            Some("dependency") => suite.of_dependencies.get(&*finding.subject),
            _ => None,
        };
        let convert = |observed: &&Observed<'_>| Observation {
            verdict: observed.verdict.token(),
            run_id: observed.run_id.to_owned(),
            time: observed.time.to_string(),
        };
        observed.into_iter().flat_map(|list| newest(list)).map(convert).collect()
    }
}

impl<'a> Verdicts<'a> {
    fn new(SuiteOverview { suite, steps, .. }: &'a SuiteOverview<'a>) -> Self {
        let mut verdicts = Self::default();
        for (step, overview) in suite.steps.iter().zip(steps) {
            verdicts.of_steps.insert(&step.id, overview.recent.iter().collect());
            if let Some(target @ Target::Dependency(_)) = step.target
                && step.step_type.family.asserts
            {
                let list = verdicts.of_dependencies.entry(suite.target_name(target)).or_default();
                list.extend(&overview.recent);
            }
        }
        for list in verdicts.of_dependencies.values_mut() {
            list.sort_by_key(|observed| observed.time.instant());
        }
        verdicts
    }
}

fn newest<T>(list: &[T]) -> &[T] {
    &list[list.len().saturating_sub(LENGTH)..]
}
