//! What appeared and what was resolved from one report to the next, for `--watch`.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// A finding of any analysis.
pub trait Identified: Clone {
    /// Stays the same when lines move and counts grow.
    fn identity(&self) -> impl Eq + Hash;
}

pub struct Changes<T> {
    pub appeared: Vec<T>,
    pub resolved: Vec<T>,
    /// Out of sight, and not resolved, because their input cannot be analysed now.
    pub unknown: Vec<T>,
}

/// The findings that stand, as far as anyone knows: a file that breaks resolves none of its own.
pub struct Standing<T>(pub Vec<T>);

impl<T: Identified> Standing<T> {
    pub fn advance(&mut self, current: &[T], is_unknown: impl Fn(&T) -> bool) -> Changes<T> {
        let appeared = missing_from(&self.0, current);
        let (unknown, resolved): (Vec<_>, _) =
            missing_from(current, &self.0).into_iter().partition(is_unknown);
        self.0 = [current, &unknown].concat();
        Changes { appeared, resolved, unknown }
    }
}

fn missing_from<T: Identified>(known: &[T], candidates: &[T]) -> Vec<T> {
    let known: FxHashSet<_> = known.iter().map(T::identity).collect();
    candidates.iter().filter(|it| !known.contains(&it.identity())).cloned().collect()
}

impl<T: Identified> Identified for std::sync::Arc<T> {
    fn identity(&self) -> impl Eq + Hash {
        T::identity(self)
    }
}
