//! The world. Between turns the full runner rebuilds it from JSON records of its writes.

use std::sync::Arc;

use lacuna_story::{Map, Value, map};

use super::Machine;
use crate::Result;

/// Stands for a random one.
const SESSION_ID: &str = "6c616375-6e61-4000-8000-000000000000";

impl<'a> Machine<'a> {
    pub(super) fn start_world(&mut self) {
        let mut world = map([
            ("last_error", "".into()),
            ("session_cost_usd", Value::Float(0.0)),
            ("turn_cost_usd", Value::Float(0.0)),
            ("write_mode_scope", "".into()),
        ]);
        let declared = self.story.world.iter().filter(|(_, entry)| !entry.default.is_null());
        world.extend(declared.map(|(key, entry)| (key.clone(), entry.default.clone())));
        self.world = Arc::new(world);
        self.seed(&self.fixture.initial_world);
    }

    /// Writes what the fixture gives, which no operation takes back.
    pub(super) fn seed(&mut self, given: &Map) {
        for (key, value) in given {
            self.operations.keep(key);
            let value = self.recorded(key, value);
            Arc::make_mut(&mut self.world).insert(key.clone(), value);
        }
        self.rebuild();
    }

    pub(super) fn rebuild(&mut self) {
        if !self.is_full {
            return;
        }
        for (key, value) in std::mem::take(&mut self.rebuilt) {
            Arc::make_mut(&mut self.world).insert(key, value);
        }
        if self.read("session_id").as_str().is_none_or(str::is_empty) {
            self.replace("session_id", Some(SESSION_ID.into()));
        }
        if self.read("ide").get("connected") != Some(&Value::Bool(false)) {
            let mut ide = self.read("ide").as_map().cloned().unwrap_or_default();
            ide.insert("connected".to_owned(), Value::Bool(false));
            self.replace("ide", Some(ide.into()));
        }
    }

    pub(super) fn read(&self, key: &str) -> &Value {
        self.world.get(key).unwrap_or(&Value::Null)
    }

    pub(super) fn write(&mut self, key: &str, value: Value) -> Result<()> {
        self.write_as(key, value.clone(), value)
    }

    /// A `set` converts to the key's declared type, but records what it was given.
    pub(super) fn set(&mut self, key: &str, given: Value) -> Result<()> {
        let converted = match (self.kind_of(key), &given) {
            ("int", Value::String(text)) => text.parse().map(Value::Int).ok(),
            ("int", Value::Float(float)) if float.fract() == 0.0 => Some(Value::Int(*float as i64)),
            ("float", Value::String(text)) => text.parse().map(Value::Float).ok(),
            ("bool", Value::String(text)) => text.parse().map(Value::Bool).ok(),
            _ => None,
        };
        self.write_as(key, converted.unwrap_or_else(|| given.clone()), given)
    }

    pub(super) fn increment(&mut self, key: &str, step: &Value) {
        let count = |value: &Value| match *value {
            Value::Int(int) => int,
            Value::Float(float) => float as i64,
            _ => 0,
        };
        let sum = |value: &Value| Value::Int(count(value).wrapping_add(count(step)));
        let recorded = self.rebuilt.get(key).map(sum);
        self.note_update("increment", key, step);
        self.put(key, sum(self.read(key)), recorded);
    }

    fn write_as(&mut self, key: &str, value: Value, given: Value) -> Result<()> {
        self.budget.spend_on(&value)?;
        self.note_update("set", key, &given);
        let recorded = self.is_full.then(|| self.recorded(key, &given));
        let recorded = recorded.filter(|recorded| *recorded != value);
        self.put(key, value, recorded);
        Ok(())
    }

    fn put(&mut self, key: &str, value: Value, recorded: Option<Value>) {
        let before = self.replace(key, Some(value));
        self.operations.remember(key, before);
        if let Some(recorded) = recorded {
            self.rebuilt.insert(key.to_owned(), recorded);
        }
    }

    /// Changes a key and leaves no record. Gives what it held.
    pub(super) fn replace(&mut self, key: &str, value: Option<Value>) -> Option<Value> {
        self.rebuilt.remove(key);
        let world = Arc::make_mut(&mut self.world);
        match value {
            Some(value) => world.insert(key.to_owned(), value),
            None => world.remove(key),
        }
    }

    fn recorded(&self, key: &str, value: &Value) -> Value {
        match (value, self.kind_of(key)) {
            _ if !self.is_full => value.clone(),
            (Value::Int(_), "int") => value.clone(),
            (Value::Float(float), "int") => Value::Int(*float as i64),
            _ => value.with_floats(),
        }
    }

    fn kind_of(&self, key: &str) -> &'a str {
        self.story.world.get(key).map_or("", |entry| &entry.kind)
    }
}
