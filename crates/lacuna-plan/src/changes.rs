//! Telling the findings of one report from those of the next.

use std::hash::Hash;

use lacuna_db::Identified;
use rustc_hash::FxHashSet;

use crate::{About, Located, Report};

impl Identified for Located {
    fn identity(&self) -> impl Eq + Hash {
        let finding = &self.finding;
        (finding.kind, finding.suite().map(|suite| suite.path.as_str()), finding.subject())
    }
}

impl Report {
    /// Tells whether an earlier finding may be absent only because its suite is unanalysable now.
    pub fn hiding(&self) -> impl Fn(&Located) -> bool {
        let broken: FxHashSet<_> =
            self.suites().filter_map(|it| Some(it.as_ref().err()?.file)).collect();
        move |Located { finding, .. }| match &finding.about {
            About::Collision(suites) => suites.iter().any(|suite| broken.contains(&suite.file)),
            _ => finding.suite().is_some_and(|suite| broken.contains(&suite.file)),
        }
    }
}
