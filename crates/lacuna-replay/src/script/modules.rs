//! What stands behind the `json`, `yaml` and `math` modules of `prelude.star`.

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use lacuna_story::Value as Data;
use serde_json::value::RawValue;
use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::dict::AllocDict;
use starlark::values::float::UnpackFloat;
use starlark::values::tuple::UnpackTuple;
use starlark::values::{Heap, Value};

use super::convert::{from_starlark, to_starlark};
use super::session::Session;
use crate::budget::MAX_VALUE_DEPTH;
use crate::{Stop, json};

#[starlark_module]
pub(super) fn register(builder: &mut GlobalsBuilder) {
    fn json_decode<'v>(
        text: &str,
        default: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        let session = Session::of(eval);
        let value = match serde_json::from_str(text) {
            Ok(json) => decode(eval.heap(), json, 0)
                .map_err(|error| session.halt(Stop::not_run(format!("json.decode: {error}"))))?,
            Err(error) => default.ok_or(error)?,
        };
        session.weigh(value).map(|_| value)
    }

    fn json_encode<'v>(
        value: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<String> {
        // starlark-go encodes more than a story can hold, such as a range or a huge integer.
        let data = from_starlark(value).map_err(|error| {
            Session::of(eval).halt(Stop::not_run(format!("json.encode: {error}")))
        })?;
        let mut text = String::new();
        encode(eval.heap(), &data, &mut text).map(|()| text)
    }

    fn json_indent(
        text: &str,
        #[starlark(require = named, default = "")] prefix: &str,
        #[starlark(require = named, default = "\t")] indent: &str,
        eval: &mut Evaluator,
    ) -> anyhow::Result<String> {
        let margin =
            prefix.len() + indent.len() * depth(&json::decode(text).map_err(|e| anyhow!(e))?);
        let lines = text.matches([',', '[', ']', '{', '}']).count();
        Session::of(eval).afford(lines.saturating_mul(margin))?;
        Ok(json::indent(text, prefix, indent))
    }

    fn yaml_decode<'v>(text: &str, eval: &mut Evaluator<'v, '_, '_>) -> anyhow::Result<Value<'v>> {
        let data = Data::parse(text).map_err(|error| {
            let message = format!("yaml.decode: {}", error.message);
            // Any other refusal is a rule of ours, and must not send the story down `on_error`.
            match error.message.starts_with("invalid YAML") {
                true => anyhow!(message),
                false => Session::of(eval).halt(Stop::not_run(message)),
            }
        })?;
        let value = to_starlark(eval.heap(), &data);
        Session::of(eval).weigh(value).map(|_| value)
    }

    fn math_apply(name: &str, operands: UnpackTuple<UnpackFloat>) -> anyhow::Result<f64> {
        let operands: Vec<f64> = operands.items.iter().map(|operand| operand.0).collect();
        apply(name, &operands).ok_or_else(|| anyhow!("{name}: wrong number of arguments"))
    }
}

/// Keeps keys in their order and integers as integers.
fn decode<'v>(heap: Heap<'v>, json: &RawValue, depth: usize) -> Result<Value<'v>> {
    anyhow::ensure!(depth <= MAX_VALUE_DEPTH, "it nests over {MAX_VALUE_DEPTH} deep");
    let text = json.get();
    let part = |json| decode(heap, json, depth + 1);
    Ok(match text.bytes().next() {
        Some(b'{') => {
            let entries: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
            let entries = entries.into_iter().map(|(key, item)| Ok((key, part(item)?)));
            heap.alloc(AllocDict(entries.collect::<Result<Vec<_>>>()?))
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text)?;
            heap.alloc(items.into_iter().map(part).collect::<Result<Vec<_>>>()?)
        }
        Some(b'"') => heap.alloc(serde_json::from_str::<String>(text)?),
        Some(b'n') => Value::new_none(),
        Some(b't' | b'f') => Value::new_bool(text == "true"),
        _ if text.contains(['.', 'e', 'E']) => heap.alloc(text.parse::<f64>()?),
        _ => heap.alloc(text.parse::<i64>()?),
    })
}

/// Sorts keys, and prints a float as Starlark does.
fn encode(heap: Heap, data: &Data, out: &mut String) -> Result<()> {
    let separate = |at: usize, out: &mut String| out.extend((at > 0).then_some(','));
    match data {
        Data::Float(float) => {
            anyhow::ensure!(float.is_finite(), "cannot encode non-finite float");
            out.push_str(&heap.alloc(*float).to_repr());
        }
        Data::List(items) => {
            out.push('[');
            for (at, item) in items.iter().enumerate() {
                separate(at, out);
                encode(heap, item, out)?;
            }
            out.push(']');
        }
        Data::Map(entries) => {
            out.push('{');
            for (at, (key, item)) in entries.iter().enumerate() {
                separate(at, out);
                out.extend([&serde_json::to_string(key)?, ":"]);
                encode(heap, item, out)?;
            }
            out.push('}');
        }
        _ => out.push_str(&serde_json::to_string(data)?),
    }
    Ok(())
}

fn depth(data: &Data) -> usize {
    match data {
        Data::List(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Data::Map(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn apply(name: &str, operands: &[f64]) -> Option<f64> {
    Some(match (name, operands) {
        ("acos", [x]) => x.acos(),
        ("asin", [x]) => x.asin(),
        ("atan", [x]) => x.atan(),
        ("atan2", [y, x]) => y.atan2(*x),
        ("ceil", [x]) => x.ceil(),
        ("copysign", [x, sign]) => x.copysign(*sign),
        ("cos", [x]) => x.cos(),
        ("degrees", [x]) => x.to_degrees(),
        ("exp", [x]) => x.exp(),
        ("fabs", [x]) => x.abs(),
        ("floor", [x]) => x.floor(),
        ("hypot", [x, y]) => x.hypot(*y),
        ("log", [x]) => x.ln(),
        ("log", [x, base]) => x.ln() / base.ln(),
        ("mod", [x, y]) => x % y,
        ("pow", [x, y]) => x.powf(*y),
        ("radians", [x]) => x.to_radians(),
        ("round", [x]) => x.round(),
        ("sin", [x]) => x.sin(),
        ("sqrt", [x]) => x.sqrt(),
        ("tan", [x]) => x.tan(),
        _ => return None,
    })
}
