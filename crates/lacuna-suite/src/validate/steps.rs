//! A step: its type, its id, its target, and the listeners that it makes the runner host.

use std::borrow::Cow;

use lacuna_yaml::Node;
use rustc_hash::FxHashMap;

use super::place::{Place, shown};
use super::{Checker, Code, Stage};
use crate::read::{duplicate_id_hint, required_text};
use crate::{Language, Role, StepType, folded_id};

#[derive(Default)]
pub(super) struct Steps<'a> {
    /// The index and the type of the step being walked.
    pub(super) index: usize,
    pub(super) step_type: Option<&'a StepType>,
    /// Of the field being walked. `None` outside the fields of a step's own type.
    pub(super) role: Option<Role>,
    /// The fields that still hold a skeleton's value, by the index of their step.
    pub(super) dummies: Vec<(usize, &'a str)>,
    /// Every name that a step listens under, and whether that listener has mtls.
    pub(super) listeners: FxHashMap<&'a str, bool>,
    /// Whether the listener of the step being walked has mtls.
    has_mtls: bool,
    id_lines: FxHashMap<Cow<'a, str>, u32>,
    protocols: FxHashMap<&'a str, &'a str>,
}

impl<'a> Checker<'a> {
    pub(super) fn declare_listeners(&mut self, root: &'a Node) {
        let steps = root.get("steps").and_then(Node::as_sequence).unwrap_or_default();
        self.steps.id_lines.reserve(steps.len());
        let mut secured = None;
        for step in steps.iter().filter(|step| step.get("target").is_none()) {
            let Some((_, name, kind)) = self.type_of(step).and_then(|it| listener(it, step)) else {
                continue;
            };
            let secured: &FxHashMap<_, _> = secured.get_or_insert_with(|| {
                crate::refusals::section(root, "listeners")
                    .map(|(name, _, it)| (name, it))
                    .collect()
            });
            let has_mtls = secured.get(name).is_some_and(|declared| {
                let profile = declared.get("security").and_then(|it| required_text(it, "profile"));
                required_text(declared, "kind") == Some(kind) && profile == Some("mtls")
            });
            self.steps.listeners.insert(name, has_mtls);
        }
    }

    pub(super) fn step(&mut self, place: &Place<'_, 'a>) {
        let common = &Language::get().step;
        let step_type = self.type_of(place.node);
        (self.steps.index, self.steps.step_type) = (place.index(), step_type);
        self.refuse_complex_keys(place);
        self.unique_id(place);
        for (name, _) in common.iter().filter(|(_, field)| field.required) {
            if place.node.get(name).is_none() {
                self.missing_key(place, name, "", Stage::Parse);
            }
        }
        for (name, member) in place.members() {
            if let Some(field) = common.get(name) {
                self.value(&member, field);
            }
        }
        match step_type {
            Some(step_type) => self.typed_step(place, step_type),
            None => self.untyped_step(place),
        }
        self.declare_captures(place);
    }

    fn typed_step(&mut self, place: &Place<'_, 'a>, step_type: &'a StepType) {
        let (language, definition) = (Language::get(), &step_type.definition);
        let target = definition.targets.any().then_some(("target", &language.target));
        let own = definition.fields.iter().map(|(name, field)| (name.as_str(), field));
        let own = target.into_iter().chain(own);
        self.own_listener(place, step_type);
        for (name, member) in place.members() {
            match (definition.fields.get(name), target) {
                _ if language.step.contains_key(name) => {}
                (Some(field), _) => {
                    self.steps.role = Some(Role::Action);
                    self.value(&member, field);
                    self.steps.role = None;
                }
                (None, Some((key, field))) if name == key => {
                    self.value(&member, field);
                    self.target(&member, step_type);
                }
                (None, _) => {
                    let common = language.step.keys().map(String::as_str);
                    self.unknown_key(&member, name, own.clone().map(|it| it.0).chain(common));
                }
            }
        }
        self.required(place, own);
        self.groups(place, &definition.at_least_one, &definition.exactly_one);
        self.rules(place, &definition.rules);

        let mode = place.node.get("verifyMode").and_then(Node::as_str);
        if step_type.family.asynchronous && matches!(mode, None | Some("IMMEDIATE")) {
            let at = place.get("verifyMode").or(place.get("type")).unwrap_or(*place);
            let message =
                || format!("{} looks only once for what may arrive later", step_type.name);
            let hint = || "set 'verifyMode: RETRY' and a 'timeout'".to_owned();
            self.out.report(Code::RetryMissing, place, message).marking(at.node).hint(hint);
        }
    }

    fn untyped_step(&mut self, place: &Place<'_, 'a>) {
        if let (Some(at), Some(name)) = (place.get("type"), required_text(place.node, "type")) {
            let message = || format!("unknown step type '{}'", shown(name));
            let reported = self.out.report(Code::UnknownStepType, &at, message);
            reported.hint(|| self.catalogue.hint_for_unknown(name));
        }
        self.variables.use_all_in(place.node);
    }

    fn type_of(&self, step: &Node) -> Option<&'a StepType> {
        self.catalogue.get(step.get("type")?.as_str()?).map(|step_type| &**step_type)
    }

    fn unique_id(&mut self, step: &Place<'_, 'a>) {
        let (Some(at), Some(id)) = (step.get("id"), required_text(step.node, "id")) else { return };
        if let Some(line) = self.steps.id_lines.insert(folded_id(id), step.node.start.line) {
            let message = || format!("duplicate step id '{}'", shown(id));
            self.out.report(Code::DuplicateStepId, &at, message).hint(|| duplicate_id_hint(line));
        }
    }

    fn target(&mut self, place: &Place<'_, 'a>, step_type: &'a StepType) {
        let Some(name) = place.node.as_str().filter(|name| !name.is_empty()) else { return };
        let targets = &step_type.definition.targets;
        let faults = self.out.faults.len();
        self.reference(place, name, &targets.dependencies, targets.service);
        if let Some(protocol) = step_type.definition.protocol.as_deref()
            && self.out.faults.len() == faults
            && let first = *self.steps.protocols.entry(name).or_insert(protocol)
            && first != protocol
        {
            self.out.report(Code::WrongTarget, place, || {
                format!("'{}' may not serve both {first} and {protocol} steps", shown(name))
            });
        }
    }

    fn own_listener(&mut self, step: &Place<'_, 'a>, step_type: &'a StepType) {
        let Some((key, name, _)) = listener(step_type, step.node) else {
            self.steps.has_mtls = false;
            return;
        };
        self.steps.has_mtls = self.steps.listeners.get(name) == Some(&true);
        if let Some(at) = step.get(key).filter(|_| self.targets.services.contains(name)) {
            let message = || format!("a {key} may not share the name of service '{}'", shown(name));
            self.out.report(Code::InvalidValue, &at, message).stage(Stage::Pipeline);
        }
    }

    pub(super) fn require_mtls_listener(&mut self, place: &Place<'_, 'a>) {
        if !self.steps.has_mtls {
            let message = || format!("{} needs a listener with the mtls profile", place.label());
            let hint = || "declare one of the same name and kind under 'listeners'".to_owned();
            self.out.report(Code::ForbiddenKey, place, message).stage(Stage::Pipeline).hint(hint);
        }
    }

    /// A value that the runner fills in before it uses it.
    pub(super) fn step_text(&mut self, place: &Place<'_, 'a>, text: &'a str) {
        if self.steps.role.is_some() {
            self.placeholders(place, text);
            self.step_secrets(place, text);
        }
    }
}

/// The field that names the step's listener, that name, and the listener's kind.
fn listener<'a>(step_type: &'a StepType, step: &'a Node) -> Option<(&'a str, &'a str, &'a str)> {
    step_type.definition.fields.iter().find_map(|(key, field)| {
        let kind = field.hosts.as_deref()?;
        Some((key.as_str(), required_text(step, key)?, kind))
    })
}
