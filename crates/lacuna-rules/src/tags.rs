//! The tags that mean something to lacuna. To the runner they are tags like any other.

use lacuna_db::{Db, File, Position};
use lacuna_suite::{Group, SuiteSet, parsed, tags};

/// Puts a suite under the review gate, under whatever name its file goes.
pub const REVIEW_TAG: &str = "review:required";
pub(crate) const BOUNDS_PREFIX: &str = "rule-bounds:";
const RULE_PREFIX: &str = "rule:";

/// The tag by which a suite cites a rule.
pub fn citation(rule: &str) -> String {
    format!("{RULE_PREFIX}{rule}")
}

/// The ids that a suite cites, and where. Depending on this means depending on every edit.
pub(crate) fn cited(db: &dyn Db, file: File) -> impl Iterator<Item = (&str, Position)> {
    let tags = tags(db, file).iter();
    tags.filter_map(|(tag, position)| Some((tag.strip_prefix(RULE_PREFIX)?.trim(), *position)))
}

#[derive(Default, PartialEq, Eq)]
pub(crate) struct Tagged {
    /// Each id once for a suite.
    pub(crate) citations: Vec<(String, File)>,
    pub(crate) for_review: Vec<File>,
}

/// In path order.
pub(crate) fn tagged(db: &dyn Db) -> impl Iterator<Item = &Tagged> {
    SuiteSet::get(db).groups(db).iter().map(move |&group| group_tags(db, group))
}

/// The firewall that keeps an edit from the board and the gate unless it changes such a tag.
#[salsa::tracked]
pub(crate) fn group_tags(db: &dyn Db, group: Group) -> Tagged {
    let mut tagged = Tagged::default();
    for &file in group.files(db) {
        let mut ids: Vec<_> = cited(db, file).map(|(id, _)| id).collect();
        ids.sort_unstable();
        ids.dedup();
        tagged.citations.extend(ids.into_iter().map(|id| (id.to_owned(), file)));
        tagged.for_review.extend(asks_for_review(db, file).then_some(file));
    }
    tagged
}

pub(crate) fn asks_for_review(db: &dyn Db, file: File) -> bool {
    // A runner may read YAML that lacuna cannot.
    let is_unread = || tags(db, file).is_empty() && parsed(db, file).is_err();
    let is_in_text =
        || file.content(db).as_ref().is_ok_and(|source| source.text.contains(REVIEW_TAG));
    tags(db, file).iter().any(|(tag, _)| tag == REVIEW_TAG) || (is_unread() && is_in_text())
}

/// The tag with which edge cases say what bounds they test.
#[salsa::tracked]
pub(crate) fn bounds_of(db: &dyn Db, file: File) -> Option<String> {
    tags(db, file).iter().map(|(tag, _)| tag).find(|tag| tag.starts_with(BOUNDS_PREFIX)).cloned()
}
