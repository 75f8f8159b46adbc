//! Taking an arm: its effects, the states it enters, and the intents that those emit.

use lacuna_story::{Arm, Map, State, Value, is_inside, map, resolve_target};

use super::effects::Emitted;
use super::intents::Choice;
use super::position::Position;
use super::{Machine, NO_SLOTS};
use crate::{Result, Stop, StopKind, template};

/// kitsoki's limit.
const MAX_EMIT_DEPTH: usize = 24;
const TRANSITION_UNITS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Submitted,
    Emitted,
    /// Emitted by a retry under `mode: staged`, so the chain stops where a person must decide.
    Staged,
}

impl<'a> Machine<'a> {
    /// `depth` counts the emitted intents that led here.
    pub(super) fn take(
        &mut self,
        (choice, arm): (Choice<'a>, &'a Arm),
        slots: &Map,
        cause: Cause,
        depth: usize,
    ) -> Result<()> {
        self.budget.spend(TRANSITION_UNITS)?;
        self.trace.branches.push(arm.key);
        let is_submitted = cause == Cause::Submitted;
        let render = if is_submitted { template::render_view } else { template::render_name };
        let target = render(self.scope(slots), &arm.target)?;
        // `initial` is read before the effects have run.
        let next = self.position_of(&resolve_target(choice.owner, target.trim()), slots)?;
        let reenters = is_submitted
            && next == self.position
            && next.parallel.is_none()
            && !matches!(target.trim(), "" | ".");
        self.note_transition(&next, choice.key, slots, !is_submitted);
        self.start_run(choice.owner, arm);
        if is_submitted {
            self.open_operation(&next, reenters);
        }

        let mut emitted = Emitted::default();
        self.apply_all(&arm.effects, slots, &mut emitted)?;
        let before = std::mem::replace(&mut self.position, next);
        for (path, state) in self.position.states(self.story) {
            if !before.contains(path) || reenters && path == choice.leaf {
                self.apply_all(&state.on_enter, slots, &mut emitted)?;
            }
        }
        self.note_move(&before);
        if before.parallel.is_some() && before.parallel == self.position.parallel {
            let own = arm.other.get("emit").and_then(Value::as_list).unwrap_or_default();
            emitted.events.extend(own.iter().map(Value::to_string));
            self.broadcast(choice, &emitted.events, depth)?;
        }
        self.follow(emitted, if is_submitted { Cause::Emitted } else { cause }, depth)
    }

    /// Enters one state with no arm, as `on_error` does: neither those around it nor its `initial`.
    pub(super) fn jump(&mut self, (path, state): (&'a str, &'a State), why: &str) -> Result<()> {
        self.budget.spend(TRANSITION_UNITS)?;
        self.note_transition(&Position::at(path), why, NO_SLOTS, false);
        let before = std::mem::replace(&mut self.position, Position::at(path));
        self.note_move(&before);
        self.attempt(|machine| {
            let mut emitted = Emitted::default();
            machine.apply_all(&state.on_enter, NO_SLOTS, &mut emitted)?;
            machine.follow(emitted, Cause::Emitted, 0)
        })
        .map(drop)
    }

    pub(super) fn follow(&mut self, emitted: Emitted, cause: Cause, depth: usize) -> Result<()> {
        if emitted.intents.is_empty() || self.stops_at_gate(&emitted, cause, depth)? {
            return Ok(());
        }
        check_depth(depth)?;
        for (intent, slots) in emitted.intents {
            let at = &self.position;
            let untaken = || Stop::failed(format!("no arm of `{at}` takes the emitted `{intent}`"));
            let winner = self.winner(&at.leaves, &intent, &slots)?.ok_or_else(untaken)?;
            self.take(winner, &slots, cause, depth + 1)?;
        }
        Ok(())
    }

    fn stops_at_gate(&mut self, emitted: &Emitted, cause: Cause, depth: usize) -> Result<bool> {
        let (&[leaf], None) = (&self.position.leaves[..], self.position.parallel) else {
            return Ok(false);
        };
        let Some(state) = self.story.states.get(leaf) else { return Ok(false) };
        let is_routing = || emitted.intents.iter().all(|(intent, _)| self.is_hidden(leaf, intent));
        let waits = match state.other.get("decider").and_then(Value::as_str) {
            Some("human") => true,
            Some("llm") => false,
            _ => cause == Cause::Staged,
        } && (depth > 0 || !is_routing());
        let is_gate = (waits || self.events.are_kept) && self.is_gate(leaf, state)?;
        if is_gate {
            let chosen = if waits { "" } else { &emitted.intents[0].0 };
            self.events.note("machine.gate_decided", || {
                map([
                    ("state", leaf.into()),
                    ("decider", if waits { "human" } else { "default" }.into()),
                    ("chosen_intent", chosen.into()),
                    ("bailed_to_human", Value::Bool(waits)),
                ])
            });
        }
        Ok(is_gate && waits)
    }

    /// Whether the state offers a way forward that only a person would take.
    fn is_gate(&self, leaf: &'a str, state: &State) -> Result<bool> {
        for intent in self.story.lineage(leaf).flat_map(|(_, state)| state.on.keys()) {
            let mut emitted = state.on_enter.iter().map(|it| self.renamed(leaf, &it.emit_intent));
            if intent == "*" || self.is_hidden(leaf, intent) || emitted.any(|it| it == intent) {
                continue;
            }
            let (choice, arm) = match self.winner(&[leaf], intent, NO_SLOTS) {
                Ok(Some(winner)) => winner,
                Ok(None) | Err(Stop { kind: StopKind::Failed, .. }) => continue,
                Err(stop) => return Err(stop),
            };
            let target = template::render_name(self.scope(NO_SLOTS), &arm.target);
            let is_exit = arm.target.starts_with("@exit") || arm.target.starts_with("__exit__");
            if !is_exit && !target.is_ok_and(|it| resolve_target(choice.owner, &it) == leaf) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Offers each `emit` to the other regions of a parallel state.
    fn broadcast(&mut self, source: Choice<'a>, events: &[String], depth: usize) -> Result<()> {
        let Some(parent) = self.position.parallel else { return Ok(()) };
        let region_of = |leaf: &'a str| leaf.get(parent.len() + 1..)?.split('.').next();
        for event in events {
            for region in 0..self.position.leaves.len() {
                let leaf = self.position.leaves[region];
                let listener = (region_of(leaf) != region_of(source.leaf)).then_some(leaf);
                let Some(winner) = self.winner(listener.as_slice(), event, NO_SLOTS)? else {
                    continue;
                };
                check_depth(depth)?;
                self.take(winner, NO_SLOTS, Cause::Emitted, depth + 1)?;
                if !is_inside(winner.0.owner, parent) || self.position.parallel != Some(parent) {
                    return Err(Stop::unsupported("an `emit` that reaches outside its regions"));
                }
            }
        }
        Ok(())
    }
}

fn check_depth(depth: usize) -> Result<()> {
    if depth < MAX_EMIT_DEPTH {
        return Ok(());
    }
    Err(Stop::failed(format!("emitted intents chain over {MAX_EMIT_DEPTH} deep")))
}
