//! Host calls: queued by effects, then dispatched in order once the transition is over.

use std::sync::Arc;

use lacuna_db::{paths, project_root};
use lacuna_story::{Effect, Map, STARLARK_RUN, Value, map, resolve_target};

use super::effects::Emitted;
use super::events::dispatch_of;
use super::transitions::Cause;
use super::{Machine, NO_SLOTS};
use crate::expr::{self, Scope};
use crate::recordings::{Answer, handlers_of};
use crate::script::{self, ScriptCall};
use crate::{AnsweredBy, Call, Result, Stop, StopKind, template};

/// kitsoki's limits.
const MAX_RETRIES: usize = 5;
const MAX_JUMPS: usize = 5;
/// What is taken from the fixture's budget.
const CALL_UNITS: usize = 500;
const SCRIPT_UNITS: usize = 5_000;
const SCRIPT_STEPS_PER_UNIT: u64 = 4;

pub(super) struct Queued<'a> {
    pub(super) effect: &'a Effect,
    pub(super) handler: String,
    pub(super) arguments: Map,
    slots: Map,
    /// As it was when the call was queued.
    world: Arc<Map>,
}

impl<'a> Machine<'a> {
    /// Gives `false` if `once` skips the call, since every key that it binds holds something.
    pub(super) fn enqueue(&mut self, effect: &'a Effect, slots: &Map) -> Result<bool> {
        let bindings = self.fixture.other.map_at("host_bindings");
        let rebound = effect.interface_call.as_deref().and_then(|(interface, operation)| {
            Some(format!("{}.{operation}", bindings.get(interface)?))
        });
        let handler = rebound.unwrap_or_else(|| effect.invoke.clone());
        let namespace = ("namespace", handler.as_str().into());
        let is_bound = |key: &String| !self.read(key).is_empty();
        if effect.once && !effect.bind.is_empty() && effect.bind.keys().all(is_bound) {
            self.events.note("world.update", || map([namespace, ("skipped", "cached".into())]));
            return Ok(false);
        }
        self.budget.spend(CALL_UNITS + self.world.len())?;
        let arguments = arguments_of(effect, self.scope(slots), &Map::new())?;
        let background = ("background", Value::Bool(effect.background));
        let fields = || map([namespace, ("args", arguments.clone().into()), background]);
        self.events.note("harness.called", fields);
        if self.is_full {
            let (slots, world) = (slots.clone(), self.world.clone());
            self.queue.push(Queued { effect, handler, arguments, slots, world });
        }
        Ok(true)
    }

    /// Dispatches the calls of an accepted intent, and follows what they cause.
    pub(super) fn settle(&mut self) -> Result<()> {
        if self.is_full && !self.dispatch_queue(0)? {
            for _ in 0..MAX_RETRIES {
                self.retry()?;
                if self.queue.is_empty() {
                    break;
                }
                self.dispatch_queue(0)?;
            }
        }
        self.rebuild();
        self.arm_timeout()
    }

    /// Tries the leaf's `emit_intent` effects again, now that calls have bound their keys.
    fn retry(&mut self) -> Result<()> {
        let leaf = self.position.leaf(self.story).into_iter();
        let effects = leaf.flat_map(|leaf| &leaf.on_enter).filter(|it| !it.emit_intent.is_empty());
        let effects: Vec<_> = effects.collect();
        let is_staged = self.fixture.other.text_at("mode") == "staged";
        let retry = |machine: &mut Self| {
            let mut emitted = Emitted::default();
            for effect in &effects {
                if expr::holds(machine.scope(NO_SLOTS), &effect.when)? {
                    machine.emit_intent(effect, NO_SLOTS, &mut emitted)?;
                }
            }
            let has_emitted = !emitted.intents.is_empty();
            machine.follow(emitted, if is_staged { Cause::Staged } else { Cause::Emitted }, 0)?;
            has_emitted.then(|| machine.close_operation_if_left());
            Ok(())
        };
        if effects.is_empty() { Ok(()) } else { self.attempt(retry).map(drop) }
    }

    /// Gives whether an `on_error` jumped, which drops the rest of the batch. `jumps` led here.
    pub(super) fn dispatch_queue(&mut self, jumps: usize) -> Result<bool> {
        if !self.queue.is_empty() && expr::number(self.read("turn_cost_usd")) != Some(0.0) {
            self.write("turn_cost_usd", Value::Float(0.0))?;
        }
        let mut bound = Map::new();
        for mut call in std::mem::take(&mut self.queue) {
            let mut world = std::mem::take(&mut call.world);
            if call.effect.background {
                self.render_again(&self.world, &mut call)?;
                self.start_job(call)?;
                continue;
            }
            if !bound.is_empty() {
                Arc::make_mut(&mut world).extend(bound.clone());
                self.render_again(&world, &mut call)?;
            }
            drop(world);
            if self.dispatch(&call, &mut bound)? || call.effect.on_error.is_empty() {
                continue;
            }
            let target = resolve_target(&self.position.to_string(), &call.effect.on_error);
            let state = self.state(&target).ok().filter(|_| call.effect.on_error != ".");
            if let Some(state) = state.filter(|_| jumps < MAX_JUMPS)
                && self.position.leaves != [state.0]
            {
                self.jump(state, "on_error")?;
                self.dispatch_queue(jumps + 1)?;
            }
            return Ok(state.is_some());
        }
        Ok(false)
    }

    fn render_again(&self, world: &Map, call: &mut Queued) -> Result<()> {
        let scope = Scope::new(world, &call.slots, &self.budget);
        arguments_of(call.effect, scope, &call.arguments).map(|fresh| call.arguments = fresh)
    }

    /// Gives whether the call succeeded. What it binds is added to `bound`.
    fn dispatch(&mut self, call: &Queued<'a>, bound: &mut Map) -> Result<bool> {
        let namespace = || ("namespace", Value::from(call.handler.as_str()));
        self.events.of_turn.push(dispatch_of(&call.handler, &call.arguments));
        let answer = self.answer(call)?;
        if answer.by == AnsweredBy::Stub && !answer.delay.is_zero() {
            return Err(Stop::unsupported("a `delay` on a call that is not in the background"));
        }
        let mut returned = map([namespace()]);
        let data = Some(&answer.data).filter(|data| !data.is_null());
        returned.extend(data.map(|data| ("data".to_owned(), data.clone())));
        if let Some(message) = answer.error.as_deref().map(Value::from) {
            let mut error = returned.clone();
            error.insert("message".to_owned(), message.clone());
            for key in ["stderr", "exit_code"] {
                error.extend(answer.data.get(key).map(|value| (key.to_owned(), value.clone())));
            }
            self.write("last_error", message.clone())?;
            self.write("host_error", error.into())?;
            returned.insert("error".to_owned(), message);
        }
        for (key, source) in call.effect.bind.iter().filter(|_| !answer.is_broken) {
            let value = match source.to_string() {
                path if !path.contains("{{") => value_at(&answer.data, &path).cloned(),
                _ => match template::render(
                    Scope { result: data, ..self.scope(&call.slots) },
                    source,
                ) {
                    Err(Stop { kind: StopKind::Failed, .. }) => None,
                    value => Some(value?),
                },
            };
            if let Some(value) = value {
                bound.insert(key.clone(), value.clone());
                self.write(key, value)?;
            }
        }
        self.events.note("harness.returned", || returned);
        Ok(answer.error.is_none())
    }

    pub(super) fn answer(&mut self, call: &Queued<'a>) -> Result<Answer> {
        let Queued { effect, handler, arguments, .. } = call;
        call.arguments.values().try_for_each(|value| self.budget.spend_on(value))?;
        let mut scripts = handlers_of(handler).filter_map(|(handler, operation)| {
            Some((self.story.script_bindings.get(handler)?, operation))
        });
        let answer = if let Some(answer) = self.recordings.answer(handler, arguments)? {
            answer
        } else if handler == STARLARK_RUN {
            self.run_script(&arguments.clone().into())?
        } else if let Some((script, operation)) = scripts.next() {
            let mut inputs = arguments.clone();
            let world = inputs.remove("world").unwrap_or_default();
            inputs.entry("op".to_owned()).or_insert(operation.into());
            let script = ("script", script.as_str().into());
            self.run_script(&map([script, ("inputs", inputs.into()), ("world", world)]).into())?
        } else if handler == "host.jobs.answer_clarification" {
            self.answer_clarification(arguments)
        } else {
            self.recordings.unanswered(handler)?
        };
        self.trace.effects.push(effect.key);
        let (handler, turn, answered_by) = (handler.clone(), self.turn, answer.by);
        self.trace.calls.push(Call { effect: effect.key, handler, turn, answered_by });
        Ok(answer)
    }

    fn run_script(&mut self, arguments: &Value) -> Result<Answer> {
        self.budget.spend(SCRIPT_UNITS)?;
        let (script, function) = (arguments.text_at("script"), arguments.text_at("function"));
        let mut path = paths::resolve(&self.story.directory, &script);
        if !self.db.is_file(&path) {
            path = paths::resolve(project_root(self.db), &script);
        }
        let mut world = self.world.clone();
        for (key, value) in arguments.map_at("world") {
            Arc::make_mut(&mut world).insert(key.clone(), value.clone());
        }
        let call = ScriptCall {
            path: &path,
            function: if function.is_empty() { "main" } else { &function },
            inputs: arguments.map_at("inputs"),
            capabilities: arguments.get("capabilities").unwrap_or(&Value::Null),
            world: &world,
        };
        let (answer, hits, steps) =
            script::run(self.db, &call, &mut self.recordings, &mut self.disk)
                .map_err(|stop| stop.within(paths::relative(&self.story.directory, &path)))?;
        self.budget.spend((steps / SCRIPT_STEPS_PER_UNIT) as usize)?;
        if let Some(hits) = hits {
            self.trace.scripts.entry(path).and_modify(|known| known.add(&hits)).or_insert(hits);
        }
        Ok(answer)
    }
}

/// `with`, and the `id` as `call`. What no longer renders keeps the value it was `queued` with.
fn arguments_of(effect: &Effect, scope: Scope, queued: &Map) -> Result<Map> {
    let mut arguments = effect.with.clone();
    if !effect.id.is_empty() {
        arguments.insert("call".to_owned(), effect.id.as_str().into());
    }
    for (name, value) in &mut arguments {
        *value = match (template::render(scope, value), queued.get(name)) {
            (Err(Stop { kind: StopKind::Failed, .. }), Some(queued)) => queued.clone(),
            (rendered, _) => rendered.map_err(|stop| stop.within(&effect.invoke))?,
        };
    }
    Ok(arguments)
}

/// Follows a path such as `submitted.names[0]`.
fn value_at<'v>(data: &'v Value, path: &str) -> Option<&'v Value> {
    path.split(['.', '[']).try_fold(data, |value, step| match step.strip_suffix(']') {
        Some(index) => value.as_list()?.get(index.parse::<usize>().ok()?),
        None => value.get(step),
    })
}
