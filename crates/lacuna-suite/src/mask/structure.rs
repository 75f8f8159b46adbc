//! Which values say how a file is put together, and not what is sent or expected.

/// `keys` lead from the top to the value, with no regard to lists. Only the place tells a step's
/// `id` from an `id` in its body.
pub(super) fn is_structural_in_a_suite(keys: &[&str]) -> bool {
    match keys {
        ["metadata", key] => {
            matches!(*key, "name" | "owner" | "tags" | "schemaVersion" | "telemetry")
        }
        ["environment", "imagePullPolicy"] | ["environment", "source", "driver" | "config"] => true,
        ["environment", "services" | "dependencies", _, rest @ ..]
        | ["listeners", _, rest @ ..] => {
            matches!(
                rest,
                ["type" | "kind" | "image" | "version" | "project" | "imagePullPolicy"]
                    | ["endpoint" | "httpPort" | "ports"]
                    | ["healthCheck", "type" | "port"]
                    | ["security", "profile" | "endpoint"]
            )
        }
        ["steps", rest @ ..] => matches!(
            rest,
            ["id" | "type" | "target" | "listener" | "receiver" | "method" | "operation" | "file"]
                | ["topic"
                    | "queue"
                    | "subject"
                    | "stream"
                    | "subscription"
                    | "exchange"
                    | "routingKey"]
                | ["table" | "collection" | "index" | "bucket" | "metric"]
                | ["verifyMode" | "timeout" | "continueOnFailure"]
                | ["expect", "status" | "rowCount" | "count" | "exists" | "fault"]
                | ["match", "method"]
        ),
        _ => false,
    }
}

/// For stories and rule books. Their shapes nest freely, so this goes by the value's own key, and
/// by whether data is above it.
pub(super) fn is_structural_elsewhere(keys: &[&str]) -> bool {
    const STRUCTURAL: [&str; 14] = [
        "id", "type", "target", "method", "status", "version", "source", "root", "state", "intent",
        "invoke", "default", "terminal", "when",
    ];
    const DATA: [&str; 12] = [
        "with",
        "set",
        "world",
        "initial_world",
        "slots",
        "args",
        "data",
        "body",
        "headers",
        "env",
        "variables",
        "response",
    ];
    keys.last().is_some_and(|key| STRUCTURAL.contains(key))
        && !keys.iter().any(|key| DATA.contains(key))
}
