//! What a project says about findings: the `severities` and `ignore` keys of its config.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use lacuna_db::stored::{Error, Stored};
use lacuna_db::yaml::Node;
use lacuna_db::{Database, Db, Finding, FindingId, Patterns, Severity, text};
use serde::Deserialize;

use crate::{kind, kinds};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// `None` turns a kind off.
    severities: BTreeMap<&'static str, Option<Severity>>,
    pub(crate) ignores: Vec<Ignore>,
}

/// Matches a finding that agrees with everything it names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ignore {
    id: Option<FindingId>,
    kind: Option<&'static str>,
    path: Patterns,
    subject: Option<String>,
    pub(crate) line: u32,
}

#[derive(Default, Deserialize)]
struct Written {
    severities: Option<BTreeMap<String, Level>>,
    ignore: Option<Vec<WrittenIgnore>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Note,
    Off,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a mapping with a `reason`, and an `id`, `kind`, `path` or `subject`"
)]
struct WrittenIgnore {
    id: Option<String>,
    kind: Option<String>,
    path: Option<String>,
    subject: Option<String>,
    reason: Option<String>,
}

impl Policy {
    pub fn read(config: &Stored<'_>) -> Result<Self, Error> {
        let written: Written = config.read()?;
        let section = |key| config.root.as_ref().and_then(|root| root.get(key));
        let mut policy = Self::default();
        for (name, level) in written.severities.unwrap_or_default() {
            let key =
                section("severities").and_then(|section| section.entry(&name)).map(|(key, _)| key);
            let severity = match level {
                Level::Error => Some(Severity::Error),
                Level::Warning => Some(Severity::Warning),
                Level::Note => Some(Severity::Note),
                Level::Off => None,
            };
            policy.severities.insert(known_kind(&name, key)?, severity);
        }
        let nodes = section("ignore").and_then(Node::as_sequence).unwrap_or_default();
        for (ignore, node) in written.ignore.unwrap_or_default().into_iter().zip(nodes) {
            policy.ignores.push(Ignore::new(ignore, node)?);
        }
        Ok(policy)
    }

    /// `None` if the kind is off.
    pub(crate) fn severity(&self, finding: &Finding) -> Option<Severity> {
        self.severities.get(finding.kind.name).copied().unwrap_or(Some(finding.kind.severity))
    }
}

impl Ignore {
    fn new(written: WrittenIgnore, node: &Node) -> Result<Self, Error> {
        let refuse = |message: &str| Error::at(Some(node), message);
        if written.reason.is_none_or(|reason| reason.trim().is_empty()) {
            return Err(refuse("an ignore needs a `reason`"));
        }
        if [&written.id, &written.kind, &written.path, &written.subject]
            .iter()
            .all(|field| field.is_none())
        {
            return Err(refuse("an ignore needs an `id`, `kind`, `path` or `subject`"));
        }
        let id =
            |id: String| FindingId::parse(&id).ok_or_else(|| refuse("an `id` is 12 hex digits"));
        Ok(Self {
            id: written.id.map(id).transpose()?,
            kind: written.kind.map(|name| known_kind(&name, node.get("kind"))).transpose()?,
            path: Patterns::new(Vec::from_iter(written.path)).map_err(|cause| refuse(&cause))?,
            subject: written.subject,
            line: node.start.line,
        })
    }

    pub(crate) fn matches(&self, finding: &Finding) -> bool {
        self.id.is_none_or(|id| id == finding.id)
            && self.kind.is_none_or(|kind| kind == finding.kind.name)
            && self.subject.as_ref().is_none_or(|subject| *subject == finding.subject)
            && (self.path.is_empty() || self.path.matches(&finding.path, false))
    }
}

fn known_kind(name: &str, node: Option<&Node>) -> Result<&'static str, Error> {
    kind(name).map(|kind| kind.name).ok_or_else(|| {
        let hint = match text::nearest(name, kinds().map(|kind| kind.name)) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "`lacuna explain` lists them".to_owned(),
        };
        Error::at(node, format!("unknown kind `{name}`; {hint}"))
    })
}

/// What `check` needs to know of a project, beyond what the analyses read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub policy: Policy,
    /// The files and folders that are analysed. Of baseline entries elsewhere, nothing is known.
    pub scope: Vec<Utf8PathBuf>,
}

lacuna_db::setting!(SettingsInput: Settings, MEDIUM);

impl Settings {
    /// Makes these the settings that queries see.
    pub fn install(self, db: &mut Database) {
        SettingsInput::install(db, self);
    }

    pub(crate) fn installed(db: &dyn Db) -> &Self {
        SettingsInput::current(db)
    }
}
