//! Where the absence of a finding means nothing.

use std::collections::BTreeSet;

use lacuna_db::{Db, Finding, paths, project_root};

use crate::analyses;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unknown {
    paths: BTreeSet<String>,
    analyses: BTreeSet<&'static str>,
}

impl Unknown {
    /// The suites that the review gate holds.
    pub(crate) fn held(db: &dyn Db) -> Self {
        let held = lacuna_rules::held(db).iter();
        let paths =
            held.map(|(file, _)| paths::relative(project_root(db), file.path(db))).collect();
        Self { paths, analyses: BTreeSet::new() }
    }

    /// Takes in what this finding says could not be looked into.
    pub(crate) fn note(&mut self, finding: &Finding) {
        let Some(analysis) = analyses::of(finding.kind) else { return };
        if analysis.hiding_a_file.contains(&finding.kind) {
            self.paths.insert(finding.path.clone());
        }
        if analysis.hiding_all.contains(&finding.kind) {
            self.analyses.insert(analysis.name);
        }
    }

    /// A path may be that of a folder.
    pub(crate) fn hides(&self, analysis: &str, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        self.analyses.contains(analysis) || folders.chain([path]).any(|it| self.paths.contains(it))
    }
}
