//! What people and control runs have said about suites, as the project commits it.

use std::collections::BTreeSet;

use lacuna_db::{Content, Db, File, ReadFault, paths, project_root};
use lacuna_yaml::Node;
use lacuna_yaml::stored::{Error, Stored};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::StepsHash;
use crate::sensitivity::Verdict;

pub const LEDGER_FILE: &str = "lacuna-ledger.yaml";

const HEADER: &str = "\
# Review decisions and sensitivity verdicts, each tied to a hash of a suite's steps.
# lacuna writes this file whole. Commit it. In a merge conflict, keep both sides.
version: 1
entries:
";

/// Sorted by suite, so that changes to different suites merge cleanly. A merge may leave several
/// facts of one sort for a suite: the one for today's steps counts, and of those the worst.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ledger(BTreeSet<Entry>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// From the project root.
    pub suite: String,
    pub fact: Fact,
    pub steps: StepsHash,
    pub note: Option<String>,
}

/// Within each sort, the worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    Review(Decision),
    /// The run that was made for the reviewer.
    Run {
        passed: bool,
    },
    Sensitivity(Verdict),
}

lacuna_db::named! {
    Decision { Rejected "rejected", Pending "pending", Approved "approved", }
}

lacuna_db::named! {
    Outcome { Failed "failed", Passed "passed", }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `version` and `entries`")]
struct Written {
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
    entries: Option<Vec<WrittenEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `suite` and `steps`")]
struct WrittenEntry {
    suite: String,
    steps: StepsHash,
    review: Option<Decision>,
    run: Option<Outcome>,
    sensitivity: Option<Verdict>,
    note: Option<String>,
}

#[salsa::tracked]
pub fn stored_ledger(db: &dyn Db) -> Result<Ledger, Error> {
    Ledger::read(ledger_file(db).content(db))
}

pub(crate) fn ledger_file(db: &dyn Db) -> File {
    db.file(&project_root(db).join(LEDGER_FILE))
}

/// What the ledger knows a suite by: its real path from the root, so that no link leads past a
/// decision. A suite that is really elsewhere goes by the way to it.
#[salsa::tracked]
pub fn ledger_key(db: &dyn Db, file: File) -> String {
    // A link that is pointed elsewhere shows as new content.
    _ = file.content(db);
    let (root, real) = (db.real_path(project_root(db)), db.real_path(file.path(db)));
    match real.starts_with(&root) {
        true => paths::relative(&root, &real),
        false => paths::relative(project_root(db), file.path(db)),
    }
}

/// The entries for one suite, worst first. A firewall: a decision on another changes nothing here.
#[salsa::tracked(returns(deref))]
pub(crate) fn entries(db: &dyn Db, file: File) -> Vec<Entry> {
    let Some(Ledger(all)) = stored_ledger(db).as_ref().ok().filter(|it| !it.0.is_empty()) else {
        return Vec::new();
    };
    let suite = ledger_key(db, file);
    let first = Entry {
        suite: suite.clone(),
        fact: Fact::Review(Decision::ALL[0]),
        steps: StepsHash::LEAST,
        note: None,
    };
    all.range(first..).take_while(|entry| entry.suite == *suite).cloned().collect()
}

impl Ledger {
    /// A missing file is an empty ledger.
    pub fn read(content: &Content) -> Result<Self, Error> {
        if *content == Err(ReadFault::Missing) {
            return Ok(Self::default());
        }
        let stored = Stored::new(content)?;
        // Read as empty, a ledger that was cut short would release every rejected suite.
        let root = stored.root.as_ref().filter(|root| root.get("entries").is_some());
        let nodes = root
            .ok_or_else(|| Error::at(None, "it has no `entries`; restore it, or delete it"))?
            .list("entries");
        let convert = |(written, node): (WrittenEntry, _)| {
            let fact = match (written.review, written.run, written.sensitivity) {
                (Some(decision), None, None) => Fact::Review(decision),
                (None, Some(outcome), None) => Fact::Run { passed: outcome == Outcome::Passed },
                (None, None, Some(verdict)) => Fact::Sensitivity(verdict),
                _ => {
                    let message = "an entry has one of `review`, `run` and `sensitivity`";
                    return Err(Error::at(Some(node), message));
                }
            };
            let suite = written.suite.trim_start_matches("./").to_owned();
            Ok(Entry { suite, fact, steps: written.steps, note: written.note })
        };
        let written = stored.read::<Written>()?.entries.unwrap_or_default();
        written.into_iter().zip(nodes).map(convert).collect::<Result<_, _>>().map(Self)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter()
    }

    /// Puts `entry` in place of the suite's other facts of its sort.
    pub fn record(&mut self, entry: Entry) {
        let sort = |entry: &Entry| std::mem::discriminant(&entry.fact);
        self.0.retain(|old| old.suite != entry.suite || sort(old) != sort(&entry));
        self.0.insert(entry);
    }

    /// One entry a line.
    pub fn to_yaml(&self) -> String {
        let line = |Entry { suite, fact, steps, note }: &Entry| {
            let fact = match *fact {
                Fact::Review(decision) => ("review", decision.name()),
                Fact::Run { passed } => ("run", Outcome::ALL[usize::from(passed)].name()),
                Fact::Sensitivity(verdict) => ("sensitivity", verdict.name()),
            };
            let steps = steps.to_string();
            let fields = [("suite", suite.as_str()), fact, ("steps", &steps)].into_iter();
            let fields = fields.chain(note.as_deref().map(|note| ("note", note)));
            let entry = Node::mapping(fields.map(|(key, value)| (key, Node::text(value))));
            format!("  - {}\n", entry.to_flow())
        };
        HEADER.to_owned() + &self.0.iter().map(line).collect::<String>()
    }
}
