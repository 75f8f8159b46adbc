//! Applying effects to the world. Calls are only queued here, and intents only collected.

use lacuna_story::{Effect, Map, Value};

use super::Machine;
use crate::doubt::Doubt;
use crate::{Result, Stop, StopKind, expr, template, unknown};

/// What a list of effects asks for once it is through.
#[derive(Default)]
pub(super) struct Emitted {
    /// From `emit_intent`, with their slots.
    pub(super) intents: Vec<(String, Map)>,
    /// From `emit`.
    pub(super) events: Vec<String>,
    /// From `target`, which only the end of a job heeds.
    pub(super) target: Option<String>,
}

impl<'a> Machine<'a> {
    pub(super) fn apply_all(
        &mut self,
        effects: &'a [Effect],
        owner: &'a str,
        slots: &Map,
        emitted: &mut Emitted,
    ) -> Result<()> {
        for effect in effects {
            match self.apply(effect, owner, slots, emitted) {
                // It may read what a queued call has yet to bind, and is tried again after it.
                Err(Stop { kind: StopKind::Failed, .. })
                    if only_emits(effect) && !self.queue.is_empty() => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        effect: &'a Effect,
        owner: &'a str,
        slots: &Map,
        emitted: &mut Emitted,
    ) -> Result<()> {
        self.budget.spend(1)?;
        if !expr::holds(self.scope(slots), &effect.when)? {
            return Ok(());
        }
        self.apply_operation_keys(effect, slots)?;
        // All of one `set` reads the world as it was before it.
        let render = |value| unknown::carried(template::render(self.scope(slots), value));
        let values = effect.set.values().map(render).collect::<Result<Vec<_>>>()?;
        for (key, value) in effect.set.keys().zip(values) {
            let value = self.converted(key, value);
            self.store(key.clone(), value)?;
        }
        for (key, step) in &effect.increment {
            let count = |value: &Value| match value {
                Value::Null => Ok(0),
                Value::Int(int) => Ok(*int),
                _ => Err(Stop::unsupported(format_args!(
                    "incrementing `{key}` as other than an int"
                ))),
            };
            let sum =
                count(self.world.get(key).unwrap_or(&Value::Null))?.wrapping_add(count(step)?);
            self.store(key.clone(), Value::Int(sum))?;
        }
        if !effect.invoke.is_empty() {
            self.enqueue(effect, owner, slots)?;
        } else if !only_emits(effect) {
            self.trace.effects.push(effect.key);
        }
        emitted.events.extend((!effect.emit.is_empty()).then(|| effect.emit.clone()));
        if !effect.target.is_empty() {
            emitted.target.get_or_insert_with(|| effect.target.clone());
        }
        self.emit_intent(effect, slots, emitted)?;
        self.apply_all(&effect.effects, owner, slots, emitted)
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
        let given =
            given.map(|given| template::render_map(self.scope(slots), given)).transpose()?;
        emitted.intents.push((intent, given.unwrap_or_default()));
        self.trace.effects.extend(only_emits(effect).then_some(effect.key));
        Ok(())
    }

    pub(super) fn store(&mut self, key: String, value: Value) -> Result<()> {
        self.budget.spend_on(&value)?;
        let value = match value {
            // Numbers from JSON are floats, and `%` takes only integers.
            Value::Float(float) if float as i64 as f64 == float && self.kind_of(&key) == "int" => {
                Value::Int(float as i64)
            }
            other => other,
        };
        self.world.insert(key, value);
        Ok(())
    }

    fn converted(&mut self, key: &str, value: Value) -> Value {
        let converted = value.as_str().and_then(|text| match self.kind_of(key) {
            "int" => text.parse().map(Value::Int).ok(),
            "bool" => text.parse().map(Value::Bool).ok(),
            _ => None,
        });
        converted.filter(|_| self.reading.assumes(Doubt::SetConvertsText)).unwrap_or(value)
    }

    fn kind_of(&self, key: &str) -> &'a str {
        self.story.world.get(key).map_or("", |entry| &entry.kind)
    }
}

fn only_emits(effect: &Effect) -> bool {
    !effect.emit_intent.is_empty()
        && effect.invoke.is_empty()
        && effect.set.is_empty()
        && effect.increment.is_empty()
        && effect.effects.is_empty()
}
