//! From what a turn submits to the arm that takes it, or to a rejection.

use std::borrow::Cow;

use camino::Utf8Path;
use lacuna_db::paths;
use lacuna_story::{Arm, Fixture, IntentCall, Map, Turn, Value, data_file};

use super::Machine;
use super::transitions::Cause;
use crate::recordings::text_at;
use crate::{Result, Stop, Submission, expr};

/// Why a story refuses an intent, which leaves it as it was.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rejection {
    NotAllowed,
    MissingSlots,
    InvalidSlot,
    GuardFailed,
}

impl Rejection {
    pub(super) const ALL: [Self; 4] =
        [Self::NotAllowed, Self::MissingSlots, Self::InvalidSlot, Self::GuardFailed];

    pub(super) fn code(self) -> &'static str {
        match self {
            Self::NotAllowed => "INTENT_NOT_ALLOWED_IN_STATE",
            Self::MissingSlots => "MISSING_SLOTS",
            Self::InvalidSlot => "INVALID_SLOT_VALUE",
            Self::GuardFailed => "GUARD_FAILED",
        }
    }
}

/// One entry of a state's `on`.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    /// The active leaf that it was found from.
    pub(super) leaf: &'a str,
    pub(super) owner: &'a str,
    key: &'a str,
    arms: &'a [Arm],
}

impl<'a> Machine<'a> {
    /// A turn's intent, or the one that the fixture's `recording` gives for its `input`.
    pub(super) fn intent_of<'t>(
        &self,
        fixture: &Fixture,
        path: &Utf8Path,
        turn: &'t Turn,
    ) -> Result<Option<Cow<'t, IntentCall>>> {
        let (None, Some(input)) = (&turn.intent, turn.other.get("input")) else {
            return Ok(turn.intent.as_ref().map(Cow::Borrowed));
        };
        let recorded = || {
            let recording =
                paths::resolve(path.parent()?, fixture.other.get("recording")?.as_str()?);
            let recording = data_file(self.db, self.db.file(&recording)).as_ref().ok()?;
            let state = self.position.to_string();
            let entries = recording.get("entries")?.as_list()?.iter();
            let mut entries = entries.filter(|entry| text_at(entry, "state") == state);
            let intent = entries.find(|entry| entry.get("input") == Some(input))?.get("intent")?;
            let slots = intent.get("slots").and_then(Value::as_map).cloned().unwrap_or_default();
            Some(Some(Cow::Owned(IntentCall { name: text_at(intent, "name"), slots })))
        };
        recorded().ok_or_else(|| Stop::not_run("no entry of a `recording` routes this `input`"))
    }

    pub(super) fn submit(&mut self, intent: &IntentCall) -> Result<Option<Rejection>> {
        let Some(choice) = self.active_choice(&intent.name)? else {
            return Ok(Some(Rejection::NotAllowed));
        };
        let name = self.renamed(choice.leaf, &intent.name);
        let mut definitions = self.story.lineage(choice.leaf).map(|(_, state)| &state.intents);
        let definition = definitions.find_map(|intents| intents.get(name));
        let definition = definition.or_else(|| self.story.intents.get(name));

        let mut slots = intent.slots.clone();
        for (name, slot) in definition.iter().flat_map(|definition| &definition.slots) {
            let is_enum = slot.kind == "enum" && !slot.values.is_empty();
            match slots.get(name) {
                Some(value) if is_enum && !slot.values.contains(&value.to_string()) => {
                    return Ok(Some(Rejection::InvalidSlot));
                }
                None if !slot.default.is_null() => {
                    slots.insert(name.clone(), slot.default.clone());
                }
                None if slot.required => return Ok(Some(Rejection::MissingSlots)),
                _ => {}
            }
        }
        let Some(arm) = self.winner(choice, &slots)? else {
            return Ok(Some(Rejection::GuardFailed));
        };
        self.trace.submissions.push(Submission {
            state: choice.owner.to_owned(),
            intent: choice.key.to_owned(),
            slots: intent.slots.clone(),
        });
        self.take(choice, arm, &slots, Cause::Submitted, 0).map(|()| None)
    }

    pub(super) fn active_choice(&self, intent: &str) -> Result<Option<Choice<'a>>> {
        let mut choices = self.position.leaves.iter().filter_map(|leaf| self.choice(leaf, intent));
        let Some(choice) = choices.next() else { return Ok(None) };
        if choices.any(|other| other.owner != choice.owner) {
            return Err(Stop::unsupported("an intent that several parallel regions take"));
        }
        Ok(Some(choice))
    }

    /// From the leaf upward, the first state with the intent or `*` decides.
    pub(super) fn choice(&self, leaf: &'a str, intent: &str) -> Option<Choice<'a>> {
        let intent = self.renamed(leaf, intent);
        self.story.lineage(leaf).find_map(|(owner, state)| {
            let choice = |key| state.on.get_key_value(key).filter(|(_, arms)| !arms.is_empty());
            let (key, arms) = choice(intent).or_else(|| choice("*"))?;
            Some(Choice { leaf, owner, key, arms })
        })
    }

    pub(super) fn winner(&self, choice: Choice<'a>, slots: &Map) -> Result<Option<&'a Arm>> {
        for arm in choice.arms {
            if arm.default || expr::holds(self.scope(slots), &arm.when)? {
                return Ok(Some(arm));
            }
        }
        Ok(None)
    }

    /// An imported story's intents also answer to the names that they had in it.
    fn renamed<'n>(&self, leaf: &'a str, intent: &'n str) -> &'n str
    where
        'a: 'n,
    {
        let mut states = self.story.lineage(leaf);
        states
            .find_map(|(_, state)| state.intent_renames.get(intent))
            .map_or(intent, String::as_str)
    }
}
