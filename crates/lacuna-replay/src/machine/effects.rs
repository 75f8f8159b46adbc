//! Applying effects to the world. Calls are only queued here, and intents only collected.

use lacuna_story::{Effect, Map, Value, map};

use super::Machine;
use crate::{Result, Stop, StopKind, expr, template, unknown};

/// What a list of effects asks for once it is through.
#[derive(Default)]
pub(super) struct Emitted {
    /// From `emit_intent`, with their slots.
    pub(super) intents: Vec<(String, Map)>,
    /// From `emit`.
    pub(super) events: Vec<String>,
}

impl<'a> Machine<'a> {
    pub(super) fn apply_all(
        &mut self,
        effects: &'a [Effect],
        slots: &Map,
        emitted: &mut Emitted,
    ) -> Result<()> {
        for effect in effects {
            self.budget.spend(1)?;
            match expr::holds(self.scope(slots), &effect.when) {
                Ok(true) => self.apply(effect, slots, emitted)?,
                // It may read what a call has yet to bind, and is tried again after that.
                Err(Stop { kind: StopKind::Failed, .. }) if !effect.emit_intent.is_empty() => {}
                outcome => drop(outcome?),
            }
        }
        Ok(())
    }

    /// Only the first thing that an effect has is done. Nested `effects` never are.
    fn apply(&mut self, effect: &'a Effect, slots: &Map, emitted: &mut Emitted) -> Result<()> {
        let mut has_fired = true;
        if !effect.set.is_empty() {
            // All of one `set` reads the world as it was before it.
            for (key, value) in template::render_map(self.scope(slots), &effect.set)? {
                self.set(&key, value)?;
            }
        } else if !effect.increment.is_empty() {
            effect.increment.iter().for_each(|(key, step)| self.increment(key, step));
        } else if self.end_operation(effect, slots)? {
        } else if !effect.say.is_empty() {
            let text = if effect.say.contains('{') { unknown::TEXT } else { &effect.say };
            self.events.note("machine.say", || map([("text", text.into())]));
        } else if !effect.invoke.is_empty() {
            if !self.enqueue(effect, slots)? {
                return Ok(());
            }
            has_fired = false;
        } else {
            has_fired = effect.emit_intent.is_empty() && effect.target.is_empty();
        }
        self.trace.effects.extend(has_fired.then_some(effect.key));
        emitted.events.extend((!effect.emit.is_empty()).then(|| effect.emit.clone()));
        self.emit_intent(effect, slots, emitted)
    }

    pub(super) fn emit_intent(
        &mut self,
        effect: &Effect,
        slots: &Map,
        emitted: &mut Emitted,
    ) -> Result<()> {
        let intent = template::render_name(self.scope(slots), &effect.emit_intent)?;
        if intent.is_empty() {
            return Ok(());
        }
        let given = effect.other.get("slots").and_then(Value::as_map);
        let given = given.map(|given| template::render_map(self.scope(slots), given));
        emitted.intents.push((intent, given.transpose()?.unwrap_or_default()));
        self.trace.effects.extend(effect.invoke.is_empty().then_some(effect.key));
        Ok(())
    }
}
