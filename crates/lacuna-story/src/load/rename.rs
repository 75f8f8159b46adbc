//! Renaming inside an imported story, so that its names cannot meet the importer's.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use camino::Utf8Path;
use lacuna_db::paths;
use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

use super::visit::{self, rewrite_keys, rewrite_text};
use crate::{Effect, Map, State, Value};

pub(super) const EXIT: &str = "@exit:";

/// A world key, or an intent as the argument of a function that asks about one.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let asks = "available|blocked|blocked_reason|intent_status";
    Regex::new(&format!(r#"(?-u)\b(?:(world\.)(\w+)|((?:{asks})\s*\(\s*['"])([\w.-]+))"#))
        .expect("the pattern is valid")
});

pub(super) struct Renaming<'a> {
    /// `alias__`.
    pub(super) prefix: &'a str,
    pub(super) world: &'a FxHashSet<String>,
    pub(super) intents: &'a FxHashSet<String>,
    pub(super) interfaces: &'a BTreeMap<String, String>,
    pub(super) agents: &'a FxHashSet<String>,
    /// For each exit, where the importer goes on, and what it sets on the way.
    pub(super) exits: &'a BTreeMap<&'a str, (String, Option<Effect>)>,
    /// Of the imported story.
    pub(super) directory: &'a Utf8Path,
}

impl Renaming<'_> {
    /// `path` is the state's path in its own story.
    pub(super) fn apply(&self, path: &str, state: &mut State) {
        self.rename_intents(state);
        state.import_prefix.insert_str(0, self.prefix);
        visit::rewrite_strings(state, &|text| self.references(text));
        visit::rewrite_world_keys(state, &|key| self.prefixed(self.world, key));
        visit::each_effect(state, |effect| self.rename_call(effect));
        if let Some(Value::Map(workbench)) = state.other.get_mut("workbench") {
            self.rename_arguments(Arc::make_mut(workbench));
        }

        // Last, since what an exit sets is in the importer's names already.
        for arm in state.on.values_mut().flatten() {
            let exit = self.exit(&arm.target);
            arm.effects.extend(exit.and_then(|(_, set)| set.clone()));
        }
        let levels = path.split('.').count();
        visit::rewrite_targets(state, &|target| match self.exit(target) {
            Some((to, _)) => Some(to.clone()),
            None if target.starts_with(EXIT) || target.contains("{{") => None,
            None if target.contains(['.', '/']) => None,
            None => Some("../".repeat(levels) + target),
        });
    }

    fn exit(&self, target: &str) -> Option<&(String, Option<Effect>)> {
        self.exits.get(target.strip_prefix(EXIT)?)
    }

    fn prefixed(&self, names: &FxHashSet<String>, name: &str) -> Option<String> {
        names.contains(name).then(|| format!("{}{name}", self.prefix))
    }

    fn rename_intents(&self, state: &mut State) {
        let rename = |name: &str| self.prefixed(self.intents, name);
        state.intent_renames.values_mut().for_each(|name| rewrite_text(name, &rename));
        let renamed = state.on.keys().filter_map(|name| Some((name.clone(), rename(name)?)));
        state.intent_renames.extend(renamed);
        rewrite_keys(&mut state.on, &rename);
        rewrite_keys(&mut state.intents, &rename);
    }

    fn references(&self, text: &str) -> Option<String> {
        let rename = |found: &Captures| {
            let (names, group) =
                if found.get(1).is_some() { (self.world, 1) } else { (self.intents, 3) };
            let (lead, name) = (&found[group], &found[group + 1]);
            format!("{lead}{}{name}", if names.contains(name) { self.prefix } else { "" })
        };
        match REFERENCE.replace_all(text, rename) {
            Cow::Owned(renamed) => Some(renamed),
            Cow::Borrowed(_) => None,
        }
    }

    fn rename_call(&self, effect: &mut Effect) {
        if let Some((name, operation)) = interface_call(&effect.invoke)
            && self.interfaces.contains_key(name)
        {
            effect.invoke = format!("iface.{}{name}.{operation}", self.prefix);
        }
        self.rename_arguments(&mut effect.with);
    }

    /// The child's agents get its prefix, and its files are named from its own folder.
    fn rename_arguments(&self, arguments: &mut Map) {
        for (key, value) in arguments.iter_mut() {
            let renamed = match (key.as_str(), &mut *value) {
                ("context" | "acceptance", Value::Map(inner)) => {
                    self.rename_arguments(Arc::make_mut(inner));
                    None
                }
                ("agent", Value::String(name)) => self.prefixed(self.agents, name),
                (
                    "prompt" | "prompt_path" | "schema" | "acceptance_schema" | "script",
                    Value::String(path),
                ) if !path.is_empty() && !path.contains("{{") => {
                    Some(paths::resolve(self.directory, &**path).into_string())
                }
                _ => None,
            };
            renamed.into_iter().for_each(|renamed| *value = renamed.into());
        }
    }
}

/// The interface and the operation of `iface.NAME.op`.
pub(super) fn interface_call(invoke: &str) -> Option<(&str, &str)> {
    invoke.strip_prefix("iface.")?.split_once('.')
}
