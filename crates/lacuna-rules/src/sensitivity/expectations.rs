//! The expectations of a step, each with a value that no system gives. The catalogue leads.

use lacuna_suite::{Field, Fields, Role, Shape, StepType};
use lacuna_yaml::Node;

const SENTINEL: &str = "lacuna-falsified";
/// More than any test counts, and within a 32-bit integer.
const COUNT: &str = "1999999999";

pub(super) struct Expectation {
    /// From the step.
    pub(super) path: Vec<String>,
    pub(super) falsified: Node,
}

/// Those on content come before a status, which many a wrong answer shares.
pub(super) fn of(step: &Node, step_type: &StepType) -> Vec<Expectation> {
    let mut found = Vec::new();
    members(step, &step_type.definition.fields, Role::Action, &[], &mut found);
    found.sort_by_key(|expectation| expectation.path == ["expect", "status"]);
    found
}

fn members(node: &Node, fields: &Fields, role: Role, path: &[&str], found: &mut Vec<Expectation>) {
    for (name, _, value) in node.entries() {
        if let Some(field) = fields.get(name) {
            visit(value, field, role, &[path, &[name]].concat(), found);
        }
    }
}

fn visit(node: &Node, field: &Field, role: Role, path: &[&str], found: &mut Vec<Expectation>) {
    let role = field.role.unwrap_or(role);
    if role != Role::Expectation || field.presence || node.is_null() {
        return;
    }
    let text = Field::default();
    match (field.shape, node.as_str()) {
        (_, Some(old)) => found.push(Expectation {
            path: path.iter().map(|&step| step.to_owned()).collect(),
            falsified: falsified(field, old),
        }),
        (Shape::Map, _) => {
            for (name, _, value) in node.entries() {
                let each = field.each.as_deref().unwrap_or(&text);
                visit(value, each, role, &[path, &[name]].concat(), found);
            }
        }
        (Shape::List, _) => {
            for (index, item) in node.items().iter().enumerate() {
                members(item, &field.fields, role, &[path, &[&index.to_string()]].concat(), found);
            }
        }
        _ => members(node, &field.fields, role, path, found),
    }
}

fn falsified(field: &Field, old: &str) -> Node {
    let (new, is_text) = match (field.shape, field.impossible.as_deref()) {
        (Shape::Bool, _) => return Node::plain(!old.eq_ignore_ascii_case("true")),
        (shape, Some(value)) => (value, shape == Shape::String),
        (Shape::Digits | Shape::Size, None) => (COUNT, false),
        _ => (SENTINEL, true),
    };
    // A suite may expect the impossible already.
    let new = if new == old { format!("{}0", &new[..new.len() - 1]) } else { new.to_owned() };
    if is_text { Node::text(new) } else { Node::plain(new) }
}
