//! What one fixture file earns. It is memoised per file, and holds no positions.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use lacuna_db::{Db, File};
use lacuna_replay::{AnsweredBy, Hits, StopKind, Trace, replay};
use lacuna_story::{BranchKey, EffectKey, Fixture, Map, Story, Turn, Value, fixtures, story};
use schemars::JsonSchema;
use serde::Serialize;

use crate::quirks::claims;

/// What counts as evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    /// Credit what fired when the fixtures ran, and not what they claim.
    pub exact: bool,
    /// Run the fixtures for the sake of their scripts, whatever else is credited.
    pub starlark: bool,
}

impl Mode {
    pub fn runs_fixtures(self) -> bool {
        self.exact || self.starlark
    }
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Credit {
    pub(crate) branches: Vec<BranchKey>,
    pub(crate) effects: Vec<EffectKey>,
    /// The calls that a cassette or an expectation vouches for.
    pub(crate) asserted: Vec<EffectKey>,
    /// The slots of each turn, by state and intent.
    pub(crate) slots: BTreeMap<(String, String), Vec<Map>>,
    /// One entry for each fixture that ran a script.
    pub(crate) scripts: Vec<(Utf8PathBuf, Hits)>,
    pub(crate) troubles: Vec<Trouble>,
    pub(crate) verdicts: Verdicts,
}

/// How many of the fixtures that were run came to each end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Verdicts {
    pub passed: usize,
    pub failed: usize,
    pub not_run: usize,
    /// Of those that passed, the ones that also expect something that is not checked.
    pub partly_checked: usize,
}

impl Verdicts {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            passed: self.passed + other.passed,
            failed: self.failed + other.failed,
            not_run: self.not_run + other.not_run,
            partly_checked: self.partly_checked + other.partly_checked,
        }
    }
}

/// Why a fixture, or a turn of it, earned nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Trouble {
    pub(crate) kind: TroubleKind,
    /// Among those of its file. Like `turn`, it counts from 0.
    pub(crate) fixture: usize,
    pub(crate) turn: Option<usize>,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TroubleKind {
    Unclaimed,
    NotRun,
    Failed,
}

/// Does one file's share of a report, so that several threads can.
pub(crate) fn prime_fixture(db: &dyn Db, manifest: File, file: File, mode: Mode) {
    if !mode.exact {
        claimed(db, manifest, file);
    }
    if mode.runs_fixtures() {
        fired(db, manifest, file);
    }
}

#[salsa::tracked]
pub(crate) fn claimed(db: &dyn Db, manifest: File, file: File) -> Credit {
    credit_each(db, manifest, file, |story, fixture, index, credit| {
        claims::claim(db, story, fixture, index, credit);
    })
}

#[salsa::tracked]
pub(crate) fn fired(db: &dyn Db, manifest: File, file: File) -> Credit {
    credit_each(db, manifest, file, |story, fixture, index, credit| {
        credit.add(fixture, index, replay(db, story, fixture, file.path(db)));
    })
}

/// Empty if the story or the file cannot be loaded, which the report says.
fn credit_each(
    db: &dyn Db,
    manifest: File,
    file: File,
    earn: impl Fn(&Story, &Fixture, usize, &mut Credit),
) -> Credit {
    let mut credit = Credit::default();
    if let (Ok(story), Ok(fixtures)) = (story(db, manifest), fixtures(db, file)) {
        for (index, fixture) in fixtures.iter().enumerate() {
            earn(story, fixture, index, &mut credit);
        }
    }
    sort_unique(&mut credit.branches);
    sort_unique(&mut credit.effects);
    sort_unique(&mut credit.asserted);
    credit
}

fn sort_unique(keys: &mut Vec<impl Ord>) {
    keys.sort_unstable();
    keys.dedup();
}

impl Credit {
    pub(crate) fn observe(&mut self, state: &str, intent: &str, slots: &Map) {
        if !slots.is_empty() {
            self.slots
                .entry((state.to_owned(), intent.to_owned()))
                .or_default()
                .push(slots.clone());
        }
    }

    fn add(&mut self, fixture: &Fixture, index: usize, trace: Trace) {
        let (count, kind) = match trace.stop.as_ref().map(|stop| stop.kind) {
            None => (&mut self.verdicts.passed, None),
            Some(StopKind::Failed) => (&mut self.verdicts.failed, Some(TroubleKind::Failed)),
            Some(StopKind::NotRun) => (&mut self.verdicts.not_run, Some(TroubleKind::NotRun)),
        };
        *count += 1;
        self.verdicts.partly_checked += usize::from(trace.is_partly_checked);
        self.troubles.extend(kind.zip(trace.stop).map(|(kind, stop)| Trouble {
            kind,
            fixture: index,
            turn: stop.turn,
            message: stop.reason,
        }));
        self.branches.extend(trace.branches);
        self.effects.extend(trace.effects);
        let asserted = trace.calls.iter().filter(|call| {
            call.answered_by == AnsweredBy::Cassette
                || fixture.turns.get(call.turn).is_some_and(|it| expects_call(it, &call.handler))
        });
        self.asserted.extend(asserted.map(|call| call.effect));
        trace.submissions.iter().for_each(|it| self.observe(&it.state, &it.intent, &it.slots));
        self.scripts.extend(trace.scripts);
    }
}

/// Whether a turn names the handler among the calls or the events that it expects.
pub(crate) fn expects_call(turn: &Turn, handler: &str) -> bool {
    let listed = |key: &str| turn.other.list_at(key);
    let names_it = |item: &Value, key: &str| item.get(key).and_then(Value::as_str) == Some(handler);
    let is_dispatch = |event: &&Value| {
        matches!(event.get("kind").and_then(Value::as_str), None | Some("" | "HostDispatched"))
    };
    let events = listed("expect_events").iter().chain(listed("expect_events_exact"));
    let mut effects = events.filter(is_dispatch).filter_map(|event| event.get("effect"));
    listed("expect_host_calls").iter().any(|call| names_it(call, "handler"))
        || effects.any(|effect| names_it(effect, "handler") || names_it(effect, "invoke"))
}
