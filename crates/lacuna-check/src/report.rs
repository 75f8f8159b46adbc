//! The ranked findings.

use std::hash::Hash;
use std::sync::Arc;

use lacuna_db::stored::Error;
use lacuna_db::{Db, Explanation, Finding, Identified, Severity, paths, project_root};
use lacuna_plan::checks::lacks_evidence_for;
use rustc_hash::FxHashSet;

use crate::unknown::Unknown;
use crate::{BaselineEntry, Settings, analyses, stored_baseline};

#[derive(Debug, PartialEq, Eq)]
pub struct Report {
    /// Best first: new before baselined, then by severity, the kind's rank, path and line.
    pub entries: Vec<Entry>,
    /// How many findings are ignored, or of a kind that is off.
    pub ignored: usize,
    /// Baseline entries that no longer apply, sorted.
    pub obsolete: Vec<BaselineEntry>,
    /// The config's lines of the ignores that match nothing.
    pub unused_ignores: Vec<u32>,
    unknown: Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub finding: Arc<Finding>,
    pub severity: Severity,
    pub baselined: bool,
}

impl Identified for Entry {
    fn identity(&self) -> impl Eq + Hash {
        self.finding.id
    }
}

impl Report {
    /// Whether an earlier finding may be absent only because its input cannot be analysed now.
    pub fn hides(&self, Entry { finding, .. }: &Entry) -> bool {
        self.unknown.hides(finding.kind.analysis, &finding.path)
    }

    /// The findings that are not in the baseline.
    pub fn new_entries(&self) -> &[Entry] {
        &self.entries[..self.entries.partition_point(|entry| !entry.baselined)]
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.new_entries().iter().filter(|entry| entry.severity == severity).count()
    }

    pub fn baselined(&self) -> usize {
        self.entries.len() - self.new_entries().len()
    }

    pub fn fails(&self) -> bool {
        self.count(Severity::Error) > 0
    }
}

/// Fails only if the baseline cannot be read.
#[salsa::tracked]
pub fn check(db: &dyn Db) -> Result<Arc<Report>, Error> {
    let Settings { policy, scope } = Settings::installed(db);
    let baseline = stored_baseline(db).as_ref().map_err(Clone::clone)?;
    let accepted: FxHashSet<_> = baseline.0.iter().map(|entry| entry.id).collect();

    let (mut entries, mut ignored, mut unknown) = (Vec::new(), 0, Unknown::held(db));
    let (mut found, mut used) = (FxHashSet::default(), vec![false; policy.ignores.len()]);
    for finding in analyses::findings(db).filter(|finding| found.insert(finding.id)) {
        unknown.note(&finding);
        let matching =
            policy.ignores.iter().zip(&mut used).filter(|(ignore, _)| ignore.matches(&finding));
        let is_ignored = matching.map(|(_, used)| *used = true).count() > 0;
        match policy.severity(&finding).filter(|_| !is_ignored) {
            Some(severity) => {
                entries.push(Entry { severity, baselined: accepted.contains(&finding.id), finding })
            }
            None => ignored += 1,
        }
    }
    entries.sort_by(|left, right| rank(left).cmp(&rank(right)));

    let was_looked_at = |entry: &BaselineEntry| {
        let path = paths::resolve(project_root(db), &entry.path);
        let analysis = analyses::kind(&entry.kind).and_then(analyses::of);
        let is_in_scope = analysis.is_some_and(|analysis| analysis.is_project_wide)
            || scope.iter().any(|root| path.starts_with(root));
        !unknown.hides(analysis.map_or("", |analysis| analysis.name), &entry.path)
            && (is_in_scope && !lacks_evidence_for(db, &entry.kind) || !db.is_file(&path))
    };
    let obsolete = baseline
        .0
        .iter()
        .filter(|entry| !found.contains(&entry.id) && was_looked_at(entry))
        .cloned()
        .collect();
    let unused_ignores = policy
        .ignores
        .iter()
        .zip(used)
        .filter(|(_, used)| !used)
        .map(|(ignore, _)| ignore.line)
        .collect();
    Ok(Arc::new(Report { entries, ignored, obsolete, unused_ignores, unknown }))
}

fn rank(Entry { finding, severity, baselined }: &Entry) -> impl Ord {
    (baselined, severity, finding.kind.rank, &finding.path, finding.position, finding.id)
}

/// The one finding whose id starts with `prefix`, or why there is not one.
pub fn find<'a>(report: &'a Report, prefix: &str) -> Result<&'a Entry, String> {
    let prefix = prefix.to_ascii_lowercase();
    let matches =
        |entry: &&Entry| !prefix.is_empty() && entry.finding.id.to_string().starts_with(&prefix);
    match report.entries.iter().filter(matches).collect::<Vec<_>>()[..] {
        [entry] => Ok(entry),
        [] => Err(format!(
            "no finding has the id '{prefix}'; it may be fixed, or come from other inputs than these"
        )),
        ref several => Err(format!(
            "{} findings have an id that starts '{prefix}'; give more of it",
            several.len()
        )),
    }
}

/// `finding` must be of the database's current revision.
pub fn explain(db: &dyn Db, finding: &Finding) -> Explanation {
    analyses::of(finding.kind).map(|analysis| (analysis.explain)(db, finding)).unwrap_or_default()
}
