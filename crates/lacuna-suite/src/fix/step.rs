//! Which step closes a gap, and what the suite already says about it.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::skeleton::Skeleton;
use crate::{Role, StepType, Suite, catalogue, folded_id};
use lacuna_db::Db;
use lacuna_yaml::Node;

use super::{Gap, Refusal};

/// What the planner suggests for a service.
const SERVICE_TYPE: &str = "http.rest";

pub(super) struct NewStep {
    pub(super) id: String,
    pub(super) title: String,
    pub(super) skeleton: Skeleton,
}

pub(super) fn for_gap(
    db: &dyn Db,
    suite: &Suite,
    root: &Node,
    gap: Gap<'_>,
) -> Result<NewStep, Refusal> {
    let is_service = |name| suite.services.iter().any(|service| service == name);
    let (name, candidates): (_, Vec<&str>) = match gap {
        Gap::Service(name) if is_service(name) => (name, vec![SERVICE_TYPE]),
        Gap::Service(_) => return Err(Refusal::NoSuchTarget),
        Gap::Dependency(name) if is_service(name) => return Err(Refusal::Unreachable),
        Gap::Dependency(name) => {
            let dependency = suite.dependencies.iter().find(|it| it.name == name);
            let candidates = &dependency.ok_or(Refusal::NoSuchTarget)?.candidates;
            (name, candidates.iter().flat_map(|types| types.iter()).map(String::as_str).collect())
        }
    };
    if name.is_empty() || name.contains('{') {
        return Err(Refusal::Unreachable);
    }
    // Of two types, the one that the suite says more about: a stream that it publishes to, say.
    let (step_type, given) = (candidates.into_iter().filter_map(|name| catalogue(db).get(name)))
        .map(|step_type| (step_type, inferred(suite, root, name, step_type)))
        .min_by_key(|(_, given)| Reverse(given.len()))
        .ok_or(Refusal::NoStepType)?;
    let id = free_id(suite, name);
    Ok(NewStep {
        title: format!("Add a {} step for '{name}'", step_type.name),
        skeleton: Skeleton::new(&id, step_type, Some(name), &given),
        id,
    })
}

/// Where to look, going by the last step that acts on the same target through the same provider.
fn inferred<'a>(
    suite: &Suite,
    root: &'a Node,
    target: &str,
    step_type: &'a StepType,
) -> Vec<(&'a str, &'a str)> {
    let acting = suite.steps.iter().zip(root.list("steps")).rfind(|(step, _)| {
        step.target.is_some_and(|it| suite.target_name(it) == target)
            && !step.step_type.family.asserts
            && step.step_type.provider() == step_type.provider()
    });
    let Some((_, acting)) = acting else { return Vec::new() };
    let fields = step_type.definition.fields.iter();
    let locators = fields.filter(|(_, field)| field.role == Some(Role::Locator));
    let text =
        |key| acting.get(key).filter(|it| !it.is_null())?.as_str().filter(|it| !it.is_empty());
    locators
        .filter_map(|(name, field)| {
            let value = match &field.copies {
                Some(copies) => text(&copies.from).filter(|_| text(&copies.unless).is_none()),
                None => text(name),
            };
            Some((name.as_str(), value?))
        })
        .collect()
}

/// The id that the planner suggests, with a number if that is taken.
fn free_id(suite: &Suite, target: &str) -> String {
    let safe = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || byte == b'-' => char::from(byte),
        _ => '_',
    };
    let base: String = "assert-".chars().chain(target.encode_utf16().map(safe)).collect();
    let taken: HashSet<_> = suite.steps.iter().map(|step| folded_id(&step.id)).collect();
    let (mut id, mut number) = (base.clone(), 1);
    while taken.contains(&folded_id(&id)) {
        number += 1;
        id = format!("{base}-{number}");
    }
    id
}
