//! Reading a tree into a type. A second parse of the text would take twice the tree's memory.

use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use crate::{Node, Type, Value, is_digits};

#[derive(Debug)]
pub(crate) struct Error {
    /// Of the innermost node that it is about.
    pub(crate) line: Option<u32>,
    /// Such as `.rules[0].status`.
    path: String,
    message: String,
}

pub(crate) fn read<T: DeserializeOwned>(node: &Node) -> Result<T, Error> {
    T::deserialize(Reader(node)).map_err(|error| error.within(node, format_args!("")))
}

impl Error {
    fn within(mut self, node: &Node, step: fmt::Arguments<'_>) -> Self {
        self.line.get_or_insert(node.start.line);
        Self { path: format!("{step}{}", self.path), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.strip_prefix('.').unwrap_or(&self.path) {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { line: None, path: String::new(), message: message.to_string() }
    }
}

struct Reader<'a>(&'a Node);

impl Reader<'_> {
    /// A key with nothing after it stands for an empty list or mapping too.
    fn is_left_out(&self) -> bool {
        self.0.is_null() && self.0.as_str() == Some("")
    }
}

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = match &self.0.value {
            Value::Sequence(items) => return visitor.visit_seq(Items(items.iter().enumerate())),
            Value::Mapping(entries) => return visitor.visit_map(Entries(entries)),
            Value::Scalar(scalar) => scalar.text.as_str(),
        };
        let is_padded = text.len() > 1 && text.starts_with('0') && is_digits(text);
        match Type::of(self.0) {
            Some(Type::Null) => visitor.visit_unit(),
            Some(Type::Bool) => visitor.visit_bool(text.eq_ignore_ascii_case("true")),
            Some(Type::Integer | Type::Float) if !is_padded => {
                match (text.parse(), text.parse(), text.parse()) {
                    (Ok(unsigned), ..) => visitor.visit_u64(unsigned),
                    (_, Ok(signed), _) => visitor.visit_i64(signed),
                    (.., float) => visitor.visit_f64(float.map_err(de::Error::custom)?),
                }
            }
            _ => visitor.visit_borrowed_str(text),
        }
    }

    /// Any scalar will do, as it is written.
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.as_str() {
            Some(text) => visitor.visit_borrowed_str(text),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.is_left_out() {
            true => visitor.visit_seq(Items([].iter().enumerate())),
            false => self.deserialize_any(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.value {
            _ if self.is_left_out() => visitor.visit_map(Entries(&[])),
            // serde would take its items for a struct's fields, in order.
            Value::Sequence(_) => Err(de::Error::invalid_type(de::Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    /// Stored files have only variants with no data.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.0.as_str() {
            Some(name) => visitor.visit_enum(name.into_deserializer()),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf unit unit_struct
        tuple tuple_struct
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, Node>>);

impl<'de> de::SeqAccess<'de> for Items<'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        let read = seed.deserialize(Reader(item));
        read.map(Some).map_err(|error| error.within(item, format_args!("[{index}]")))
    }
}

/// Those whose value is still to be read.
struct Entries<'a>(&'a [(Node, Node)]);

impl<'de> de::MapAccess<'de> for Entries<'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some((key, _)) = self.0.first() else { return Ok(None) };
        seed.deserialize(Reader(key)).map(Some).map_err(|error| error.within(key, format_args!("")))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (key, value) = self.0.split_off_first().expect("serde asks for the key first");
        let name = key.as_str().unwrap_or("?");
        seed.deserialize(Reader(value)).map_err(|it| it.within(value, format_args!(".{name}")))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Deserialize;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Sample {
        text: Option<String>,
        number: Option<i8>,
        flag: bool,
        side: Option<Side>,
        list: Vec<Sample>,
        map: BTreeMap<String, f64>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    enum Side {
        Left,
    }

    #[test]
    fn reads_and_refuses_as_serde_yaml_does() {
        let values = ["", "~", "''", "007", "-5", "300", "1.50", "True", "'5'", "Left", "[]", "{}"];
        for key in ["text", "number", "flag", "list", "map", "other"] {
            for value in values.into_iter().chain(["[{side: Left}, {side: Up}]", "{1: 2, a: 0.5}"])
            {
                let text = format!("list:\n- {{}}\n- {key}: {value}\n");
                let ours = super::read::<Sample>(&crate::root(&text).unwrap());
                let ours = ours.map_err(|error| (error.line.unwrap() as usize, error.to_string()));
                let theirs = serde_yaml::from_str::<Sample>(&text).map_err(|error| {
                    let message = error.to_string().split(" at line").next().unwrap().to_owned();
                    (error.location().unwrap().line(), message)
                });
                assert_eq!(ours, theirs, "{text}");
            }
        }
    }
}
