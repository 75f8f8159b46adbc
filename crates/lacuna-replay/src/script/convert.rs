//! Between story values and Starlark values.

use anyhow::{Result, anyhow, bail};
use lacuna_story::{Map, Value as Data};
use starlark::values::dict::{AllocDict, DictRef};
use starlark::values::float::StarlarkFloat;
use starlark::values::list::{AllocList, ListRef};
use starlark::values::tuple::TupleRef;
use starlark::values::{Heap, UnpackValue, Value, ValueLike};

pub(super) fn to_starlark<'v>(heap: Heap<'v>, data: &Data) -> Value<'v> {
    match data {
        Data::Null => Value::new_none(),
        Data::Bool(truth) => Value::new_bool(*truth),
        Data::Int(int) => heap.alloc(*int),
        Data::Float(float) => heap.alloc(*float),
        Data::String(text) => heap.alloc(&**text),
        Data::List(items) => {
            heap.alloc(AllocList(items.iter().map(|item| to_starlark(heap, item))))
        }
        Data::Map(entries) => dict(heap, entries),
    }
}

pub(super) fn dict<'v>(heap: Heap<'v>, entries: &Map) -> Value<'v> {
    heap.alloc(AllocDict(entries.iter().map(|(key, item)| (key.as_str(), to_starlark(heap, item)))))
}

/// The value must have been weighed, which bounds its depth and size.
pub(super) fn from_starlark(value: Value) -> Result<Data> {
    if value.is_none() {
        Ok(Data::Null)
    } else if let Some(truth) = value.unpack_bool() {
        Ok(Data::Bool(truth))
    } else if let Some(text) = value.unpack_str() {
        Ok(text.into())
    } else if let Some(float) = value.downcast_ref::<StarlarkFloat>() {
        Ok(Data::Float(float.0))
    } else if let Ok(Some(int)) = i64::unpack_value(value) {
        Ok(Data::Int(int))
    } else if let Some(list) = ListRef::from_value(value) {
        list.iter().map(from_starlark).collect()
    } else if let Some(tuple) = TupleRef::from_value(value) {
        tuple.iter().map(from_starlark).collect()
    } else if let Some(dict) = DictRef::from_value(value) {
        let entries = dict.iter().map(|(key, item)| {
            let key = key.unpack_str().ok_or_else(|| anyhow!("a dict's keys must be strings"))?;
            Ok((key.to_owned(), from_starlark(item)?))
        });
        entries.collect::<Result<Map>>().map(Data::from)
    } else {
        bail!("a value of type {} cannot leave the script", value.get_type())
    }
}
