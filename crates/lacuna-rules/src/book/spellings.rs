//! The few ids that a mistyped one may stand for, found without a look at every rule.

use std::sync::Arc;

use crate::Rule;

const NEIGHBOURS: usize = 8;

/// A slip leaves the start or the end of an id as it was, so the ids are sorted from both.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Spellings([Vec<(String, Arc<Rule>)>; 2]);

const KEYS: [fn(&str) -> String; 2] =
    [str::to_lowercase, |id| id.to_lowercase().chars().rev().collect()];

impl Spellings {
    pub(super) fn new(rules: &[Arc<Rule>]) -> Self {
        Self(KEYS.map(|key| {
            let mut sorted: Vec<_> = rules.iter().map(|it| (key(&it.id), it.clone())).collect();
            sorted.sort_by(|(left, _), (right, _)| left.cmp(right));
            sorted
        }))
    }

    pub(super) fn around(&self, id: &str) -> impl Iterator<Item = &str> {
        self.0.iter().zip(KEYS.map(|key| key(id))).flat_map(|(sorted, key)| {
            let place = sorted.partition_point(|(other, _)| *other < key);
            let near = sorted[place.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS);
            near.map(|(_, rule)| rule.id.as_str())
        })
    }
}
