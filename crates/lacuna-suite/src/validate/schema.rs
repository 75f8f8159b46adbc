//! Holding a value to the field that describes it.

use super::place::{Place, shown};
use super::{Checker, Code, Stage};
use crate::refusals::{is_merged, merged_key_cause};
use crate::template::is_placeholder_name;
use crate::{Field, Role, Shape};
use lacuna_yaml::{Node, Type, Value, is_digits};

/// The runner gives up at about this depth.
const MAX_DEPTH: usize = 50;

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, place: &Place<'_, 'a>, field: &'a Field) {
        let outer_role = self.steps.role;
        self.steps.role = outer_role.map(|outer| field.role.unwrap_or(outer));
        match (field.shape, &place.node.value) {
            _ if field.nullable && place.node.is_null() => {}
            (Shape::Any, _) => self.any(place, field),
            (Shape::Step, Value::Mapping(_)) => self.step(place),
            (Shape::Object, Value::Mapping(_)) => self.object(place, field),
            (Shape::Map, Value::Mapping(entries)) => {
                self.require_content(place, field, entries.is_empty());
                self.map(place, field);
            }
            (Shape::List, Value::Sequence(items)) => {
                self.require_content(place, field, items.is_empty());
                place.items().for_each(|item| self.item(&item, field));
            }
            (shape, _) => {
                let shape = if field.shorthand { Shape::Text } else { shape };
                if let Some(text) = self.scalar(place, shape) {
                    self.text(place, field, text);
                }
            }
        }
        self.steps.role = outer_role;
    }

    fn item(&mut self, item: &Place<'_, 'a>, list: &'a Field) {
        match &list.each {
            Some(each) => self.value(item, each),
            None if item.node.as_mapping().is_some() => self.object(item, list),
            None => _ = self.scalar(item, Shape::Object),
        }
    }

    fn object(&mut self, place: &Place<'_, 'a>, field: &'a Field) {
        self.refuse_complex_keys(place);
        let names = field.fields.keys().map(String::as_str);
        for (name, member) in place.members() {
            match field.fields.get(name) {
                Some(field) => self.value(&member, field),
                None if field.shorthand && is_unquoted_placeholder(place.node) => {
                    self.scalar(place, Shape::Text);
                    return;
                }
                None => self.unknown_key(&member, name, names.clone()),
            }
        }
        self.required(place, field.fields.iter().map(|(name, field)| (name.as_str(), field)));
        self.groups(place, &field.at_least_one, &[]);
        self.rules(place, &field.rules);
    }

    fn map(&mut self, place: &Place<'_, 'a>, field: &'a Field) {
        self.refuse_complex_keys(place);
        for (name, member) in place.members() {
            if let Some(format) = field.format {
                self.key_format(&member, format, name);
            }
            if self.steps.role.is_some() {
                self.unsubstituted_key(&member, name);
            }
            match &field.each {
                Some(each) => self.value(&member, each),
                None => {
                    if let Some(text) = self.scalar(&member, Shape::Text) {
                        self.step_text(&member, text);
                    }
                }
            }
        }
    }

    fn any(&mut self, place: &Place<'_, 'a>, field: &'a Field) {
        if let Some(text) = place.node.as_str() {
            self.note_dummy(place, field, text);
        }
        self.free_value(place, place.depth());
    }

    fn free_value(&mut self, place: &Place<'_, 'a>, depth: usize) {
        if let Some(scalar) = place.node.as_scalar() {
            if self.scalar(place, Shape::Any).is_some() {
                self.step_text(place, &scalar.text);
            }
        } else if depth >= MAX_DEPTH {
            let message = || format!("nesting is deeper than the runner's {MAX_DEPTH} levels");
            self.out.report(Code::InvalidValue, place, message);
        } else if self.steps.role == Some(Role::Action) && is_unquoted_placeholder(place.node) {
            self.unquoted_placeholder(place);
        } else {
            self.refuse_complex_keys(place);
            for (name, member) in place.members() {
                if self.steps.role.is_some() {
                    self.placeholders(&member, name);
                }
                self.free_value(&member, depth + 1);
            }
            place.items().for_each(|item| self.free_value(&item, depth + 1));
        }
    }

    /// The text of a scalar of this shape. Anything else is reported.
    fn scalar(&mut self, place: &Place<'_, 'a>, shape: Shape) -> Option<&'a str> {
        use Type::*;
        let (found, text) = (Type::of(place.node), place.node.as_str());
        let fits = match (shape, found) {
            (_, None | Some(Refused)) => false,
            (Shape::Digits, Some(String)) => text.is_some_and(is_digits),
            (Shape::Any, _)
            | (Shape::Text, Some(String | Integer | Float | Bool))
            | (Shape::Name, Some(String | Integer | Float))
            | (Shape::Size | Shape::Digits, Some(Integer))
            | (Shape::String | Shape::Size | Shape::BoolOrString, Some(String))
            | (Shape::Bool | Shape::BoolOrString, Some(Bool)) => true,
            _ => false,
        };
        if fits {
            return text;
        }
        let what = match found {
            Some(Null) => "null",
            Some(Bool) => "a boolean",
            Some(Integer) => "a number",
            Some(Float) => "a fractional number",
            Some(String) => "a string",
            Some(Refused) => "NaN, Infinity or !!null",
            None if place.node.as_mapping().is_some() => "a mapping",
            None => "a list",
        };
        let message = || match shape {
            Shape::Any => format!("{} may not be {what}", place.label()),
            _ => format!("{} must be {}, not {what}", place.label(), shape.description()),
        };
        let takes_text = matches!(shape, Shape::String | Shape::Text | Shape::Name | Shape::Any);
        let quotes_help = matches!(found, Some(Bool | Integer | Float | Refused))
            || is_unquoted_placeholder(place.node);
        let hint = || (takes_text && quotes_help).then(|| "put it in quotes".to_owned());
        self.out.report(Code::WrongType, place, message).hint(hint);
        None
    }

    fn text(&mut self, place: &Place<'_, 'a>, field: &'a Field, text: &'a str) {
        let needs_text = field.non_empty || (field.required && field.shape != Shape::Text);
        if needs_text && text.is_empty() {
            return self.empty(place);
        }
        if !field.choices.is_empty() && !field.choices.iter().any(|choice| choice == text) {
            let message =
                || format!("{} must be one of {}", place.label(), field.choices.join(", "));
            let choices = field.choices.iter().map(String::as_str);
            self.out.report(Code::InvalidValue, place, message).did_you_mean(text, choices);
            return;
        }
        if field.shape == Shape::Digits {
            self.range(place, field.range.unwrap_or((0, i64::MAX as u64)), text);
        }
        if let Some(format) = field.format {
            self.format(place, format, text);
        }
        self.note_dummy(place, field, text);
        if let Some(script) = field.script {
            self.script(place, script, text);
        } else if let Some(kind) = &field.dependency {
            self.dependency_reference(place, text, std::slice::from_ref(kind));
        } else if field.is_substituted() {
            self.step_text(place, text);
        }
    }

    fn range(&mut self, place: &Place<'_, 'a>, (least, most): (u64, u64), text: &str) {
        if !text.parse().is_ok_and(|number| (least..=most).contains(&number)) {
            self.out.report(Code::InvalidValue, place, || match place.label() {
                label if least == most => format!("{label} must be {least}"),
                label => format!("{label} must be from {least} to {most}"),
            });
        }
    }

    fn require_content(&mut self, place: &Place<'_, 'a>, field: &Field, is_empty: bool) {
        if is_empty && field.non_empty {
            self.empty(place);
        }
    }

    fn empty(&mut self, place: &Place<'_, 'a>) {
        self.out
            .report(Code::InvalidValue, place, || format!("{} may not be empty", place.label()));
    }

    pub(super) fn refuse_complex_keys(&mut self, place: &Place<'_, 'a>) {
        let entries = place.node.as_mapping().unwrap_or_default();
        for (key, _) in entries.iter().filter(|(key, _)| key.as_scalar().is_none()) {
            let message = || format!("the keys of {} must be text", place.label());
            let hint = || "text that starts with '{' or '[' needs quotes".to_owned();
            self.out.report(Code::WrongType, place, message).at(key.start).hint(hint);
        }
    }

    pub(super) fn unknown_key<'n>(
        &mut self,
        member: &Place<'_, 'a>,
        name: &str,
        known: impl Iterator<Item = &'n str> + Clone,
    ) {
        self.out
            .report(Code::UnknownKey, member, || format!("unknown key '{}'", shown(name)))
            .at_key(member)
            .hint(|| (name == "<<").then(|| "merge keys work only inside a 'body'".to_owned()))
            .did_you_mean(name, known.clone())
            .hint(|| format!("the keys here are {}", known.collect::<Vec<_>>().join(", ")));
    }

    pub(super) fn required<'f>(
        &mut self,
        place: &Place<'_, 'a>,
        fields: impl Iterator<Item = (&'f str, &'f Field)>,
    ) {
        for (name, field) in fields {
            if field.required && place.node.get(name).is_none() {
                self.missing_key(place, name, "", Stage::Schema);
            }
        }
    }

    pub(super) fn missing_key(
        &mut self,
        place: &Place<'_, 'a>,
        name: &str,
        why: &str,
        stage: Stage,
    ) {
        let colon = if why.is_empty() { "" } else { ": " };
        let message = || match is_merged(place.node, name) {
            true => merged_key_cause(name),
            false => format!("missing required key '{name}'{colon}{why}"),
        };
        self.out.report(Code::MissingKey, place, message).about(name).stage(stage);
    }
}

/// `{name}` without quotes, which YAML reads as a mapping.
fn is_unquoted_placeholder(node: &Node) -> bool {
    matches!(node.as_mapping(), Some([(key, value)])
        if value.is_null()
            && value.as_str() == Some("")
            && node.start < key.start
            && key.as_str().is_some_and(is_placeholder_name))
}
