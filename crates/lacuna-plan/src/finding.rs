//! A finding of the planner. It points into its suite and holds no prose, so it is cheap to copy.

use std::sync::Arc;

use lacuna_history::{RecordedFile, Tally};
use lacuna_suite::{Dependency, Step, Suite, Target};

/// In report order, which is that of their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    DependencyMissingStepType,
    DependencyNotAsserted,
    ServiceMissingHttpStep,
    StepFlaky,
    StepFragile,
    StepInconclusiveProne,
    StepNeverExercised,
    StepStale,
    SuiteIdentityAmbiguous,
    SuiteNeverRun,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::DependencyMissingStepType => "dependency-missing-step-type",
            Self::DependencyNotAsserted => "dependency-not-asserted",
            Self::ServiceMissingHttpStep => "service-missing-http-step",
            Self::StepFlaky => "step-flaky",
            Self::StepFragile => "step-fragile",
            Self::StepInconclusiveProne => "step-inconclusive-prone",
            Self::StepNeverExercised => "step-never-exercised",
            Self::StepStale => "step-stale",
            Self::SuiteIdentityAmbiguous => "suite-identity-ambiguous",
            Self::SuiteNeverRun => "suite-never-run",
        }
    }

    /// Whether `--fail-on-gap` counts it.
    pub fn is_gap(self) -> bool {
        matches!(
            self,
            Self::DependencyMissingStepType
                | Self::DependencyNotAsserted
                | Self::ServiceMissingHttpStep
                | Self::StepNeverExercised
                | Self::SuiteNeverRun
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    pub about: About,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum About {
    Suite(Arc<Suite>),
    /// A step by index, with its tally if it was ever observed.
    Step(Arc<Suite>, usize, Option<Tally>),
    Target(Arc<Suite>, Target),
    /// Two or more suites with one scenario id, in path order.
    Collision(Arc<[Arc<Suite>]>),
    /// A scenario id that no suite has, and the file it once came from.
    MissingFile(Arc<str>, Arc<RecordedFile>),
}

impl Finding {
    pub fn suite(&self) -> Option<&Arc<Suite>> {
        match &self.about {
            About::Suite(suite) | About::Step(suite, ..) | About::Target(suite, _) => Some(suite),
            About::Collision(_) | About::MissingFile(..) => None,
        }
    }

    pub fn step(&self) -> Option<&Step> {
        match &self.about {
            About::Step(suite, index, _) => Some(&suite.steps[*index]),
            _ => None,
        }
    }

    pub fn tally(&self) -> Option<&Tally> {
        match &self.about {
            About::Step(_, _, tally) => tally.as_ref(),
            _ => None,
        }
    }

    /// The service or dependency, with its name. A health finding has none.
    pub fn target(&self) -> Option<(Target, &str)> {
        let (suite, target) = match &self.about {
            About::Target(suite, target) => (suite, *target),
            About::Step(suite, index, None) => (suite, suite.steps[*index].target?),
            _ => return None,
        };
        Some((target, suite.target_name(target)))
    }

    pub fn dependency(&self) -> Option<&Dependency> {
        match &self.about {
            About::Target(suite, Target::Dependency(index)) => Some(&suite.dependencies[*index]),
            _ => None,
        }
    }

    /// The step id, target name or scenario id that it is about.
    pub fn subject(&self) -> &str {
        match &self.about {
            About::Suite(suite) => &suite.scenario_id,
            About::Step(suite, index, _) => &suite.steps[*index].id,
            About::Target(suite, target) => suite.target_name(*target),
            About::Collision(suites) => &suites[0].scenario_id,
            About::MissingFile(scenario, _) => scenario,
        }
    }

    /// The step types that would close the gap.
    pub fn suggested_types(&self) -> Vec<&str> {
        match &self.about {
            About::Step(suite, index, None) => vec![&suite.steps[*index].step_type.name],
            About::Target(_, Target::Service(_)) => vec!["http.rest"],
            _ => {
                let candidates =
                    self.dependency().and_then(|dependency| dependency.candidates.as_deref());
                candidates.unwrap_or_default().iter().map(String::as_str).collect()
            }
        }
    }

    pub fn suggested_step_id(&self) -> Option<String> {
        match &self.about {
            About::Step(_, _, None) => Some(self.subject().to_owned()),
            About::Target(..)
                if self.dependency().is_none_or(|dependency| dependency.candidates.is_some()) =>
            {
                let safe = |unit| match u8::try_from(unit) {
                    Ok(byte) if byte.is_ascii_alphanumeric() || byte == b'-' => char::from(byte),
                    _ => '_',
                };
                Some("assert-".chars().chain(self.subject().encode_utf16().map(safe)).collect())
            }
            _ => None,
        }
    }

    /// The paths of the suites that share a scenario id.
    pub fn related_suites(&self) -> Vec<&str> {
        match &self.about {
            About::Collision(suites) => suites.iter().map(|suite| suite.path.as_str()).collect(),
            _ => Vec::new(),
        }
    }
}
