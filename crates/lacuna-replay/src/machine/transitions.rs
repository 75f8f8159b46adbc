//! Taking an arm: its effects, the states it enters, and the intents that those emit.

use lacuna_story::{Arm, Map, resolve_target};

use super::Machine;
use super::effects::Emitted;
use super::intents::Choice;
use super::position::{Position, is_inside};
use crate::doubt::Doubt;
use crate::{Result, Stop, template};

/// kitsoki's limit.
const MAX_EMIT_DEPTH: usize = 8;
const TRANSITION_UNITS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Submitted,
    Emitted,
}

impl<'a> Machine<'a> {
    /// `depth` counts the emitted intents that led here.
    pub(super) fn take(
        &mut self,
        choice: Choice<'a>,
        arm: &'a Arm,
        slots: &Map,
        cause: Cause,
        depth: usize,
    ) -> Result<()> {
        self.budget.spend(TRANSITION_UNITS)?;
        self.trace.branches.push(arm.key);
        let target = template::render_name(self.scope(slots), &arm.target)?;
        let is_named = !matches!(target.as_str(), "" | ".");
        // `initial` is read before the effects have run.
        let mut next = match is_named || choice.owner != choice.leaf {
            true => self.position_of(&resolve_target(choice.owner, &target))?,
            false => self.position.clone(),
        };
        if !is_named && next != self.position && self.reading.assumes(Doubt::DotKeepsChild) {
            next = self.position.clone();
        }

        self.open_operation(&next)?;
        let mut emitted = Emitted::default();
        self.apply_all(&arm.effects, choice.owner, slots, &mut emitted)?;
        // A state that names itself is entered again, but not by an intent that it emitted.
        if is_named && next == self.position && cause == Cause::Submitted {
            self.apply_all(&self.state(choice.leaf)?.1.on_enter, choice.leaf, slots, &mut emitted)?;
        }
        let regions = self.position.parallel;
        self.enter(next, slots, &mut emitted)?;
        if regions.is_some() && regions == self.position.parallel {
            self.broadcast(choice, &emitted.events, depth)?;
        }
        self.follow(emitted, depth)
    }

    /// Goes to a state with no arm, as `on_error` does.
    pub(super) fn jump(&mut self, from: &str, target: &str) -> Result<()> {
        self.budget.spend(TRANSITION_UNITS)?;
        let slots = Map::new();
        let target = template::render_name(self.scope(&slots), target)?;
        let mut emitted = Emitted::default();
        self.enter(self.position_of(&resolve_target(from, &target))?, &slots, &mut emitted)?;
        self.follow(emitted, 0)
    }

    fn enter(&mut self, next: Position<'a>, slots: &Map, emitted: &mut Emitted) -> Result<()> {
        let before = std::mem::replace(&mut self.position, next);
        self.follow_operation()?;
        for (path, state) in self.position.states(self.story) {
            if !before.leaves.iter().any(|leaf| *leaf == path || is_inside(leaf, path)) {
                self.apply_all(&state.on_enter, path, slots, emitted)?;
            }
        }
        Ok(())
    }

    pub(super) fn follow(&mut self, emitted: Emitted, depth: usize) -> Result<()> {
        let origin = self.position.clone();
        for (intent, slots) in emitted.intents {
            if self.position != origin && self.reading.assumes(Doubt::LeavingDropsEmits) {
                break;
            }
            check_depth(depth)?;
            let at = &self.position;
            let untaken = || Stop::failed(format!("no arm of `{at}` takes the emitted `{intent}`"));
            let choice = self.active_choice(&intent)?.ok_or_else(untaken)?;
            let arm = self.winner(choice, &slots)?.ok_or_else(untaken)?;
            self.take(choice, arm, &slots, Cause::Emitted, depth + 1)?;
        }
        Ok(())
    }

    /// Offers each `emit` to the other regions of a parallel state.
    fn broadcast(&mut self, source: Choice<'a>, events: &[String], depth: usize) -> Result<()> {
        let Some(parent) = self.position.parallel else { return Ok(()) };
        let region_of = |leaf: &'a str| leaf.get(parent.len() + 1..)?.split('.').next();
        let slots = Map::new();
        for event in events {
            for region in 0..self.position.leaves.len() {
                let leaf = self.position.leaves[region];
                let choice =
                    self.choice(leaf, event).filter(|_| region_of(leaf) != region_of(source.leaf));
                let Some(choice) = choice else { continue };
                let Some(arm) = self.winner(choice, &slots)? else { continue };
                check_depth(depth)?;
                self.take(choice, arm, &slots, Cause::Emitted, depth + 1)?;
                if !is_inside(choice.owner, parent) || self.position.parallel != Some(parent) {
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
