//! `SCRIPT.yaml`, which declares what a script takes and gives.

use camino::Utf8Path;
use lacuna_db::Db;
use lacuna_story::{Map, Value, data_file};

use crate::expr::kind_of;
use crate::{Result, Stop};

pub(super) struct Sidecar<'db>(&'db Value);

impl<'db> Sidecar<'db> {
    pub(super) fn read(db: &'db dyn Db, script: &Utf8Path) -> Result<Self> {
        let sidecar = data_file(db, db.file(Utf8Path::new(&format!("{script}.yaml"))));
        sidecar.as_ref().map(Self).map_err(|error| Stop::not_run(format!("its sidecar: {error}")))
    }

    pub(super) fn check_inputs(&self, inputs: &Map) -> Result<(), String> {
        for (name, declared) in self.declared("inputs").into_iter().flatten() {
            match inputs.get(name).filter(|value| !value.is_null()) {
                Some(value) => check_type(name, declared, value)?,
                None if declared.get("required") == Some(&Value::Bool(true)) => {
                    return Err(format!("missing required input \"{name}\""));
                }
                None => {}
            }
        }
        Ok(())
    }

    pub(super) fn check_outputs(&self, returned: &Value) -> Result<(), String> {
        let outputs = returned.as_map().ok_or("the script must return a dict")?;
        let Some(declared) = self.declared("outputs") else { return Ok(()) };
        if let Some(name) = outputs.keys().find(|name| !declared.contains_key(*name)) {
            return Err(format!("undeclared output \"{name}\""));
        }
        declared.iter().try_for_each(|(name, declared)| {
            let value = outputs.get(name).ok_or_else(|| format!("missing output \"{name}\""))?;
            check_type(name, declared, value)
        })
    }

    fn declared(&self, section: &str) -> Option<&'db Map> {
        self.0.get(section).and_then(Value::as_map).filter(|fields| !fields.is_empty())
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
