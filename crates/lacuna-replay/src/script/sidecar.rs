//! `SCRIPT.yaml`, which declares what a script takes and gives.

use lacuna_story::{Map, Value};

use crate::expr::kind_of;

pub(super) struct Sidecar<'db>(pub(super) &'db Value);

impl Sidecar<'_> {
    pub(super) fn check_inputs(&self, inputs: &Map) -> Result<(), String> {
        for (name, declared) in self.0.map_at("inputs") {
            match inputs.get(name).filter(|value| !value.is_null()) {
                Some(value) => check_type(name, declared, value)?,
                None if declared.is_true_at("required") => {
                    return Err(format!("missing required input \"{name}\""));
                }
                None => {}
            }
        }
        Ok(())
    }

    pub(super) fn check_outputs(&self, returned: &Value) -> Result<(), String> {
        let outputs = returned.as_map().ok_or("the script must return a dict")?;
        let declared = self.0.map_at("outputs");
        if let Some(name) =
            outputs.keys().find(|name| !declared.is_empty() && !declared.contains_key(*name))
        {
            return Err(format!("undeclared output \"{name}\""));
        }
        declared.iter().try_for_each(|(name, declared)| {
            let value = outputs.get(name).ok_or_else(|| format!("missing output \"{name}\""))?;
            check_type(name, declared, value)
        })
    }
}

fn check_type(name: &str, declared: &Value, value: &Value) -> Result<(), String> {
    match (declared.get("type").and_then(Value::as_str).unwrap_or("any"), value) {
        ("any", _)
        | ("string", Value::String(_))
        | ("int" | "number", Value::Int(_) | Value::Float(_))
        | ("bool", Value::Bool(_))
        | ("object", Value::Map(_))
        | ("list", Value::List(_)) => Ok(()),
        (wanted, _) => Err(format!("\"{name}\": expected {wanted}, got {}", kind_of(value))),
    }
}
