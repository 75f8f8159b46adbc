//! The data in stories and fixtures: world values, arguments and recorded answers.

use std::fmt;
use std::sync::Arc;

use lacuna_yaml::{self as yaml, Node, Scalar};
use serde::{Serialize, Serializer};
use sorted_vector_map::SortedVectorMap;

use crate::syntax::{self, Weight};

/// Sorted bytewise, which is the order of every map that kitsoki shows. Most maps have an entry or
/// two, for which a tree would take ten times the memory.
pub type Map = SortedVectorMap<String, Value>;

pub fn map<const N: usize>(entries: [(&str, Value); N]) -> Map {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Cheap to clone. `Display` gives the form that Go prints: `true`, `3`, `<nil>`, `[a b]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Arc<str>),
    List(Arc<Vec<Value>>),
    Map(Arc<Map>),
}

impl Value {
    /// The first document of a YAML text.
    pub fn parse(text: &str) -> Result<Self, yaml::Error> {
        let root = syntax::parse(text, &mut Weight::default())?;
        Ok(root.as_ref().map(Self::from_yaml).unwrap_or_default())
    }

    /// Types scalars by the YAML 1.2 core schema, and follows `<<` merge keys.
    pub(crate) fn from_yaml(node: &Node) -> Self {
        match &node.value {
            yaml::Value::Scalar(scalar) => Self::from_scalar(scalar),
            yaml::Value::Sequence(items) => items.iter().map(Self::from_yaml).collect(),
            yaml::Value::Mapping(_) => map_of(node, |_| true).into(),
        }
    }

    /// Every number becomes a float, as it does when Go reads JSON.
    pub fn from_json(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::Null => Self::Null,
            serde_json::Value::Bool(value) => Self::Bool(*value),
            serde_json::Value::Number(number) => number.as_f64().map_or(Self::Null, Self::Float),
            serde_json::Value::String(text) => text.as_str().into(),
            serde_json::Value::Array(items) => items.iter().map(Self::from_json).collect(),
            serde_json::Value::Object(entries) => {
                let entries =
                    entries.iter().map(|(key, item)| (key.clone(), Self::from_json(item)));
                entries.collect::<Map>().into()
            }
        }
    }

    fn from_scalar(scalar: &Scalar) -> Self {
        let text = scalar.text.as_str();
        let is_typed = match scalar.tag.as_deref() {
            Some(tag) => matches!(tag, "!!null" | "!!bool" | "!!int" | "!!float"),
            None => scalar.plain,
        };
        match text {
            _ if !is_typed => text.into(),
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "true" | "True" | "TRUE" => Self::Bool(true),
            "false" | "False" | "FALSE" => Self::Bool(false),
            _ => number(text).unwrap_or_else(|| text.into()),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Null, or text, a list or a map with nothing in it.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.is_empty(),
            Self::Bool(_) | Self::Int(_) | Self::Float(_) => false,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(entries) = self { Some(entries) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_map()?.get(key)
    }

    /// A field as it is printed, and empty if it is absent or null.
    pub fn text_at(&self, key: &str) -> String {
        self.get(key).filter(|value| !value.is_null()).map(Self::to_string).unwrap_or_default()
    }

    /// The items of a field, and none unless it is a list.
    pub fn list_at(&self, key: &str) -> &[Self] {
        self.get(key).and_then(Self::as_list).unwrap_or_default()
    }

    /// The entries of a field, and none unless it is a map.
    pub fn map_at(&self, key: &str) -> &Map {
        self.get(key).and_then(Self::as_map).unwrap_or(const { &Map::new() })
    }

    pub fn is_true_at(&self, key: &str) -> bool {
        self.get(key) == Some(&Self::Bool(true))
    }

    /// As it comes back from JSON in Go: with every integer a float.
    pub fn with_floats(&self) -> Self {
        match self {
            Self::Int(int) => Self::Float(*int as f64),
            Self::List(items) => items.iter().map(Self::with_floats).collect(),
            Self::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| (key.clone(), item.with_floats()));
                entries.collect::<Map>().into()
            }
            _ => self.clone(),
        }
    }
}

/// The entries of a mapping whose keys are `wanted`. Empty for anything else.
pub(crate) fn map_of(node: &Node, wanted: impl Fn(&str) -> bool) -> Map {
    let entries = crate::fields::entries(node).into_iter().filter(|(name, ..)| wanted(name));
    entries.map(|(name, _, value)| (name.to_owned(), Value::from_yaml(value))).collect()
}

fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = unsigned.strip_prefix(prefix) {
            let magnitude = i64::try_from(u64::from_str_radix(digits, radix).ok()?).ok()?;
            return Some(Value::Int(sign * magnitude));
        }
    }
    match unsigned {
        ".inf" | ".Inf" | ".INF" => Some(Value::Float(sign as f64 * f64::INFINITY)),
        ".nan" | ".NaN" | ".NAN" => Some(Value::Float(f64::NAN)),
        _ => text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Float)).ok(),
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<Map> for Value {
    fn from(entries: Map) -> Self {
        Self::Map(Arc::new(entries))
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::List(Arc::new(items.into_iter().collect()))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = |index: usize| if index == 0 { "" } else { " " };
        match self {
            Self::Null => f.write_str("<nil>"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write_float(f, *value),
            Self::String(text) => f.write_str(text),
            Self::List(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", gap(index))?;
                }
                f.write_str("]")
            }
            Self::Map(entries) => {
                f.write_str("map[")?;
                for (index, (key, item)) in entries.iter().enumerate() {
                    write!(f, "{}{key}:{item}", gap(index))?;
                }
                f.write_str("]")
            }
        }
    }
}

/// Go's `%v`: the shortest digits, with an exponent of two digits or more outside 1e-4..1e6.
fn write_float(f: &mut fmt::Formatter<'_>, value: f64) -> fmt::Result {
    if value.is_infinite() {
        return f.write_str(if value > 0.0 { "+Inf" } else { "-Inf" });
    }
    if value == 0.0 || value.is_nan() || (1e-4..1e6).contains(&value.abs()) {
        return write!(f, "{value}");
    }
    let scientific = format!("{value:e}");
    let (digits, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
    write!(f, "{digits}e{:+03}", exponent.parse::<i32>().map_err(|_| fmt::Error)?)
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const EXACT: f64 = (1u64 << 53) as f64;
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Int(value) => serializer.serialize_i64(*value),
            // Go writes `3` for 3.0.
            Self::Float(value) if value.fract() == 0.0 && value.abs() < EXACT => {
                serializer.serialize_i64(*value as i64)
            }
            Self::Float(value) => serializer.serialize_f64(*value),
            Self::String(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items.iter()),
            Self::Map(entries) => serializer.collect_map(entries.iter()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Value {
        Value::parse(text).unwrap()
    }

    #[test]
    fn prints_as_go_does() {
        assert_eq!(
            value("[on, True, ~, 0x1F, -3, 2.50, 3.0, 1e6, 0.00001, 1.2.3, {b: 1, a: []}]")
                .to_string(),
            "[on true <nil> 31 -3 2.5 3 1e+06 1e-05 1.2.3 map[a:[] b:1]]"
        );
    }

    #[test]
    fn quotes_and_tags_keep_text_as_text() {
        assert_eq!(value("['1', !!str true]"), ["1".into(), "true".into()].into_iter().collect());
    }

    #[test]
    fn a_mappings_own_keys_win_over_merged_ones() {
        let merged = value("{x: &x {a: 1, b: 1}, y: {<<: [*x, {a: 3, c: 3}], b: 2}}");
        assert_eq!(merged.get("y").unwrap().to_string(), "map[a:1 b:2 c:3]");
    }
}
