//! The findings that a project has accepted for now.

use std::collections::BTreeSet;

use lacuna_db::{Db, Finding, FindingId, ReadFault, project_root};
use lacuna_yaml::quoted;
use lacuna_yaml::stored::{Error, Stored};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::Report;

pub const BASELINE_FILE: &str = "lacuna-baseline.yaml";

const HEADER: &str = "\
# Findings that do not fail `lacuna check`. `lacuna baseline update` records today's, and
# `lacuna baseline prune` removes those that are fixed. In a merge conflict, keep both sides.
version: 1
findings:
";

/// Sorted by file, so that changes to different files merge cleanly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline(pub BTreeSet<BaselineEntry>);

/// Only the id is matched. The rest is for the people who read it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct BaselineEntry {
    pub path: String,
    pub kind: String,
    pub subject: String,
    pub id: FindingId,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `version` and `findings`")]
struct Written {
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
    findings: Option<Vec<WrittenEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `path`, `kind`, `subject` and `id`")]
struct WrittenEntry {
    path: String,
    kind: String,
    subject: String,
    id: String,
}

/// Empty if the project has none.
#[salsa::tracked]
pub fn stored_baseline(db: &dyn Db) -> Result<Baseline, Error> {
    let content = db.file(&project_root(db).join(BASELINE_FILE)).content(db);
    if *content == Err(ReadFault::Missing) {
        return Ok(Baseline::default());
    }
    let stored = Stored::new(content)?;
    let nodes = stored
        .root
        .as_ref()
        .and_then(|root| root.get("findings")?.as_sequence())
        .unwrap_or_default();
    let entries = stored.read::<Written>()?.findings.unwrap_or_default().into_iter().zip(nodes);
    let convert = |(WrittenEntry { path, kind, subject, id }, node)| match FindingId::parse(&id) {
        Some(id) => Ok(BaselineEntry { path, kind, subject, id }),
        None => Err(Error::at(Some(node), "an `id` is 12 hex digits")),
    };
    entries.map(convert).collect::<Result<_, _>>().map(Baseline)
}

impl Baseline {
    /// Without the entries that no longer apply.
    pub fn pruned(&self, report: &Report) -> Self {
        Self(
            self.0
                .iter()
                .filter(|entry| report.obsolete.binary_search(entry).is_err())
                .cloned()
                .collect(),
        )
    }

    /// Pruned, and with every finding of the report.
    pub fn updated(&self, report: &Report) -> Self {
        let mut baseline = self.pruned(report);
        let new = report.entries().iter().filter(|entry| !entry.baselined);
        baseline.0.extend(new.map(|entry| BaselineEntry::from(&*entry.finding)));
        baseline
    }

    /// One entry a line.
    pub fn to_yaml(&self) -> String {
        let line = |BaselineEntry { path, kind, subject, id }: &BaselineEntry| {
            format!(
                "  - {{ path: {}, kind: {}, subject: {}, id: \"{id}\" }}\n",
                quoted(path),
                quoted(kind),
                quoted(subject)
            )
        };
        HEADER.to_owned() + &self.0.iter().map(line).collect::<String>()
    }
}

impl From<&Finding> for BaselineEntry {
    fn from(finding: &Finding) -> Self {
        Self {
            path: finding.path.clone(),
            kind: finding.kind.name.to_owned(),
            subject: finding.subject.clone(),
            id: finding.id,
        }
    }
}
