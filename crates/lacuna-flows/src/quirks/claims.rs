//! Credit for what a fixture says it does. Guards are ignored, and only the arcs written on the
//! very state count: none of an ancestor's, no `*`, and no name from before an import.

use lacuna_db::Db;
use lacuna_story::{Arm, Effect, Fixture, Story, Turn, host_cassette};
use rustc_hash::FxHashSet;

use super::{counts_arc, read_error, reported_target};
use crate::credit::{Credit, Trouble, TroubleKind, expects_call};

/// Adds the claims of the fixture that is number `index` in its file.
pub(crate) fn claim(
    db: &dyn Db,
    story: &Story,
    fixture: &Fixture,
    index: usize,
    credit: &mut Credit,
) {
    let trouble =
        |turn, message| Trouble { kind: TroubleKind::Unclaimed, fixture: index, turn, message };
    if fixture.initial_state.is_empty() {
        return credit.troubles.push(trouble(None, "flow fixture missing initial_state".into()));
    }
    let recorded = recorded_handlers(db, fixture).unwrap_or_else(|message| {
        credit.troubles.push(trouble(None, message));
        FxHashSet::default()
    });
    let mut walk = Walk { story, recorded, state: String::new(), credit };
    walk.enter(fixture.initial_state.clone());
    for (number, turn) in fixture.turns.iter().enumerate() {
        if let Err(message) = walk.take(turn) {
            walk.credit.troubles.push(trouble(Some(number), message));
        }
    }
}

fn recorded_handlers<'db>(
    db: &'db dyn Db,
    fixture: &Fixture,
) -> Result<FxHashSet<&'db str>, String> {
    let Some(path) = &fixture.host_cassette else { return Ok(FxHashSet::default()) };
    let file = db.file(&path.absolute);
    let cause = match (host_cassette(db, file), file.content(db)) {
        (Ok(cassette), _) => return Ok(cassette.episodes.iter().map(|it| &*it.handler).collect()),
        (_, Err(fault)) => read_error(path.absolute.as_str(), fault),
        (Err(error), _) => format!("line {}: {error}", error.position.line),
    };
    Err(format!("load host_cassette {:?}: {cause}", path.written))
}

struct Walk<'a> {
    story: &'a Story,
    recorded: FxHashSet<&'a str>,
    state: String,
    credit: &'a mut Credit,
}

impl Walk<'_> {
    fn take(&mut self, turn: &Turn) -> Result<(), String> {
        let expected = Some(turn.expect_state.clone()).filter(|state| !state.is_empty());
        let Some(call) = &turn.intent else {
            expected.into_iter().for_each(|state| self.enter(state));
            return Ok(());
        };
        self.credit.observe(&self.state, &call.name, &call.slots);
        let arms = self.story.states.get(&self.state).and_then(|state| state.on.get(&call.name));
        let Some(arms) =
            arms.filter(|arms| !arms.is_empty() && counts_arc(&self.state, &call.name))
        else {
            let message = format!("no authored branch for {} + {}", self.state, call.name);
            expected.into_iter().for_each(|state| self.state = state);
            return Err(message);
        };

        let hits = hits(&self.state, arms, turn);
        for (arm, _) in &hits {
            self.credit.branches.push(arm.key);
            self.cover(&arm.effects, Some(turn));
        }
        let first = hits.first().map(|(_, target)| target);
        let common = first.filter(|&first| hits.iter().all(|(_, target)| target == first));
        expected.or(common.cloned()).into_iter().for_each(|state| self.enter(state));
        Ok(())
    }

    /// Enters this state alone: neither those around it, nor its `initial`.
    fn enter(&mut self, path: String) {
        if let Some(state) = self.story.states.get(&path) {
            self.cover(&state.on_enter, None);
        }
        self.state = path;
    }

    fn cover(&mut self, effects: &[Effect], turn: Option<&Turn>) {
        for effect in effects {
            self.credit.effects.push(effect.key);
            let handler = effect.invoke.as_str();
            if !handler.is_empty()
                && (self.recorded.contains(handler)
                    || turn.is_some_and(|turn| expects_call(turn, handler)))
            {
                self.credit.asserted.push(effect.key);
            }
            self.cover(&effect.on_complete, turn);
            self.cover(&effect.effects, turn);
        }
    }
}

/// The arms that a turn claims, with their reported targets.
fn hits<'a>(state: &str, arms: &'a [Arm], turn: &Turn) -> Vec<(&'a Arm, String)> {
    let mut hits: Vec<_> =
        arms.iter().map(|arm| (arm, reported_target(state, &arm.target))).collect();
    if turn.expects_error() {
        hits.clear();
    } else if !turn.expect_state.is_empty() {
        hits.retain(|(_, target)| *target == turn.expect_state);
    } else if !turn.expect_state_in.is_empty() {
        hits.retain(|(_, target)| turn.expect_state_in.contains(target));
    } else if hits.len() > 1 && hits.iter().any(|(_, target)| target != state) {
        hits.clear();
    }
    hits
}
