//! Pairing steps that have no history with history that has no step.

use lacuna_history::{Summary, Timestamp};
use lacuna_suite::Suite;
use rustc_hash::FxHashSet;

/// Past this many on either side it is a rewrite, and pairs would be guesses.
const MOST: usize = 20;
const LONGEST_ID: usize = 200;
const ALIKE: f64 = 0.5;

/// Each likely rename, as the old id and the new step's index. `new` has the steps with no verdict.
pub(super) fn likely<'a>(
    suite: &Suite,
    new: Vec<usize>,
    history: &'a Summary,
    newest_start: Timestamp,
) -> Vec<(&'a str, usize)> {
    if new.len() > MOST {
        return Vec::new();
    }
    let declared: FxHashSet<_> = suite.steps.iter().map(|step| step.id.as_str()).collect();
    let mut gone: Vec<_> = history.steps().filter(|(id, _)| !declared.contains(id)).collect();
    gone.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.last_observed.instant()));
    gone.truncate(MOST);

    let mut pairs = Vec::new();
    for (old, tally) in gone {
        let is_recent = tally.last_observed.instant() >= newest_start.instant();
        for &index in &new {
            let id = &suite.steps[index].id;
            let likeness = if old.len().max(id.len()) > LONGEST_ID {
                0.0
            } else {
                strsim::normalized_levenshtein(old, id)
            };
            if is_recent || likeness >= ALIKE {
                pairs.push((likeness, old, index));
            }
        }
    }
    pairs.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut chosen: Vec<(&str, usize)> = Vec::new();
    for (_, old, index) in pairs {
        if chosen.iter().all(|&(taken, step)| taken != old && step != index) {
            chosen.push((old, index));
        }
    }
    chosen
}
