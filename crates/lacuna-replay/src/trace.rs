//! What a replay hands back.

use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8PathBuf;
use lacuna_story::expr::Fault;
use lacuna_story::{BranchKey, EffectKey, Map};

/// What happened in a fixture. One that fails keeps its script hits alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// `None` if it ran to its end and met its expectations.
    pub stop: Option<Stop>,
    /// It also expects something that is not checked, such as a view.
    pub is_partly_checked: bool,
    /// The arms that won, sorted and unique.
    pub branches: Vec<BranchKey>,
    /// The effects whose guards held, sorted and unique. An `invoke` counts once it is dispatched.
    pub effects: Vec<EffectKey>,
    pub calls: Vec<Call>,
    pub submissions: Vec<Submission>,
    /// By absolute path.
    pub scripts: BTreeMap<Utf8PathBuf, Hits>,
}

/// A host call that was dispatched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub effect: EffectKey,
    pub handler: String,
    /// From 0.
    pub turn: usize,
    pub answered_by: AnsweredBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnsweredBy {
    Stub,
    Cassette,
    Script,
    /// By its one built-in handler, or with the error that there is none.
    Kitsoki,
}

/// An intent that a turn submitted and the story accepted.
#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    /// The state whose `on` took it.
    pub state: String,
    /// The key of that `on`.
    pub intent: String,
    /// As the fixture gave them, without defaults.
    pub slots: Map,
}

/// Counts for one script, in the order of its [`Sites`](crate::Sites).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hits {
    pub statements: Vec<u64>,
    /// How often each was true, then false.
    pub conditions: Vec<[u64; 2]>,
}

impl Trace {
    pub(crate) fn finished(mut self) -> Self {
        if let Some(stop) = self.stop {
            let scripts =
                if stop.kind == StopKind::Failed { self.scripts } else { BTreeMap::new() };
            return Self { stop: Some(stop), scripts, ..Self::default() };
        }
        self.branches.sort_unstable();
        self.branches.dedup();
        self.effects.sort_unstable();
        self.effects.dedup();
        self
    }
}

impl Hits {
    pub(crate) fn add(&mut self, other: &Self) {
        let ours = self.statements.iter_mut().chain(self.conditions.as_flattened_mut());
        let theirs = other.statements.iter().chain(other.conditions.as_flattened());
        ours.zip(theirs).for_each(|(ours, &theirs)| *ours = ours.saturating_add(theirs));
    }
}

/// Why a fixture gives no credit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    pub kind: StopKind,
    /// From 0.
    pub turn: Option<usize>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    /// It needs something that a replay does not do, or it passed a limit.
    NotRun,
    /// An expectation was not met, or the story went wrong.
    Failed,
}

impl Stop {
    pub(crate) fn not_run(reason: impl Into<String>) -> Self {
        Self { kind: StopKind::NotRun, turn: None, reason: reason.into() }
    }

    pub(crate) fn failed(reason: impl Into<String>) -> Self {
        Self { kind: StopKind::Failed, turn: None, reason: reason.into() }
    }

    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::not_run(format!("{what} is not supported"))
    }

    pub(crate) fn in_turn(self, turn: usize) -> Self {
        Self { turn: Some(turn), ..self }
    }

    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self { reason: format!("{place}: {}", self.reason), ..self }
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        if fault.is_ours { Self::not_run(fault.message) } else { Self::failed(fault.message) }
    }
}
