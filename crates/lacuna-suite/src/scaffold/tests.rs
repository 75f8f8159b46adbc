use crate::Code;
use serde_json::json;

use super::*;

fn built(intent: &str) -> Result<String, ScaffoldError> {
    scaffold(&Catalogue::built_in(), intent)
}

#[test]
fn every_type_gives_a_valid_suite_that_is_only_unfinished() {
    let catalogue = Catalogue::built_in();
    let dependencies: Vec<_> =
        catalogue.dependency_kinds().map(|kind| json!({"name": kind, "type": kind})).collect();
    for step_type in catalogue.types() {
        let steps = [json!({"id": "a", "type": step_type.name})];
        let intent =
            json!({"steps": steps, "services": [{"name": "app"}], "dependencies": dependencies});
        let suite = built(&intent.to_string()).unwrap();
        let validation = validate_draft(&catalogue, &suite);
        let warnings: Vec<_> = validation.warnings.iter().map(|warning| warning.code).collect();
        assert_eq!((validation.faults, warnings), (vec![], vec![Code::StepUnfinished]), "{suite}");
    }
}

#[test]
fn reads_loose_json_and_honours_a_target() {
    let suite = built(
        r#"{ // note
        "Steps": [{"ID": "a", "Type": "db-assert.mysql", "target": "b: 1", "label": "x\ny: z", "n": 1},],
        "services": null,
        "dependencies": [{"name": "a", "type": "mysql"}, {"name": "b: 1", "type": "mysql"}]}"#,
    )
    .unwrap();
    assert!(suite.contains("    target: 'b: 1'\n") && suite.contains("  # label: x y: z\n"));
}

#[test]
fn a_plug_in_type_gets_its_required_fields() {
    let listing = r#"{"stepTypes": [{"type": "rpc.call", "requiredFields": ["target", "method"],
        "optionalFields": ["params"], "exactlyOneOfGroups": [["url", "path"]]}]}"#;
    let catalogue = Catalogue::built_in().extended(listing).unwrap();
    let intent = r#"{"steps": [{"id": "a", "type": "rpc.call"}], "services": [{"name": "api"}]}"#;
    let suite = scaffold(&catalogue, intent).unwrap();
    assert!(suite.ends_with("target: api\n    url: scaffold\n    method: scaffold\n"), "{suite}");
}

#[test]
fn what_is_no_intent_is_malformed() {
    let deep = "[".repeat(100_000);
    for json in ["", "// nothing", "[]", "null", "{", "{steps: []}", r#"{"steps": 1}"#, &deep] {
        assert!(matches!(built(json), Err(ScaffoldError::Malformed(_))), "{json:.20}");
    }
}

#[test]
fn says_what_an_intent_lacks() {
    let script = json!({"id": "a", "type": "script.csharp"});
    let rest = json!({"id": "a", "type": "http.rest", "target": "db"});
    let db = json!({"name": "db", "type": "redis"});
    for (intent, lack) in [
        (json!({}), "no `steps`"),
        (json!({"steps": [{"type": "script.csharp"}]}), "step 1 has no `id`"),
        (json!({"steps": [script, script]}), "'a' is used twice"),
        (json!({"steps": [{"id": "9 lives", "type": "script.csharp"}]}), "'id' must start"),
        (json!({"steps": [{"id": "a", "type": "http"}]}), "http.rest, http.soap"),
        (json!({"steps": [{"id": "a", "type": "db-assert.mysql"}]}), "dependency of type mysql"),
        (json!({"steps": [rest]}), "targets 'db', which is not in"),
        (json!({"steps": [rest], "dependencies": [db]}), "a service is needed"),
        (json!({"steps": [script], "dependencies": [db, db]}), "'db' is used twice"),
        (json!({"steps": [script], "dependencies": [{"name": "a", "type": "Redis"}]}), "redis?"),
        (json!({"steps": [script], "services": [{"name": "a", "image": "nginx"}]}), "needs a tag"),
    ] {
        let error = built(&intent.to_string()).unwrap_err();
        assert!(
            matches!(error, ScaffoldError::Unusable(_)) && error.to_string().contains(lack),
            "{error}"
        );
    }
}
