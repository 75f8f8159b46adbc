//! Walks that change a state in place, shared by imports, phases and sugar.

use std::sync::Arc;

use crate::{Effect, State, Value};

/// A rewrite of text. `None` leaves it as it is.
pub(super) type Rewrite<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The effects that a state holds directly: on entry, and then in its arms.
pub(super) fn outer_effects(state: &mut State) -> impl Iterator<Item = &mut Effect> {
    let in_arms = state.on.values_mut().flatten().flat_map(|arm| &mut arm.effects);
    state.on_enter.iter_mut().chain(in_arms)
}

/// Every effect of a state. An effect is visited before those in it.
pub(super) fn each_effect(state: &mut State, mut visit: impl FnMut(&mut Effect)) {
    fn descend(effect: &mut Effect, visit: &mut impl FnMut(&mut Effect)) {
        visit(effect);
        let children = effect.on_complete.iter_mut().chain(&mut effect.effects);
        children.for_each(|child| descend(child, visit));
    }
    outer_effects(state).for_each(|effect| descend(effect, &mut visit));
}

/// Every target of a state: of its arms, of its effects, and `on_error`.
pub(super) fn rewrite_targets(state: &mut State, rewrite: Rewrite) {
    state.on.values_mut().flatten().for_each(|arm| rewrite_text(&mut arm.target, rewrite));
    each_effect(state, |effect| {
        rewrite_text(&mut effect.target, rewrite);
        rewrite_text(&mut effect.on_error, rewrite);
    });
}

/// Every string of a state that is no target and no key.
pub(super) fn rewrite_strings(state: &mut State, rewrite: Rewrite) {
    rewrite_text(&mut state.initial, rewrite);
    state.other.values_mut().for_each(|value| rewrite_value(value, rewrite));
    state.on.values_mut().flatten().for_each(|arm| rewrite_text(&mut arm.when, rewrite));
    each_effect(state, |effect| {
        let Effect { when, say, emit, emit_intent, invoke, id, .. } = effect;
        for text in [when, say, emit, emit_intent, invoke, id] {
            rewrite_text(text, rewrite);
        }
        let Effect { set, increment, with, bind, other, .. } = effect;
        let maps = [set, increment, with, bind, other].into_iter();
        maps.flat_map(|map| map.values_mut()).for_each(|value| rewrite_value(value, rewrite));
    });
}

/// The keys of `set`, `increment` and `bind`.
pub(super) fn rewrite_world_keys(state: &mut State, rewrite: Rewrite) {
    each_effect(state, |effect| {
        for map in [&mut effect.set, &mut effect.increment, &mut effect.bind] {
            rewrite_keys(map, rewrite);
        }
    });
}

pub(super) fn rewrite_keys<M, T>(map: &mut M, rewrite: Rewrite)
where
    M: Default + IntoIterator<Item = (String, T)> + FromIterator<(String, T)>,
{
    let entries = std::mem::take(map).into_iter();
    *map = entries.map(|(key, value)| (rewrite(&key).unwrap_or(key), value)).collect();
}

pub(super) fn rewrite_text(text: &mut String, rewrite: Rewrite) {
    if !text.is_empty()
        && let Some(rewritten) = rewrite(text)
    {
        *text = rewritten;
    }
}

fn rewrite_value(value: &mut Value, rewrite: Rewrite) {
    match value {
        Value::String(text) => {
            if let Some(rewritten) = rewrite(text) {
                *value = rewritten.into();
            }
        }
        Value::List(items) => {
            Arc::make_mut(items).iter_mut().for_each(|item| rewrite_value(item, rewrite));
        }
        Value::Map(entries) => {
            Arc::make_mut(entries).values_mut().for_each(|item| rewrite_value(item, rewrite));
        }
        _ => {}
    }
}
