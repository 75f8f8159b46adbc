//! The services and dependencies that a new suite may use.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lacuna_db::Db;
use lacuna_rules::review;
use lacuna_suite::{Suite, parsed, suites};

pub(crate) const SERVICE: &str = "service";

pub(crate) struct Declared<'db> {
    /// `service`, or the kind of dependency, as the first suite has it.
    pub(crate) kind: &'db str,
    /// The suites that declare it, those with the most targets first.
    pub(crate) suites: Vec<&'db Suite>,
}

impl Declared<'_> {
    pub(crate) fn is_service(&self) -> bool {
        self.kind == SERVICE
    }

    /// Each target of a suite, with its kind.
    pub(crate) fn of(suite: &Suite) -> impl Iterator<Item = (&str, &str)> {
        let services = suite.services.iter().map(|name| (name.as_str(), SERVICE));
        services.chain(suite.dependencies.iter().map(|it| (it.name.as_str(), it.kind.as_str())))
    }
}

/// By name. A held suite declares nothing, since nobody has agreed to its environment.
pub(crate) fn declared(db: &dyn Db) -> BTreeMap<&str, Declared<'_>> {
    let files = suites(db).iter().copied().filter(|&file| review(db, file).is_selectable());
    let mut suites: Vec<&Suite> =
        files.filter_map(|file| parsed(db, file).as_deref().ok()).collect();
    suites.sort_by_key(|suite| Reverse(suite.services.len() + suite.dependencies.len()));
    let mut targets = BTreeMap::new();
    for suite in suites {
        for (name, kind) in Declared::of(suite) {
            let target = targets.entry(name).or_insert(Declared { kind, suites: Vec::new() });
            target.suites.extend((target.kind == kind).then_some(suite));
        }
    }
    targets
}
