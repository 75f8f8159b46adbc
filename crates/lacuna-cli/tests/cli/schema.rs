//! Holding JSON against a JSON Schema.

use serde_json::Value;

/// A published schema lets later releases add members. Here one that it does not name is a fault,
/// so that the schema cannot fall behind.
#[track_caller]
pub(crate) fn assert_conforms(schema: &Value, value: &Value) {
    if let Some(fault) = fault(schema, value) {
        panic!("{fault}");
    }
}

pub(crate) fn fault(schema: &Value, value: &Value) -> Option<String> {
    let (mut compiler, mut schemas, mut schema) =
        (boon::Compiler::new(), boon::Schemas::new(), schema.clone());
    close(&mut schema);
    compiler.add_resource("urn:schema", schema).unwrap();
    let index = compiler.compile("urn:schema", &mut schemas).unwrap();
    schemas.validate(value, index).err().map(|error| format!("{error:#}"))
}

fn close(schema: &mut Value) {
    let Some(members) = schema.as_object_mut() else { return };
    members.values_mut().for_each(close);
    if members.contains_key("properties") {
        members.insert("additionalProperties".into(), false.into());
    }
}
