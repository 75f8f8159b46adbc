//! The turn loop: one run of one fixture.

mod calls;
mod effects;
mod expectations;
mod intents;
mod jobs;
mod operations;
mod position;
#[cfg(test)]
mod tests;
mod transitions;

use std::time::Duration;

use camino::Utf8Path;
use lacuna_db::Db;
use lacuna_story::{Fixture, Map, Story, Turn, Value};

use self::calls::{Dispatched, Queued};
use self::jobs::Job;
use self::operations::Operation;
use self::position::Position;
use crate::budget::Budget;
use crate::doubt::Reading;
use crate::expr::Scope;
use crate::recordings::Recordings;
use crate::{Result, Stop, Trace, unknown};

/// kitsoki adds up what agent calls cost in these world keys.
const COST_KEYS: [&str; 2] = ["session_cost_usd", "turn_cost_usd"];

struct Machine<'a> {
    db: &'a dyn Db,
    story: &'a Story,
    reading: &'a mut Reading,
    budget: Budget,
    /// `None` when the fixture makes no host calls.
    recordings: Option<Recordings>,
    world: Map,
    position: Position<'a>,
    operation: Option<Operation<'a>>,
    turn: usize,
    queue: Vec<Queued<'a>>,
    dispatched: Vec<Dispatched<'a>>,
    jobs: Vec<Job<'a>>,
    now: Duration,
    trace: Trace,
}

pub(crate) fn run(
    db: &dyn Db,
    story: &Story,
    fixture: &Fixture,
    path: &Utf8Path,
    reading: &mut Reading,
) -> Result<Trace> {
    if fixture.other.get("host_bindings").and_then(Value::as_map).is_some_and(|map| !map.is_empty())
    {
        return Err(Stop::not_run("`host_bindings` asks for real handlers"));
    }
    let mut machine = Machine {
        db,
        story,
        reading,
        budget: Budget::default(),
        recordings: makes_host_calls(fixture).then(|| Recordings::load(db, fixture)).transpose()?,
        world: initial_world(story, fixture),
        position: Position::default(),
        operation: None,
        turn: 0,
        queue: Vec::new(),
        dispatched: Vec::new(),
        jobs: Vec::new(),
        now: Duration::ZERO,
        trace: Trace::default(),
    };
    machine.start_at(&fixture.initial_state)?;
    for (index, turn) in fixture.turns.iter().enumerate() {
        machine.turn = index;
        machine
            .take_turn(fixture, path, turn)
            .map_err(|stop| Stop { turn: Some(index), ..stop })?;
    }
    machine.check_ending(fixture)?;

    let mut trace = machine.trace;
    trace.branches.sort_unstable();
    trace.branches.dedup();
    trace.effects.sort_unstable();
    trace.effects.dedup();
    Ok(trace)
}

impl Machine<'_> {
    fn take_turn(&mut self, fixture: &Fixture, path: &Utf8Path, turn: &Turn) -> Result<()> {
        self.world.extend(turn.world_override.clone());
        let world_before =
            turn.other.contains_key("expect_world_unchanged").then(|| self.world.clone());
        let intent = self.intent_of(fixture, path, turn)?;
        let rejection = intent.as_ref().map(|intent| self.submit(intent)).transpose()?.flatten();
        self.settle(intent.is_some() && rejection.is_none())?;
        self.advance_clock(turn)?;
        self.check_turn(turn, rejection, world_before.as_ref())
    }

    fn scope<'s>(&'s self, slots: &'s Map) -> Scope<'s> {
        Scope::new(&self.world, slots, &self.budget)
    }
}

fn makes_host_calls(fixture: &Fixture) -> bool {
    let has = |keys: &Map, key: &str| keys.get(key).is_some_and(|value| !value.is_null());
    let needs_them = |turn: &Turn| {
        ["advance_clock", "expect_inbox", "expect_jobs"].iter().any(|key| has(&turn.other, key))
    };
    let stubs = fixture.other.get("host_handlers").and_then(Value::as_map);
    fixture.other.get("use_orchestrator").and_then(Value::as_bool).unwrap_or_else(|| {
        stubs.is_some_and(|stubs| !stubs.is_empty())
            || fixture.host_cassette.is_some()
            || fixture.http_cassette.is_some()
            || fixture.turns.iter().any(needs_them)
    })
}

fn initial_world(story: &Story, fixture: &Fixture) -> Map {
    let mut world = Map::from([
        ("last_error".to_owned(), "".into()),
        ("host_error".to_owned(), Map::new().into()),
    ]);
    world.extend(COST_KEYS.map(|key| (key.to_owned(), Value::Float(0.0))));
    let kept_by_kitsoki = ["session_id", "write_mode_scope", "operation_run", "operation_drafts"];
    world.extend(kept_by_kitsoki.map(|key| (key.to_owned(), unknown::any())));
    let declared = story.world.iter().filter(|(_, entry)| !entry.default.is_null());
    world.extend(declared.map(|(key, entry)| (key.clone(), entry.default.clone())));
    world.extend(fixture.initial_world.clone());
    world
}
