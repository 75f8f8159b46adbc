//! A fixture's `expect_*` keys. Those about views, events, the inbox and jobs are not checked,
//! and nor is the unknown part of a value.

use lacuna_story::{Fixture, Map, Turn, Value};

use super::Machine;
use super::calls::Dispatched;
use super::intents::Rejection;
use crate::expr::{equal, excerpt};
use crate::recordings::text_at;
use crate::{Result, Stop, unknown};

impl Machine<'_> {
    pub(super) fn check_turn(
        &self,
        turn: &Turn,
        rejection: Option<Rejection>,
        world_before: Option<&Map>,
    ) -> Result<()> {
        check_rejection(turn, rejection)?;
        let state = self.position.to_string();
        let unexpected = |wanted: &str| format!("expected {wanted}, but the story is in `{state}`");
        let (one, any) = (&turn.expect_state, &turn.expect_state_in);
        require(one.is_empty() || *one == state, || unexpected(&format!("`{one}`")))?;
        require(any.is_empty() || any.contains(&state), || unexpected(&any.join(" or ")))?;
        let not = turn.other.get("expect_not_state").and_then(Value::as_str);
        require(not != Some(&state), || unexpected("another state"))?;

        self.check_world(&turn.expect_world)?;
        if turn.other.get("expect_world_unchanged") == Some(&Value::Bool(true)) {
            require(world_before == Some(&self.world), || "the world changed".to_owned())?;
        }
        let earlier = self.dispatched.partition_point(|call| call.turn < self.turn);
        self.check_calls(&turn.other, &self.dispatched[earlier..])
    }

    pub(super) fn check_ending(&self, fixture: &Fixture) -> Result<()> {
        if let Some(wanted) = fixture.other.get("expect_terminal").and_then(Value::as_bool) {
            let is_terminal =
                self.position.leaves.iter().all(|leaf| self.story.states[*leaf].terminal);
            require(is_terminal == wanted, || {
                format!("`expect_terminal` is {wanted}, but the story ends in `{}`", self.position)
            })?;
        }
        let world = fixture.other.get("expect_world_final").and_then(Value::as_map);
        world.map_or(Ok(()), |world| self.check_world(world))?;
        self.check_calls(&fixture.other, &self.dispatched)
    }

    fn check_world(&self, expected: &Map) -> Result<()> {
        expected.iter().try_for_each(|(key, wanted)| {
            let found = self.world.get(key).unwrap_or(&Value::Null);
            require(may_equal(found, wanted), || {
                format!("expected world.{key} to be {}, not {}", shown(wanted), shown(found))
            })
        })
    }

    fn check_calls(&self, keys: &Map, calls: &[Dispatched]) -> Result<()> {
        if self.recordings.is_none() {
            return Ok(());
        }
        let list = |key| keys.get(key).and_then(Value::as_list).unwrap_or_default();
        for handler in list("expect_no_host_calls").iter().filter_map(Value::as_str) {
            let is_absent = calls.iter().all(|call| call.handler != handler);
            require(is_absent, || format!("expected no call of {handler}"))?;
        }
        for expected in list("expect_host_calls") {
            let handler = text_at(expected, "handler");
            let calls = calls.iter().filter(|call| call.handler == handler);
            let found =
                calls.filter(|call| has_all(&call.arguments, expected.get("args"))).count() as i64;
            match expected.get("times").and_then(Value::as_int).filter(|times| *times > 0) {
                Some(times) => require(found == times, || {
                    format!("expected {times} matching calls of {handler}, not {found}")
                })?,
                None => require(found > 0, || format!("expected a matching call of {handler}"))?,
            }
        }
        Ok(())
    }
}

fn check_rejection(turn: &Turn, rejection: Option<Rejection>) -> Result<()> {
    let Some(rejection) = rejection else {
        return require(!turn.expects_error(), || {
            "expected an error, but there was none".to_owned()
        });
    };
    let wanted = turn.other.get("expect_error").map(|error| text_at(error, "code"));
    let is_another =
        |other: Rejection| other != rejection && wanted.as_deref() == Some(other.code());
    require(turn.expects_error() && !Rejection::ALL.into_iter().any(is_another), || {
        format!("the intent was rejected with {}", rejection.code())
    })
}

/// Whether the arguments hold what is wanted of them, at any depth.
fn has_all(arguments: &Map, wanted: Option<&Value>) -> bool {
    wanted.and_then(Value::as_map).into_iter().flatten().all(|(key, wanted)| {
        match (arguments.get(key).unwrap_or(&Value::Null), wanted) {
            (Value::Map(inner), Value::Map(_)) => has_all(inner, Some(wanted)),
            (given, _) => may_equal(given, wanted),
        }
    })
}

fn may_equal(found: &Value, wanted: &Value) -> bool {
    equal(found, wanted).unwrap_or(true)
}

fn shown(value: &Value) -> String {
    excerpt(&serde_json::to_string(value).unwrap_or_default().replace(unknown::TEXT, "…"))
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Stop::failed(complaint())) }
}
