//! The review gate: which suites a machine may select.

use lacuna_db::text::count;
use lacuna_db::{Db, File, Topic};

use crate::ledger::entries;
use crate::tags::asks_for_review;
use crate::{Decision, Fact, steps_hash};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Review {
    /// Nobody was ever asked, which is not the same as approved.
    NotRequired,
    Approved,
    /// `earlier` is a decision on steps that have since changed.
    Pending {
        earlier: Option<Decision>,
    },
    Rejected,
}

impl Review {
    /// The one place that says whether a suite is in service.
    pub fn is_selectable(self) -> bool {
        matches!(self, Self::NotRequired | Self::Approved)
    }

    /// Whether someone has decided on the steps as they are.
    pub fn is_decided(self) -> bool {
        matches!(self, Self::Approved | Self::Rejected)
    }

    pub(crate) fn is_pending(self) -> bool {
        matches!(self, Self::Pending { .. })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NotRequired => "not_required",
            Self::Approved => "approved",
            Self::Pending { .. } => "pending",
            Self::Rejected => "rejected",
        }
    }
}

#[salsa::tracked(returns(copy))]
pub fn review(db: &dyn Db, file: File) -> Review {
    let decisions = entries(db, file).iter().filter_map(|entry| match entry.fact {
        Fact::Review(decision) => Some((decision, &entry.steps)),
        _ => None,
    });
    let Some((worst, _)) = decisions.clone().next() else {
        return match asks_for_review(db, file) {
            true => Review::Pending { earlier: None },
            false => Review::NotRequired,
        };
    };
    let today = steps_hash(db, file).as_ref();
    // Whoever approved these very steps has answered a `pending` that a merge brought back.
    let answers = decisions.filter(|&(decision, _)| decision != Decision::Pending);
    match answers.filter(|&(_, steps)| Some(steps) == today).map(|(decision, _)| decision).min() {
        Some(Decision::Approved) => Review::Approved,
        Some(_) => Review::Rejected,
        None => Review::Pending { earlier: Some(worst).filter(|&it| it != Decision::Pending) },
    }
}

/// The suites about it are those that are not selectable.
pub(crate) fn held_topic() -> Topic {
    Topic::new("held", "")
}

/// The suites that are not selectable, in path order.
pub fn held(db: &dyn Db) -> Vec<(File, Review)> {
    db.files_about(&held_topic()).iter().map(|&file| (file, review(db, file))).collect()
}

/// `3 suites held (2 awaiting review, 1 rejected)`.
pub fn held_summary(held: &[(File, Review)]) -> String {
    let pending = held.iter().filter(|(_, review)| review.is_pending()).count();
    let reasons = [(pending, "awaiting review"), (held.len() - pending, "rejected")];
    let reasons = reasons.iter().filter(|(number, _)| *number > 0);
    let reasons: Vec<_> = reasons.map(|(number, reason)| format!("{number} {reason}")).collect();
    let suites = count(held.len(), "suite");
    if held.is_empty() {
        format!("{suites} held")
    } else {
        format!("{suites} held ({})", reasons.join(", "))
    }
}
