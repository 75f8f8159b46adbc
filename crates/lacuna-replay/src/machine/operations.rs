//! A state with an `operation` keeps its writes to itself, unless an effect commits them.
//!
//! Exactly which writes are taken back is not documented. So when an operation ends, a key that
//! changed during it and was not committed becomes unknown.

use lacuna_story::{Effect, Map, Value};

use super::Machine;
use super::position::Position;
use crate::{Result, Stop, template, unknown};

pub(super) struct Operation<'a> {
    state: &'a str,
    world_before: Map,
}

impl<'a> Machine<'a> {
    /// Call before the effects of an arm that leads to `next`, since they may be part of it.
    pub(super) fn open_operation(&mut self, next: &Position<'a>) -> Result<()> {
        let mut states = next.states(self.story).into_iter();
        let Some((state, _)) = states.find(|(_, state)| state.other.contains_key("operation"))
        else {
            return Ok(());
        };
        let open = self
            .operation
            .get_or_insert_with(|| Operation { state, world_before: self.world.clone() });
        if open.state != state || states.any(|(_, state)| state.other.contains_key("operation")) {
            return Err(Stop::unsupported("an `operation` that leads into another"));
        }
        Ok(())
    }

    /// Call once the position has changed.
    pub(super) fn follow_operation(&mut self) -> Result<()> {
        let is_active = |open: &Operation| {
            self.position.states(self.story).iter().any(|(path, _)| *path == open.state)
        };
        if !self.operation.as_ref().is_none_or(is_active) {
            self.close_operation();
        }
        self.open_operation(&self.position.clone())
    }

    pub(super) fn close_operation(&mut self) {
        let Some(Operation { world_before, .. }) = self.operation.take() else { return };
        for (key, value) in &mut self.world {
            if world_before.get(key) != Some(value) {
                *value = unknown::any();
            }
        }
    }

    pub(super) fn apply_operation_keys(&mut self, effect: &Effect, slots: &Map) -> Result<()> {
        for (key, arguments) in &effect.other {
            match (key.as_str(), arguments.get("world")) {
                ("commit_operation", Some(Value::Map(committed))) => {
                    let committed = template::render_map(self.scope(slots), committed)?;
                    self.close_operation();
                    committed.into_iter().try_for_each(|(key, value)| self.store(key, value))?;
                }
                ("persist_draft", _) => {
                    self.close_operation();
                    self.world.insert("operation_drafts".to_owned(), unknown::any());
                }
                _ if key.ends_with("_operation") => self.close_operation(),
                _ => {}
            }
        }
        Ok(())
    }
}
