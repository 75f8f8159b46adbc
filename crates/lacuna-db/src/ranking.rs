//! The head of a ranking, in linear time.

use std::cmp::Ordering;

/// The first `most` items by `order`, sorted.
pub fn first_by<T>(
    items: impl Iterator<Item = T>,
    most: usize,
    order: impl Fn(&T, &T) -> Ordering,
) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    if items.len() > most {
        items.select_nth_unstable_by(most, &order);
        items.truncate(most);
    }
    items.sort_unstable_by(order);
    items
}
