//! What makes kitsoki refuse to load a story, though its claims can still be counted.

use lacuna_db::{Db, File, paths, project_root};
use rustc_hash::FxHashSet;

use crate::expr::{self, Dialect, Fault, Part};
use crate::{Effect, LoadError, Place, STARLARK_RUN, Story, Value, location, story};

/// The first expression that kitsoki would not compile, or script that lacks a file.
pub fn refusal(db: &dyn Db, manifest: File) -> Option<LoadError> {
    let (place, message) = first_fault(db, manifest).as_ref().err()?;
    let (file, position) = location(db, manifest, *place);
    Some(LoadError::new(file, position, message))
}

#[salsa::tracked]
fn first_fault(db: &dyn Db, manifest: File) -> Result<(), (Place, String)> {
    let Ok(story) = story(db, manifest) else { return Ok(()) };
    let mut checker = Checker { db, story, seen: FxHashSet::default() };
    for state in story.states.values() {
        checker.effects(&state.on_enter)?;
        for arm in state.on.values().flatten() {
            checker.guard(&arm.when).map_err(|message| (arm.place, message))?;
            checker.effects(&arm.effects)?;
        }
    }
    Ok(())
}

struct Checker<'a> {
    db: &'a dyn Db,
    story: &'a Story,
    /// Imports and phases repeat most expressions.
    seen: FxHashSet<&'a str>,
}

impl<'a> Checker<'a> {
    fn effects(&mut self, effects: &'a [Effect]) -> Result<(), (Place, String)> {
        for effect in effects {
            self.effect(effect).map_err(|message| (effect.place, message))?;
            self.effects(&effect.on_complete)?;
            self.effects(&effect.effects)?;
        }
        Ok(())
    }

    fn effect(&mut self, effect: &'a Effect) -> Result<(), String> {
        self.guard(&effect.when)?;
        self.template(&effect.emit_intent)?;
        for value in
            effect.set.values().chain(effect.with.values()).chain(effect.other.get("slots"))
        {
            self.value(value)?;
        }
        let script = effect.with.get("script").and_then(Value::as_str);
        let script = script.filter(|it| effect.invoke == STARLARK_RUN && !it.contains("{{"));
        let Some(script) = script else { return Ok(()) };
        for (noun, name) in [("script", script.to_owned()), ("sidecar", format!("{script}.yaml"))] {
            let is_in = |folder| self.db.is_file(&paths::resolve(folder, &name));
            if !is_in(&self.story.directory) && !is_in(project_root(self.db)) {
                let path = paths::resolve(&self.story.directory, &name);
                let name = paths::relative(&self.story.directory, &path);
                return Err(format!("the {noun} {name} does not exist"));
            }
        }
        Ok(())
    }

    fn value(&mut self, value: &'a Value) -> Result<(), String> {
        match value {
            Value::String(text) => self.template(text),
            Value::List(items) => items.iter().try_for_each(|item| self.value(item)),
            Value::Map(entries) => entries.values().try_for_each(|item| self.value(item)),
            _ => Ok(()),
        }
    }

    fn template(&mut self, source: &'a str) -> Result<(), String> {
        if !source.contains("{{") {
            return Ok(());
        }
        expr::parse_template(source, Dialect::Effect).map_or_else(refused, |it| self.parts(&it))
    }

    fn parts(&mut self, parts: &[Part<'a>]) -> Result<(), String> {
        parts.iter().try_for_each(|part| match part {
            Part::Text(_) | Part::Shown(_) => Ok(()),
            Part::Value(source) => self.guard(source),
            Part::Range(source, body) => self.guard(source).and_then(|()| self.parts(body)),
            Part::If(arms) => arms
                .iter()
                .try_for_each(|(source, body)| self.guard(source).and_then(|()| self.parts(body))),
        })
    }

    fn guard(&mut self, source: &'a str) -> Result<(), String> {
        if source.trim().is_empty() || !self.seen.insert(source) {
            return Ok(());
        }
        expr::parse(source).map_or_else(refused, |_| Ok(()))
    }
}

fn refused(fault: Fault) -> Result<(), String> {
    if fault.is_ours { Ok(()) } else { Err(fault.message) }
}
