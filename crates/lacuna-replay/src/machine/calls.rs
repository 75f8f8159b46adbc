//! Host calls: queued by effects, then dispatched in order once the transition is over.

use std::time::Duration;

use lacuna_db::paths;
use lacuna_story::{Effect, Map, STARLARK_RUN, Value};

use super::effects::Emitted;
use super::{COST_KEYS, Machine};
use crate::doubt::Doubt;
use crate::expr::{self, Scope};
use crate::recordings::{Answer, Recorded, unanswered};
use crate::script::{self, Ran, ScriptCall};
use crate::{AnsweredBy, Call, Result, Stop, StopKind, template, unknown};

/// Rounds of calls in one turn, each caused by the binds or the failure of the last.
const MAX_ROUNDS: usize = 16;
/// What is taken from the fixture's budget.
const CALL_UNITS: usize = 500;
const SCRIPT_UNITS: usize = 5_000;
const SCRIPT_STEPS_PER_UNIT: u64 = 4;

pub(super) struct Queued<'a> {
    pub(super) effect: &'a Effect,
    pub(super) owner: &'a str,
    slots: Map,
    /// As it was when the call was queued.
    world: Map,
}

pub(super) struct Dispatched<'a> {
    pub(super) turn: usize,
    pub(super) handler: &'a str,
    pub(super) arguments: Map,
}

impl<'a> Machine<'a> {
    pub(super) fn enqueue(
        &mut self,
        effect: &'a Effect,
        owner: &'a str,
        slots: &Map,
    ) -> Result<()> {
        if !(effect.once && self.has_bound(effect)?) {
            self.budget.spend(CALL_UNITS + self.world.len())?;
            let world = if self.recordings.is_some() { self.world.clone() } else { Map::new() };
            self.queue.push(Queued { effect, owner, slots: slots.clone(), world });
        }
        Ok(())
    }

    /// Whether every key that a call binds already holds something.
    fn has_bound(&mut self, effect: &Effect) -> Result<bool> {
        let values = || effect.bind.keys().map(|key| self.world.get(key).unwrap_or(&Value::Null));
        if effect.bind.is_empty() || values().any(is_empty) {
            return Ok(false);
        }
        if values().any(unknown::is_any) {
            return Err(unknown::stop());
        }
        let is_zero =
            |value: &Value| *value == Value::Bool(false) || expr::number(value) == Some(0.0);
        Ok(!(values().any(is_zero) && self.reading.assumes(Doubt::ZeroIsEmpty)))
    }

    /// Dispatches calls and follows what they cause, until the story is at rest.
    pub(super) fn settle(&mut self, after_intent: bool) -> Result<()> {
        if self.recordings.is_none() {
            self.queue.clear();
            return Ok(());
        }
        let mut has_failed = false;
        for round in 0..MAX_ROUNDS {
            let had_calls = !self.queue.is_empty();
            if !had_calls && (round > 0 || !after_intent) {
                return Ok(());
            }
            if let Some(failed) = self.dispatch_queue()? {
                has_failed = true;
                self.jump(failed.owner, &failed.effect.on_error)?;
                continue;
            }
            let credited = self.trace.effects.len();
            let emitted = self.retry_emits();
            if emitted.as_ref().is_ok_and(|emitted| emitted.intents.is_empty())
                || !had_calls && self.reading.assumes(Doubt::RetryNeedsCalls)
                || has_failed && !self.reading.assumes(Doubt::RetryAfterError)
            {
                self.trace.effects.truncate(credited);
                return Ok(());
            }
            self.follow(emitted?, 0)?;
        }
        Err(Stop::failed(format!("host calls still cause more after {MAX_ROUNDS} rounds")))
    }

    fn retry_emits(&mut self) -> Result<Emitted> {
        let (mut emitted, slots) = (Emitted::default(), Map::new());
        let leaves = self.position.leaves.clone();
        for effect in leaves.iter().flat_map(|leaf| &self.story.states[*leaf].on_enter) {
            if !effect.emit_intent.is_empty() && expr::holds(self.scope(&slots), &effect.when)? {
                self.emit_intent(effect, &slots, &mut emitted)?;
            }
        }
        Ok(emitted)
    }

    /// Gives the call whose failure has an `on_error`. The calls after it are dropped.
    fn dispatch_queue(&mut self) -> Result<Option<Queued<'a>>> {
        let mut bound = Map::new();
        for mut call in std::mem::take(&mut self.queue) {
            call.world.extend(bound.clone());
            let effect = call.effect;
            let Recorded { answer, delay, .. } = self.dispatch(&call)?;
            if effect.background {
                self.start_job(&call, answer, delay)?;
                continue;
            }
            if !delay.is_zero() {
                return Err(Stop::unsupported("a `delay` on a call that is not in the background"));
            }
            let binds = self.binds(&call, &answer.data)?;
            if answer.error.is_none()
                || !binds.is_empty() && !self.reading.assumes(Doubt::FailureBindsNothing)
            {
                for (key, value) in binds {
                    self.store(key.clone(), value)?;
                    bound.insert(key.clone(), self.world[&key].clone());
                }
            }
            if let Some(message) = answer.error {
                let mut error = Map::from([("message".to_owned(), message.as_str().into())]);
                let details = ["namespace", "data", "stderr", "exit_code"];
                error.extend(details.map(|key| (key.to_owned(), unknown::any())));
                self.world.insert("host_error".to_owned(), error.into());
                self.world.insert("last_error".to_owned(), message.into());
                if !effect.on_error.is_empty() {
                    return Ok(Some(call));
                }
            }
        }
        Ok(None)
    }

    fn dispatch(&mut self, call: &Queued<'a>) -> Result<Recorded> {
        let Effect { invoke: handler, with, id, key, .. } = call.effect;
        let scope = Scope::new(&call.world, &call.slots, &self.budget);
        let mut arguments = Map::new();
        for (name, value) in with {
            let value = match template::render(scope, value) {
                // Most arguments only go to a stub, which never looks at them.
                Err(Stop { kind: StopKind::NotRun, .. }) if name != "inputs" => unknown::any(),
                rendered => rendered?,
            };
            self.budget.spend_on(&value)?;
            arguments.insert(name.clone(), value);
        }
        if !id.is_empty() {
            arguments.insert("call".to_owned(), template::render_name(scope, id)?.into());
        }

        let recordings = self.recordings.as_mut().ok_or_else(|| unanswered(handler))?;
        let recorded = match recordings.answer(handler, &arguments)? {
            Some(recorded) => recorded,
            None => {
                let answer = self.run_script(call, &arguments)?;
                Recorded { answer, by: AnsweredBy::Script, delay: Duration::ZERO }
            }
        };
        let may_cost = handler.starts_with("host.agent.") && recorded.by == AnsweredBy::Cassette;
        if may_cost || recorded.answer.data.get("cost_usd").is_some() {
            self.world.extend(COST_KEYS.map(|key| (key.to_owned(), unknown::any())));
        }
        self.trace.effects.push(*key);
        let (turn, answered_by) = (self.turn, recorded.by);
        self.trace.calls.push(Call { effect: *key, handler: handler.clone(), turn, answered_by });
        self.dispatched.push(Dispatched { turn, handler, arguments });
        Ok(recorded)
    }

    fn run_script(&mut self, call: &Queued, arguments: &Map) -> Result<Answer> {
        let handler = &call.effect.invoke;
        if handler != STARLARK_RUN {
            return Err(unanswered(handler));
        }
        self.budget.spend(SCRIPT_UNITS)?;
        arguments.values().try_for_each(unknown::refuse)?;
        let text = |key| arguments.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        let map = |key| arguments.get(key).and_then(Value::as_map);
        let script = text("script").ok_or_else(|| Stop::failed("the call names no `script`"))?;
        let path = paths::resolve(&self.story.directory, script);
        let call = ScriptCall {
            path: &path,
            function: text("function").unwrap_or("main"),
            inputs: map("inputs").unwrap_or(const { &Map::new() }),
            capabilities: arguments.get("capabilities").unwrap_or(&Value::Null),
            world: map("world").unwrap_or(&self.world),
        };
        let recordings = self.recordings.as_mut().ok_or_else(|| unanswered(handler))?;
        let Ran { answer, hits, steps } = script::run(self.db, &call, recordings)
            .map_err(|stop| stop.within(paths::relative(&self.story.directory, &path)))?;
        self.budget.spend((steps / SCRIPT_STEPS_PER_UNIT) as usize)?;
        if let Some(hits) = hits {
            let known = self.trace.scripts.entry(path);
            known.and_modify(|known| known.combine(&hits, u64::saturating_add)).or_insert(hits);
        }
        Ok(answer)
    }

    /// A path that the data lacks binds nothing.
    pub(super) fn binds(&self, call: &Queued, data: &Value) -> Result<Map> {
        let scope = Scope { result: Some(data), ..self.scope(&call.slots) };
        let mut binds = Map::new();
        for (key, source) in call.effect.bind.iter().filter(|_| !data.is_null()) {
            let value = match source.to_string() {
                text if template::is_template(&text) => Some(template::render(scope, source)?),
                path => value_at(data, &path).cloned(),
            };
            binds.extend(value.map(|value| (key.clone(), value)));
        }
        Ok(binds)
    }
}

/// Follows a path such as `submitted.names[0]`.
fn value_at<'v>(data: &'v Value, path: &str) -> Option<&'v Value> {
    path.split(['.', '[']).try_fold(data, |value, step| match step.strip_suffix(']') {
        Some(index) => value.as_list()?.get(index.parse::<usize>().ok()?),
        None => value.get(step),
    })
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(entries) => entries.is_empty(),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => false,
    }
}
