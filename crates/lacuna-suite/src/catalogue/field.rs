//! The fields of a step type, as `builtin.yaml` describes them.

use indexmap::IndexMap;
use serde::Deserialize;

/// Fields by name, in the order a person would write them.
pub type Fields = IndexMap<String, Field>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Field {
    pub shape: Shape,
    pub required: bool,
    /// Absent means the enclosing field's role, and at the top level [`Role::Action`].
    pub role: Option<Role>,
    /// The only values allowed, if not empty.
    pub choices: Vec<String>,
    /// A skeleton step has every required field, and every optional one with a sample.
    pub sample: Option<serde_json::Value>,
    /// The members of an object, or of each item of a list.
    pub fields: Fields,
    /// Groups of members, of each of which one or more must be present.
    pub at_least_one: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    #[default]
    String,
    /// A string, number or boolean, used as the text written.
    Text,
    /// A string or a number.
    Name,
    /// An integer, or a string of digits.
    Digits,
    /// An integer or a string.
    Size,
    Bool,
    /// Free keys, each with a [`Shape::Text`].
    Map,
    /// JSONPath keys, each with a [`Shape::Text`] or `{exists: bool}`.
    JsonChecks,
    Object,
    /// A list of objects.
    List,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Says what to do.
    Action,
    /// Says where to do it, or what to look at.
    Locator,
    /// Is compared with the system.
    Expectation,
}
