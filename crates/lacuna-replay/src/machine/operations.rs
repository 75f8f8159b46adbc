//! A state with an `operation` takes its writes back when it is left, unless they are committed.
//! An arm with an `operation` starts a run of that policy, whose status fixtures can ask about.

use std::collections::BTreeMap;

use lacuna_story::{Arm, Effect, Map, Value, map};

use super::Machine;
use super::position::Position;
use crate::{Result, Stop, template};

#[derive(Clone, Default)]
pub(super) struct Operations<'a> {
    /// The state whose operation is open, and its `scope`.
    pub(super) open: Option<(&'a str, Value)>,
    /// What each key held before the open operation first wrote it.
    undo: BTreeMap<String, Option<Value>>,
    /// The policy of the latest run, and its status.
    run: Option<(String, &'static str)>,
}

impl Operations<'_> {
    pub(super) fn remember(&mut self, key: &str, before: Option<Value>) {
        if self.open.is_some() {
            self.undo.entry(key.to_owned()).or_insert(before);
        }
    }

    pub(super) fn keep(&mut self, key: &str) {
        self.undo.remove(key);
    }
}

impl<'a> Machine<'a> {
    /// Opens the operation of `at`, unless it is open already and not entered again.
    pub(super) fn open_operation(&mut self, at: &Position<'a>, reenters: bool) {
        let mut states = at.leaves.iter().flat_map(|leaf| self.story.lineage(leaf));
        let found = states.find_map(|(path, state)| Some((path, state.other.get("operation")?)));
        let Some((path, operation)) = found else { return };
        if reenters || self.operations.open.as_ref().is_none_or(|(open, _)| *open != path) {
            self.close("operation.abandoned", Map::new());
            let id = operation.get("scope").cloned().unwrap_or_else(|| path.into());
            self.events.note("operation.started", || map([("operation_id", id.clone())]));
            self.operations.open = Some((path, id));
        }
    }

    pub(super) fn close_operation_if_left(&mut self) {
        if self.operations.open.as_ref().is_some_and(|(path, _)| !self.position.contains(path)) {
            self.end_run("failed");
            self.close("operation.abandoned", map([("reason", "exit".into())]));
        }
    }

    /// Gives whether the effect is one that commits, drafts or discards.
    pub(super) fn end_operation(&mut self, effect: &Effect, slots: &Map) -> Result<bool> {
        let key = |key| effect.other.get(key).filter(|value| !value.is_null());
        if let Some(commit) = key("commit_operation") {
            let listed = template::render_map(self.scope(slots), commit.map_at("world"))?;
            if listed.is_empty() {
                self.operations.undo.clear();
            }
            for (key, value) in listed {
                self.set(&key, value)?;
                self.operations.keep(&key);
            }
            if commit.get("clear") != Some(&Value::Bool(false)) {
                self.end_run("completed");
                self.close("operation.committed", Map::new());
            }
        } else if let Some(draft) = key("persist_draft") {
            let id = template::render_name(self.scope(slots), &draft.text_at("id"))?;
            let mut keys: Vec<_> = draft.list_at("world").iter().map(Value::to_string).collect();
            if keys.is_empty() {
                keys.extend(self.operations.undo.keys().cloned());
            }
            let kept =
                keys.into_iter().filter_map(|key| Some((self.world.get(&key)?.clone(), key)));
            let world: Map = kept.map(|(value, key)| (key, value)).collect();
            let mut drafts = self.read("operation_drafts").as_map().cloned().unwrap_or_default();
            drafts.insert(
                id.clone(),
                map([("id", id.as_str().into()), ("world", world.into())]).into(),
            );
            self.end_run("completed");
            self.close("operation.draft_persisted", map([("draft_id", id.into())]));
            self.write("operation_drafts", drafts.into())?;
        } else if key("discard_operation").is_some() {
            self.end_run("failed");
            self.close("operation.abandoned", Map::new());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn close(&mut self, event: &'static str, mut fields: Map) {
        let Some((_, id)) = self.operations.open.take() else { return };
        for (key, before) in std::mem::take(&mut self.operations.undo) {
            self.replace(&key, before);
        }
        fields.insert("operation_id".to_owned(), id);
        self.events.note(event, || fields);
    }

    pub(super) fn start_run(&mut self, owner: &str, arm: &Arm) {
        if let Some(policy) = arm.other.get("operation").and_then(Value::as_str) {
            let prefix = &self.story.states[owner].import_prefix;
            self.operations.run = Some((format!("{prefix}{policy}"), "running"));
        }
    }

    fn end_run(&mut self, status: &'static str) {
        self.operations.run.iter_mut().for_each(|run| run.1 = status);
    }

    pub(super) fn check_run(&self) -> Result<()> {
        let (name, mut status) = self.operations.run.clone().unwrap_or_default();
        let policy = self.story.operations.get(&name).unwrap_or(&Value::Null);
        if status == "running" && self.position.leaf(self.story).is_some_and(|it| it.terminal) {
            let end = self.position.to_string();
            let stops = policy.list_at("stop_on").iter().any(|it| end.ends_with(&it.to_string()));
            status = if stops { "waiting" } else { "completed" };
        }
        let artifact = policy.text_at("terminal_artifact");
        for (key, found) in [
            ("expect_operation_policy", name.as_str()),
            ("expect_operation_status", status),
            ("expect_terminal_artifact", if status == "completed" { &artifact } else { "" }),
        ] {
            let wanted = self.fixture.other.text_at(key);
            if !wanted.is_empty() && wanted != found {
                let reason = format!("`{key}` is `{wanted}`, but the run has `{found}`");
                // What else makes a run wait, and how one ends inside an import, is not known.
                let is_sure = wanted != "waiting" && status != "waiting" && !name.contains("__");
                return Err(if is_sure { Stop::failed(reason) } else { Stop::not_run(reason) });
            }
        }
        Ok(())
    }
}
