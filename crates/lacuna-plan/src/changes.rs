//! What appeared and what was resolved between two reports.

use rustc_hash::FxHashSet;

use crate::{About, Kind, Located, Report};

pub struct Changes {
    pub appeared: Vec<Located>,
    pub resolved: Vec<Located>,
    /// Findings that are out of sight, not resolved, because their suite is unanalysable.
    pub suspended: usize,
}

/// The findings that stand, as far as anyone knows.
pub struct Standing(pub Vec<Located>);

impl Standing {
    /// Moves on to `report`, whose findings are `current`.
    pub fn advance(&mut self, report: &Report, current: &[Located]) -> Changes {
        let unanalysable: FxHashSet<_> =
            report.suites().filter_map(|parsed| Some(parsed.as_ref().err()?.file)).collect();
        let is_suspended = |located: &Located| match &located.finding.about {
            About::Collision(suites) => {
                suites.iter().any(|suite| unanalysable.contains(&suite.file))
            }
            _ => located.finding.suite().is_some_and(|suite| unanalysable.contains(&suite.file)),
        };
        let appeared = missing_from(&self.0, current);
        let (suspended, resolved): (Vec<_>, _) =
            missing_from(current, &self.0).into_iter().partition(is_suspended);
        let changes = Changes { appeared, resolved, suspended: suspended.len() };
        self.0 = current.iter().cloned().chain(suspended).collect();
        changes
    }
}

fn missing_from(known: &[Located], candidates: &[Located]) -> Vec<Located> {
    /// Stays the same when lines move and counts grow.
    fn identity(Located { finding, .. }: &Located) -> (Kind, Option<&str>, &str) {
        (finding.kind, finding.suite().map(|suite| suite.path.as_str()), finding.subject())
    }
    let known: FxHashSet<_> = known.iter().map(identity).collect();
    candidates.iter().filter(|located| !known.contains(&identity(located))).cloned().collect()
}
