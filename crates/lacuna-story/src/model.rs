//! A story with its includes, imports and phases folded in. Text that was left out is empty.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;

use crate::{Map, Value};

/// The handler that runs the script named by `with.script`.
pub const STARLARK_RUN: &str = "host.starlark.run";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Story {
    /// `app.id`.
    pub id: String,
    /// Of the manifest, and absolute. A relative `with.script` starts here.
    pub directory: Utf8PathBuf,
    pub root: String,
    /// Every state at every depth, by its dotted path.
    pub states: BTreeMap<String, State>,
    pub intents: BTreeMap<String, Intent>,
    pub world: BTreeMap<String, WorldEntry>,
    /// The policies that an arm's `operation` may name.
    pub operations: BTreeMap<String, Value>,
    /// The script behind each `host.starlark_binding.…` handler.
    pub script_bindings: BTreeMap<String, Utf8PathBuf>,
}

impl Story {
    /// The state at `path`, then each state around it, with their paths.
    pub fn lineage<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, &'a State)> {
        std::iter::successors(Some(path), |path| parent_path(path))
            .filter_map(|path| self.states.get_key_value(path))
            .map(|(path, state)| (path.as_str(), state))
    }

    /// The state's own definition of an intent, else the story's.
    pub fn intent<'a>(&'a self, state: &'a State, name: &str) -> Option<&'a Intent> {
        state.intents.get(name).or_else(|| self.intents.get(name))
    }
}

/// Whether the state at `path` lies in `ancestor`, at any depth.
pub fn is_inside(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.starts_with('.'))
}

/// `None` at the top level.
pub fn parent_path(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(parent, _)| parent)
}

/// The path that a transition of the state `owner` leads to, before any `initial`.
/// Each leading `..` leaves one state, and any other target starts at the top.
pub fn resolve_target(owner: &str, target: &str) -> String {
    if matches!(target, "" | ".") {
        return owner.to_owned();
    }
    let mut path: Vec<&str> =
        if target.starts_with("..") { owner.split('.').collect() } else { Vec::new() };
    for part in target.split('/') {
        match part {
            ".." => drop(path.pop()),
            "" | "." => {}
            name => path.push(name),
        }
    }
    path.join(".")
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub kind: StateKind,
    /// The child to start in, as written. It may be a template.
    pub initial: String,
    pub terminal: bool,
    /// The arms of each intent, or of `*`.
    pub on: BTreeMap<String, Vec<Arm>>,
    pub on_enter: Vec<Effect>,
    pub intents: BTreeMap<String, Intent>,
    /// From each name that a key of `on` had inside an imported story, to the key it is now.
    pub intent_renames: BTreeMap<String, String>,
    /// What the imports around it put before its story's names: `outer__inner__`.
    pub import_prefix: String,
    /// Every other key that bears on behaviour: `timeout`, `workbench`, `default_intent`, …
    pub other: Map,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StateKind {
    #[default]
    Atomic,
    Compound,
    Parallel,
}

/// One authored transition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arm {
    pub key: BranchKey,
    /// For [`resolve_target`]. It may be a template.
    pub target: String,
    pub when: String,
    pub default: bool,
    pub effects: Vec<Effect>,
    pub other: Map,
    pub place: Place,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    pub key: EffectKey,
    pub when: String,
    pub set: Map,
    pub increment: Map,
    pub say: String,
    pub emit: String,
    pub emit_intent: String,
    pub invoke: String,
    /// The interface and the operation, if `invoke` was written as `iface.NAME.op`.
    pub interface_call: Option<Box<(String, String)>>,
    pub with: Map,
    /// From a world key to a path in the call's data, or a template.
    pub bind: Map,
    pub id: String,
    pub once: bool,
    pub on_error: String,
    pub background: bool,
    pub target: String,
    pub on_complete: Vec<Effect>,
    pub effects: Vec<Effect>,
    /// Every other key, such as the `slots` of an emitted intent.
    pub other: Map,
    pub place: Place,
}

/// Numbers the arms of one story from 0, with no gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BranchKey(pub u32);

/// Numbers the effects of one story from 0, nested ones included, with no gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EffectKey(pub u32);

/// Stands for where something was written, so that a story stays equal when its lines move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place(pub(crate) u32);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Intent {
    pub slots: BTreeMap<String, Slot>,
    /// It routes the story, and is never offered to a person.
    pub hidden: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slot {
    /// `type`.
    pub kind: String,
    pub required: bool,
    /// Null for none.
    pub default: Value,
    /// Printed, and in the order written.
    pub values: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorldEntry {
    /// `type`.
    pub kind: String,
    /// Null for none.
    pub default: Value,
}
