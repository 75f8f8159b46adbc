//! History that belongs to no declared suite: unmatched, or left behind by a file that is gone.

use std::sync::Arc;

use lacuna_db::{Db, paths};
use lacuna_history::{
    Layer, Lineage, RecordedFile, sealed_scenarios, summary, totals, touched_scenarios,
};
use lacuna_suite::{SuiteSet, scenario_index};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{About, Finding, Kind};

/// What one undeclared scenario id leaves over.
#[derive(Clone, PartialEq, Eq)]
struct Stray {
    unmatched: u64,
    missing_file: Option<Arc<RecordedFile>>,
}

/// The number of unmatched observations, and the missing-file findings in no particular order.
pub(crate) fn strays(db: &dyn Db) -> (u64, Vec<Finding>) {
    let declared = scenario_index(db);
    let touched: FxHashSet<_> =
        touched_scenarios(db).filter(|id| !declared.contains_key(*id)).collect();
    let live = touched.iter().map(|&id| (id, stray(db, id, Layer::Live)));
    let sealed = sealed_strays(db).iter().filter(|(id, _)| !touched.contains(id));

    let (mut unmatched, mut findings) = (totals(db).unbound_completions, Vec::new());
    for (id, stray) in live.chain(sealed.map(|(id, stray)| (id, stray.clone()))) {
        unmatched += stray.unmatched;
        let about = stray.missing_file.map(|file| About::MissingFile(id.clone(), file));
        findings.extend(about.map(|about| Finding { kind: Kind::SuiteIdentityAmbiguous, about }));
    }
    (unmatched, findings)
}

#[salsa::tracked]
fn sealed_strays(db: &dyn Db) -> FxHashMap<Arc<str>, Stray> {
    let declared = scenario_index(db);
    let undeclared = sealed_scenarios(db).filter(|id| !declared.contains_key(*id));
    undeclared.map(|id| (id.clone(), stray(db, id, Layer::Sealed))).collect()
}

fn stray(db: &dyn Db, scenario: &Arc<str>, layer: Layer) -> Stray {
    let history = summary(db, scenario, layer);
    let missing: Vec<_> =
        history.files.iter().filter(|(file, _)| is_missing(db, &file.name)).collect();
    let orphaning_starts: u64 = missing.iter().map(|(_, starts)| starts).sum();
    let completions = history.completions.iter().filter(|(lineage, _)| !is_orphaned(db, lineage));
    Stray {
        unmatched: history.starts - orphaning_starts
            + completions.map(|(_, count)| count).sum::<u64>(),
        missing_file: missing.first().map(|(file, _)| Arc::new(file.clone())),
    }
}

/// A start that records a missing file orphans its run, until a declared one claims it.
fn is_orphaned(db: &dyn Db, lineage: &Lineage) -> bool {
    let declared = scenario_index(db);
    let mut since_claimed = lineage.iter().rev().take_while(|(id, _)| !declared.contains_key(id));
    since_claimed.any(|(_, file)| file.as_ref().is_some_and(|file| is_missing(db, file)))
}

/// A file outside the suite root belongs to some other analysis, and so is never missing.
fn is_missing(db: &dyn Db, recorded: &str) -> bool {
    if recorded.trim().is_empty() || recorded.contains('\0') {
        return false;
    }
    let root = SuiteSet::get(db).root(db);
    let path = paths::resolve(root, recorded);
    let mut names = path.iter();
    let under_root = root
        .iter()
        .all(|name| names.next().is_some_and(|other| other.to_lowercase() == name.to_lowercase()));
    under_root && !db.is_file(&path)
}
