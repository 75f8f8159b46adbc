//! The ties between the members of an object, which the catalogue gives as data.

use lacuna_yaml::{Node, Type};

use super::place::Place;
use super::{Checker, Code};
use crate::catalogue::{Conditions, Rule};
use crate::refusals::{is_merged, merged_key_cause};

impl<'a> Checker<'a> {
    pub(super) fn groups(
        &mut self,
        place: &Place<'_, 'a>,
        at_least_one: &[Vec<String>],
        exactly_one: &[Vec<String>],
    ) {
        let is_present = |name: &&String| place.node.get(name).is_some();
        for group in at_least_one.iter().chain(exactly_one).filter(|group| !group.is_empty()) {
            if !group.iter().any(|name| is_present(&name)) {
                let message = || match group.iter().find(|name| is_merged(place.node, name)) {
                    Some(name) => merged_key_cause(name),
                    None => format!("one of these keys is required: {}", group.join(", ")),
                };
                self.out.report(Code::MissingKey, place, message).about(&group[0]);
            }
        }
        for group in exactly_one {
            if let Some(second) = group.iter().filter_map(|name| place.get(name)).nth(1) {
                let message = || format!("only one of these keys is allowed: {}", group.join(", "));
                self.out
                    .report(Code::ForbiddenKey, place, message)
                    .at_key(&second)
                    .about(&group[0]);
            }
        }
    }

    pub(super) fn rules(&mut self, place: &Place<'_, 'a>, rules: &[Rule]) {
        for rule in rules {
            if holding(place.node, &rule.when).all(|holds| holds)
                && !holding(place.node, &rule.unless).any(|holds| holds)
            {
                self.enforce(place, rule);
            }
        }
    }

    fn enforce(&mut self, place: &Place<'_, 'a>, rule: &Rule) {
        let Rule { because, stage, .. } = rule;
        for path in &rule.requires {
            with_parent(place, path, &mut |parent, name| {
                if parent.node.get(name).is_none() {
                    self.missing_key(parent, name, because, *stage);
                }
            });
        }
        for path in &rule.forbids {
            with_parent(place, path, &mut |parent, name| {
                if let Some(member) = parent.get(name).filter(|member| !member.node.is_null()) {
                    let message = || format!("'{name}' is not allowed here: {because}");
                    let reported = self.out.report(Code::ForbiddenKey, &member, message);
                    reported.at_key(&member).stage(*stage);
                }
            });
        }
        for (path, values) in &rule.limits {
            with_parent(place, path, &mut |parent, name| {
                if let Some(member) = parent.get(name).filter(|at| !is_among(at.node, values)) {
                    let message = || format!("'{name}' must be {}: {because}", values.join(" or "));
                    self.out.report(Code::InvalidValue, &member, message).stage(*stage);
                }
            });
        }
    }
}

fn holding(object: &Node, conditions: &Conditions) -> impl Iterator<Item = bool> {
    conditions.iter().map(move |(path, values)| {
        let member = path.split('.').try_fold(object, |node, name| node.get(name));
        member.is_some_and(|member| values.is_empty() || is_among(member, values))
    })
}

fn is_among(node: &Node, values: &[String]) -> bool {
    let text = node.as_str().unwrap_or_default();
    values.iter().any(|value| {
        value == text || (value.eq_ignore_ascii_case(text) && Type::of(node) == Some(Type::Bool))
    })
}

/// Visits the mapping that would hold the end of a dotted path, if there is one.
fn with_parent<'a>(place: &Place<'_, 'a>, path: &str, visit: &mut dyn FnMut(&Place<'_, 'a>, &str)) {
    match path.split_once('.') {
        Some((name, rest)) => place.get(name).iter().for_each(|at| with_parent(at, rest, visit)),
        None if place.node.as_mapping().is_some() => visit(place, path),
        None => {}
    }
}
