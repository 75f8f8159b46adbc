//! A tree as YAML text. Each scalar is on one line, and has nothing that a terminal would obey.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use crate::{Node, Type, Value, quoted};

/// A key of more characters must be marked with `?`.
const MAX_IMPLICIT_KEY: usize = 1000;

/// Columns, counted from 0.
#[derive(Clone, Copy)]
pub struct Indentation {
    pub dash: usize,
    pub keys: usize,
    /// What each further level adds.
    pub unit: usize,
}

impl Default for Indentation {
    fn default() -> Self {
        Self { dash: 2, keys: 4, unit: 2 }
    }
}

impl Node {
    /// In block style. Every line ends with `\n`.
    pub fn to_block(&self) -> String {
        let mut yaml = String::new();
        write_block(&mut yaml, self, 0, Indentation::default().unit);
        yaml
    }

    /// As an item of a block list. Every line ends with `\n`.
    pub fn to_item(&self, Indentation { dash, keys, unit }: Indentation) -> String {
        let mut yaml = String::new();
        write_block(&mut yaml, self, keys, unit);
        yaml.replace_range(dash..=dash, "-");
        yaml
    }

    /// On one line.
    pub fn to_flow(&self) -> Cow<'_, str> {
        match &self.value {
            Value::Scalar(scalar) => match Type::of(self) {
                Some(Type::Null) => "null".into(),
                // The merge key is one only while it is plain.
                _ if scalar.plain && scalar.text == "<<" => "<<".into(),
                Some(Type::String) => quoted(&scalar.text),
                // The tag alone decides this type, so the text may be anything.
                _ if scalar.tag.as_deref() == Some("!!null") => {
                    format!("!!null {}", quoted(&scalar.text)).into()
                }
                _ => scalar.text.as_str().into(),
            },
            Value::Sequence(items) => {
                let items: Vec<_> = items.iter().map(Self::in_brackets).collect();
                format!("[{}]", items.join(", ")).into()
            }
            Value::Mapping(entries) if entries.is_empty() => "{}".into(),
            Value::Mapping(entries) => {
                let entry = |(key, value): &(Self, Self)| {
                    format!("{}: {}", key.as_key(key.in_brackets(), " "), value.in_brackets())
                };
                format!("{{ {} }}", entries.iter().map(entry).collect::<Vec<_>>().join(", ")).into()
            }
        }
    }

    /// What goes before the colon, given how it would be `written` as a value.
    /// `gap` ends a key that is marked with `?`.
    fn as_key<'a>(&'a self, written: Cow<'a, str>, gap: &str) -> Cow<'a, str> {
        // Keys are told apart by their text, so a null keeps its spelling.
        let written = self.as_str().filter(|_| self.is_null()).map_or(written, Cow::Borrowed);
        match written.len() {
            1..=MAX_IMPLICIT_KEY => written,
            _ => format!("? {written}{gap}").into(),
        }
    }

    /// YAML 1.1 readers take a plain `:` there for the end of a key.
    pub(crate) fn in_brackets(&self) -> Cow<'_, str> {
        match self.to_flow() {
            plain if plain.contains(':') && Some(&*plain) == self.as_str() => {
                format!("'{plain}'").into()
            }
            written => written,
        }
    }
}

/// As the JSON that the runner would make of it, with keys in their order.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.as_str().unwrap_or_default();
        match (&self.value, Type::of(self)) {
            (Value::Sequence(items), _) => serializer.collect_seq(items.iter()),
            (Value::Mapping(_), _) => serializer.collect_map(self.entries().map(|it| (it.0, it.2))),
            (_, Some(Type::Null)) => serializer.serialize_unit(),
            (_, Some(Type::Bool)) => serializer.serialize_bool(text.eq_ignore_ascii_case("true")),
            (_, Some(Type::Integer | Type::Float)) => match (text.parse(), text.parse()) {
                (Ok(integer), _) => serializer.serialize_i64(integer),
                (_, float) => serializer.serialize_f64(float.unwrap_or(f64::NAN)),
            },
            _ => serializer.serialize_str(text),
        }
    }
}

fn fits_a_line(node: &Node) -> bool {
    match &node.value {
        Value::Scalar(_) => true,
        Value::Sequence(items) => items.iter().all(|item| item.as_scalar().is_some()),
        Value::Mapping(entries) => entries.is_empty(),
    }
}

fn write_block(yaml: &mut String, node: &Node, indent: usize, unit: usize) {
    let margin = " ".repeat(indent);
    if fits_a_line(node) {
        *yaml += &format!("{margin}{}\n", node.to_flow());
        return;
    }
    for item in node.items() {
        *yaml += &item.to_item(Indentation { dash: indent, keys: indent + 2, unit });
    }
    let gap = format!("\n{margin}");
    for (key, value) in node.as_mapping().unwrap_or_default() {
        let key = key.as_key(key.to_flow(), &gap);
        if fits_a_line(value) {
            *yaml += &format!("{margin}{key}: {}\n", value.to_flow());
        } else {
            *yaml += &format!("{margin}{key}:\n");
            write_block(yaml, value, indent + unit, unit);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::root;

    #[test]
    fn both_styles_read_back_as_the_same_tree() {
        let tree = root(
            "a: [[1, {b: ~}], [], {}, {c: [d, {e: \"f\\ng\"}]}]\n'1': '2'\n3: !!str 4\n[k]: $.x #y",
        )
        .unwrap();
        assert!(tree.is_read_from(&tree.to_block()), "{}", tree.to_block());
        assert!(tree.is_read_from(&tree.to_flow()), "{}", tree.to_flow());
    }

    #[test]
    fn odd_tags_and_keys_read_back_too() {
        let long = "k".repeat(1100);
        for text in [
            "a: !!null",
            "a: !!null \"b: c\\n\\e[2J\"",
            "a: [!!null b:c]",
            "{~: 1, 'null': 2}",
            "- ? \n  : 1\n  'null': 2",
            &format!("- ? {long}\n  : {{a: b}}"),
        ] {
            let tree = root(text).unwrap();
            for written in [tree.to_block(), tree.to_flow().into_owned()] {
                assert!(tree.is_read_from(&written) && !written.contains('\x1b'), "{written}");
            }
        }
    }
}
