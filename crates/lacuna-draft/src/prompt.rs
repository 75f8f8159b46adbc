//! What a model is asked.

use lacuna_yaml::Node;
use serde::Serialize;

pub struct Prompt {
    pub instructions: &'static str,
    /// JSON.
    pub data: String,
    /// The JSON Schema of the reply. A tree keeps its keys in order, and a model that is held to a
    /// schema writes them in that order.
    pub schema: Node,
}

impl Prompt {
    pub(crate) fn new(instructions: &'static str, data: &impl Serialize, schema: Node) -> Self {
        let data = serde_json::to_string(data).expect("a prompt's data has string keys");
        Self { instructions, data, schema }
    }
}

/// The pieces of a JSON Schema.
pub(crate) mod schema {
    use super::Node;

    pub(crate) fn of_type(name: &str) -> Node {
        Node::mapping([("type", Node::text(name))])
    }

    pub(crate) fn any_of(choices: impl IntoIterator<Item = Node>) -> Node {
        Node::mapping([("anyOf", Node::sequence(choices))])
    }

    pub(crate) fn scalar() -> Node {
        any_of(["string", "number", "boolean"].map(of_type))
    }

    pub(crate) fn text(longest: usize) -> Node {
        of_type("string").with(&["maxLength"], Node::plain(longest))
    }

    pub(crate) fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> Node {
        of_type("string").with(&["enum"], Node::sequence(names.into_iter().map(Node::text)))
    }

    pub(crate) fn list(item: Node, fewest: usize, most: usize) -> Node {
        Node::mapping([
            ("type", Node::text("array")),
            ("items", item),
            ("minItems", Node::plain(fewest)),
            ("maxItems", Node::plain(most)),
        ])
    }

    pub(crate) fn map(value: Node) -> Node {
        of_type("object").with(&["additionalProperties"], value)
    }

    /// Each member is its name, its schema, and whether it is required.
    pub(crate) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Node, bool)>) -> Node {
        let members: Vec<_> = members.into_iter().collect();
        let required = members.iter().filter(|member| member.2).map(|member| Node::text(member.0));
        Node::mapping([
            ("type", Node::text("object")),
            ("properties", Node::mapping(members.iter().map(|(name, it, _)| (*name, it.clone())))),
            ("required", Node::sequence(required)),
            ("additionalProperties", Node::plain(false)),
        ])
    }
}
