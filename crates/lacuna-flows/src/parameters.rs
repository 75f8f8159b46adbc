//! Which values of enum slots the fixtures submit, alone and in combination.

use std::collections::{BTreeMap, BTreeSet};

use lacuna_story::{Map, Story};
use schemars::JsonSchema;
use serde::Serialize;

use crate::quirks;

/// However many are asked for, no more are listed for one intent.
const MOST_COMBINATIONS: usize = 1 << 16;

type Values = BTreeMap<String, Vec<String>>;

/// One state's one intent. It is written to JSON as it is.
#[derive(Debug, Default, PartialEq, Serialize, JsonSchema)]
pub(crate) struct ParameterCheck {
    pub(crate) state: String,
    pub(crate) intent: String,
    enum_slots: Values,
    #[serde(skip_serializing_if = "Values::is_empty")]
    observed_values: Values,
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub(crate) missing_values: Values,
    #[serde(skip_serializing_if = "crate::wire::is_default")]
    required_combinations: usize,
    #[serde(skip_serializing_if = "crate::wire::is_default")]
    observed_combinations: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing_combinations: Vec<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "String::is_empty")]
    skipped_reason: String,
    pub(crate) passed: bool,
}

/// `submitted` has the slots of each turn, by state and intent.
pub(crate) fn checks(
    story: &Story,
    submitted: &BTreeMap<(&str, &str), Vec<&Map>>,
    max_combinations: usize,
) -> Vec<ParameterCheck> {
    let mut checks = Vec::new();
    for (path, state) in &story.states {
        for name in state.on.keys().filter(|name| quirks::counts_arc(path, name)) {
            let slots = story.intent(state, name).into_iter().flat_map(|intent| &intent.slots);
            let mut enum_slots: Values = slots
                .filter(|(_, slot)| !slot.values.is_empty())
                .map(|(name, slot)| (name.clone(), slot.values.clone()))
                .collect();
            if enum_slots.is_empty() {
                continue;
            }
            enum_slots.values_mut().for_each(|values| values.sort());
            let (state, intent) = (path.clone(), name.clone());
            let mut check = ParameterCheck { state, intent, enum_slots, ..Default::default() };
            let turns = submitted.get(&(path, name)).map_or(&[][..], Vec::as_slice);
            check.compare_values(turns);
            check.compare_combinations(turns, max_combinations.min(MOST_COMBINATIONS));
            check.passed = check.missing_values.is_empty() && check.missing_combinations.is_empty();
            checks.push(check);
        }
    }
    checks
}

impl ParameterCheck {
    fn compare_values(&mut self, turns: &[&Map]) {
        for (slot, values) in &self.enum_slots {
            let given = turns.iter().filter_map(|turn| turn.get(slot));
            let observed: BTreeSet<_> = given.map(ToString::to_string).collect();
            let missing: Vec<_> =
                values.iter().filter(|value| !observed.contains(*value)).cloned().collect();
            if !missing.is_empty() {
                self.missing_values.insert(slot.clone(), missing);
            }
            if !observed.is_empty() {
                self.observed_values.insert(slot.clone(), observed.into_iter().collect());
            }
        }
    }

    fn compare_combinations(&mut self, turns: &[&Map], most: usize) {
        let product = self.enum_slots.values().map(Vec::len).fold(1, usize::saturating_mul);
        if product > most {
            self.skipped_reason = format!("combination product {product} exceeds max {most}");
            return;
        }
        let combination = |turn: &&Map| -> Option<Vec<_>> {
            self.enum_slots.keys().map(|slot| Some(turn.get(slot)?.to_string())).collect()
        };
        let observed: BTreeSet<_> = turns.iter().filter_map(combination).collect();
        (self.required_combinations, self.observed_combinations) = (product, observed.len());
        for number in 0..product {
            // `number` in a mixed radix, whose last digit is the last slot.
            let mut stride = product;
            let digit = |values: &Vec<String>| {
                stride /= values.len();
                values[number / stride % values.len()].clone()
            };
            let values: Vec<_> = self.enum_slots.values().map(digit).collect();
            if !observed.contains(&values) {
                self.missing_combinations
                    .push(self.enum_slots.keys().cloned().zip(values).collect());
            }
        }
    }
}
