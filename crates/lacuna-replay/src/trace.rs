//! What a replay hands back.

use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8PathBuf;
use lacuna_story::{BranchKey, EffectKey, Map};

/// What happened in a fixture that ran to its end and met its expectations.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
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
    /// Keeps what `other` shows too.
    pub(crate) fn intersect(&mut self, other: &Self) {
        self.branches.retain(|key| other.branches.binary_search(key).is_ok());
        self.effects.retain(|key| other.effects.binary_search(key).is_ok());
        self.calls.retain(|call| other.calls.contains(call));
        // Both runs met the fixture's expectations, so the same turns were accepted.
        let mut theirs = other.submissions.iter();
        self.submissions.retain(|submission| theirs.next() == Some(submission));
        self.scripts.retain(|path, hits| {
            other.scripts.get(path).map(|other| hits.combine(other, u64::min)).is_some()
        });
    }
}

impl Hits {
    pub(crate) fn combine(&mut self, other: &Self, with: fn(u64, u64) -> u64) {
        let ours = self.statements.iter_mut().chain(self.conditions.as_flattened_mut());
        let theirs = other.statements.iter().chain(other.conditions.as_flattened());
        ours.zip(theirs).for_each(|(ours, &theirs)| *ours = with(*ours, theirs));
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

    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self { reason: format!("{place}: {}", self.reason), ..self }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.turn {
            Some(turn) => write!(f, "turn {}: {}", turn + 1, self.reason),
            None => f.write_str(&self.reason),
        }
    }
}
