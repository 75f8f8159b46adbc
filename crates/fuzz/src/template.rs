//! Templates, and the expressions in them.

use lacuna_replay::render;
use lacuna_story::Value;
use serde_json::json;

pub fn check(text: &str) {
    let world = Value::from_json(&json!({
        "count": 3, "ratio": 0.5, "name": "é b", "none": null, "done": true,
        "items": [2, 1, "a", [], {"k": "v"}], "user": {"name": "n", "tags": ["x"]},
    }));
    let world = world.as_map().expect("the world is a mapping");
    let rendered = render(text, world);
    if !text.contains("{{") {
        assert_eq!(rendered.ok(), Some(text.into()));
    }

    // Brackets around an expression change nothing. Printed, since NaN is not equal to itself.
    let evaluate = |source: &str| render(&format!("{{{{ {source} }}}}"), world);
    if !text.contains("}}")
        && let Ok(bare) = evaluate(text)
        && let Ok(bracketed) = evaluate(&format!("({text}\n)"))
    {
        assert_eq!(format!("{bare:?}"), format!("{bracketed:?}"));
    }
}
