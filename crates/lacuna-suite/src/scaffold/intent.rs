//! The JSON that says what to scaffold.

use jsonc_parser::{CollectOptions, ParseOptions};
use serde::Deserialize;
use serde_json::Value;

use super::ScaffoldError;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Intent {
    pub(super) steps: Vec<Step>,
    pub(super) services: Vec<Service>,
    pub(super) dependencies: Vec<Dependency>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a step")]
pub(super) struct Step {
    pub(super) id: String,
    pub(super) r#type: String,
    pub(super) label: String,
    pub(super) target: String,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a service")]
pub(super) struct Service {
    pub(super) name: String,
    pub(super) image: String,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a dependency")]
pub(super) struct Dependency {
    pub(super) name: String,
    pub(super) r#type: String,
}

impl Intent {
    /// Comments, trailing commas, unknown keys and keys in any case all pass.
    pub(super) fn parse(json: &str) -> Result<Self, ScaffoldError> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let malformed = |cause: &dyn ToString| ScaffoldError::Malformed(cause.to_string());
        let parsed = jsonc_parser::parse_to_ast(json, &CollectOptions::default(), &options);
        match parsed.map_err(|error| malformed(&error))?.value.map(Value::from) {
            None => Err(malformed(&"it is empty")),
            Some(value @ Value::Object(_)) => {
                serde_json::from_value(normalised(value)).map_err(|error| malformed(&error))
            }
            Some(_) => Err(malformed(&"it must be an object with `steps`")),
        }
    }
}

/// With keys in lower case, and without the members that are null.
fn normalised(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(normalised).collect(),
        Value::Object(members) => (members.into_iter())
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.to_lowercase(), normalised(value)))
            .collect(),
        other => other,
    }
}
