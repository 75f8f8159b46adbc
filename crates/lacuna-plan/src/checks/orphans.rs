//! History that no suite declares, which a renamed suite may have left behind.

use std::collections::BTreeMap;
use std::sync::Arc;

use lacuna_db::{Changes, Context, Database, Db, Subject, Topic};
use lacuna_history::{History, summary};
use lacuna_suite::{Suite, suites_named};
use rustc_hash::FxHashMap;
use salsa::Setter;

/// A step id that more orphans than this have tells none of them from another.
const MOST: usize = 20;

/// Each undeclared scenario id with its steps. As a query it would read every scenario after each
/// change, so it is kept as an input.
#[salsa::input(singleton)]
struct Orphans {
    steps: BTreeMap<Arc<str>, Vec<Box<str>>>,
}

fn topic() -> Topic {
    Topic::new("orphans", "")
}

/// To be called after each change, once the topics are in place.
pub fn track_orphans(db: &mut Database, changes: &Changes) {
    let orphans = Orphans::try_get(db).unwrap_or_else(|| Orphans::new(db, BTreeMap::new()));
    let mut ids = Vec::from_iter(changes.subjects.iter().filter_map(|subject| match subject {
        Subject::Topic(topic) => topic.as_scenario().cloned(),
        Subject::File(_) => None,
    }));
    if changes.everything {
        ids.extend(
            History::of(db).scenario_ids(db).into_iter().chain(orphans.steps(db).keys().cloned()),
        );
    }
    let steps_of = |id: &Arc<str>| match suites_named(db, id) {
        [] => summary(db, id).steps().map(|(step, _)| step.into()).collect(),
        _ => Vec::new(),
    };
    let mut changed: Vec<_> = ids.into_iter().map(|id| (steps_of(&id), id)).collect();
    changed.retain(|(steps, id)| orphans.steps(db).get(id).map_or(&[][..], Vec::as_slice) != steps);
    if changed.is_empty() {
        return;
    }
    let mut all = orphans.set_steps(db).to(BTreeMap::new());
    for (steps, id) in changed {
        _ = if steps.is_empty() { all.remove(&id) } else { all.insert(id, steps) };
    }
    orphans.set_steps(db).to(all);
    db.note_change(Subject::Topic(topic()));
}

/// The undeclared scenario id whose steps are most like the suite's, if half of either's are shared.
pub(super) fn left_behind<'db>(cx: &Context<'db>, suite: &Suite) -> Option<&'db Arc<str>> {
    cx.watch(topic());
    let (orphans, mut shared) = (Orphans::try_get(cx.db)?, BTreeMap::new());
    let owners =
        suite.steps.iter().filter_map(|step| orphans_by_step(cx.db, orphans).get(&*step.id));
    for id in owners.filter(|ids| ids.len() <= MOST).flatten() {
        *shared.entry(id).or_insert(0) += 1;
    }
    let likeness = |(id, shared): (&'db Arc<str>, usize)| {
        (100 * shared / orphans.steps(cx.db)[id].len().max(suite.steps.len()), id)
    };
    shared.into_iter().map(likeness).filter(|(percent, _)| *percent >= 50).max().map(|(_, id)| id)
}

#[salsa::tracked]
fn orphans_by_step(db: &dyn Db, orphans: Orphans) -> FxHashMap<Box<str>, Vec<Arc<str>>> {
    let mut index = FxHashMap::<_, Vec<_>>::default();
    for (id, steps) in orphans.steps(db) {
        steps.iter().for_each(|step| index.entry(step.clone()).or_default().push(id.clone()));
    }
    index
}
