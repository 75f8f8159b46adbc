//! The shapes that vouchfx's parser refuses, so that a suite it cannot run counts as no coverage.
//!
//! This is not schema validation: missing provider fields and unknown keys pass.

use lacuna_yaml::Node;
use rustc_hash::FxHashSet;

use crate::{Fault, ports};

const RESERVED_PREFIXES: [&str; 5] =
    ["svc::", "conn::", "__outcome::", "__capture_status::", "__attempts::"];

type Checked = Result<(), Fault>;

/// Everything but what [`check_step`] checks.
pub(crate) fn check_document(root: &Node) -> Checked {
    root.list("steps").iter().try_for_each(|step| check_unmerged(step, &["id", "type"]))?;
    for (name, key, value) in section(root, "variables") {
        if value.as_scalar().is_some() {
            check_unreserved(name, key)?;
        }
    }
    for (_, _, listener) in section(root, "listeners") {
        require(listener.as_mapping().is_some(), listener, "a listener must be a mapping")?;
    }
    let Some(environment) = root.get("environment") else { return Ok(()) };
    let mut pinned = FxHashSet::default();
    for (_, key, service) in section(environment, "services") {
        require(service.as_mapping().is_some(), key, "a service must be a mapping")?;
        check_container(service)?;
        check_ports(service, &mut pinned)?;
        if let Some(endpoint) = service.get("endpoint") {
            require(endpoint.as_scalar().is_some(), endpoint, "'endpoint' must be one name")?;
        }
    }
    for (_, _, dependency) in section(environment, "dependencies") {
        check_unmerged(dependency, &["type"])?;
        check_container(dependency)?;
    }
    check_seed(environment)
}

/// The fields that every step shares, other than `id` and `type`.
pub(crate) fn check_step(step: &Node) -> Checked {
    if let Some(mode) = step.get("verifyMode") {
        let known = matches!(mode.as_str(), None | Some("IMMEDIATE" | "RETRY"));
        require(known, mode, "'verifyMode' must be IMMEDIATE or RETRY, in capitals")?;
    }
    if let Some(timeout) = step.get("timeout") {
        let cause = "'timeout' must be a whole number, bare or followed by ms, s or m";
        require(timeout.as_str().is_none_or(is_duration), timeout, cause)?;
    }
    for (name, key, capture) in section(step, "capture") {
        check_unreserved(name, key)?;
        let is_expression = match capture.as_mapping() {
            Some([(syntax, path)]) => {
                matches!(syntax.as_str(), Some("jsonpath" | "xpath")) && path.as_scalar().is_some()
            }
            Some(_) => false,
            None => capture.as_scalar().is_some(),
        };
        require(
            is_expression,
            capture,
            "a capture must be a JSONPath, or one of 'jsonpath' and 'xpath'",
        )?;
    }
    Ok(())
}

pub(crate) fn section<'a>(
    parent: &'a Node,
    key: &str,
) -> impl Iterator<Item = (&'a str, &'a Node, &'a Node)> + use<'a> {
    parent.get(key).into_iter().flat_map(Node::entries)
}

fn require(holds: bool, node: &Node, cause: &str) -> Checked {
    if holds { Ok(()) } else { Err(Fault::at(node, cause)) }
}

fn check_unmerged(mapping: &Node, required: &[&str]) -> Checked {
    let merged = required.iter().find(|key| is_merged(mapping, key));
    merged.map_or(Ok(()), |key| Err(Fault::at(mapping, merged_key_cause(key))))
}

/// Whether a mapping has `key` only through `<<`.
pub(crate) fn is_merged(mapping: &Node, key: &str) -> bool {
    let merged = mapping.get("<<").filter(|_| mapping.get(key).is_none());
    let sources = merged.map_or(&[][..], |it| it.as_sequence().unwrap_or(std::slice::from_ref(it)));
    sources.iter().any(|source| source.get(key).is_some() || is_merged(source, key))
}

pub(crate) fn merged_key_cause(key: &str) -> String {
    format!("'{key}' comes from a merge key (<<), which the runner follows only inside a 'body'")
}

fn check_unreserved(name: &str, key: &Node) -> Checked {
    match reserved_prefix(name) {
        Some(prefix) => {
            Err(Fault::at(key, format!("names that start with '{prefix}' are reserved")))
        }
        None => Ok(()),
    }
}

pub(crate) fn reserved_prefix(name: &str) -> Option<&'static str> {
    RESERVED_PREFIXES.into_iter().find(|prefix| name.starts_with(prefix))
}

pub(crate) fn is_duration(text: &str) -> bool {
    duration_ms(text).is_some()
}

/// A step's `timeout`: digits, then `ms`, `s`, `m`, or nothing for seconds.
pub fn duration_ms(text: &str) -> Option<u64> {
    let mut units = [("ms", 1), ("s", 1000), ("m", 60_000), ("", 1000)].into_iter();
    let (digits, unit) = units.find_map(|(name, unit)| Some((text.strip_suffix(name)?, unit)))?;
    let number = digits.parse::<i64>().ok().filter(|_| lacuna_yaml::is_digits(digits))?;
    Some(number.unsigned_abs().saturating_mul(unit))
}

/// What services and dependencies have in common.
fn check_container(container: &Node) -> Checked {
    if let Some(env) = container.get("env") {
        let flat = |(key, value): &(Node, Node)| key.as_scalar().and(value.as_scalar()).is_some();
        let is_flat_map = env.as_mapping().is_some_and(|entries| entries.iter().all(flat));
        require(is_flat_map, env, "'env' must map names to single values")?;
    }
    if let Some(artifacts) = container.get("security").and_then(|node| node.get("serverArtifacts"))
    {
        let is_list = all_items(artifacts, |item| item.as_mapping().is_some());
        require(is_list, artifacts, "'serverArtifacts' must be a list of mappings")?;
    }
    Ok(())
}

fn check_ports(service: &Node, pinned: &mut FxHashSet<u16>) -> Checked {
    let Some(ports) = service.get("ports") else { return Ok(()) };
    let items = ports.as_sequence().ok_or_else(|| Fault::at(ports, "'ports' must be a list"))?;
    let mut first = None;
    ports::check(service, items, pinned, |index, fault| {
        first.get_or_insert_with(|| Fault::at(&items[index], fault.cause()));
    });
    first.map_or(Ok(()), Err)
}

fn check_seed(environment: &Node) -> Checked {
    for (key, seed) in environment.get("seed").and_then(Node::as_mapping).unwrap_or_default() {
        let is_mapping = key.as_scalar().is_some() && seed.as_mapping().is_some();
        require(is_mapping, key, "each entry of 'seed' must map a dependency to its 'sql' files")?;
        if let Some(sql) = seed.get("sql") {
            let is_list = all_items(sql, |item| item.as_scalar().is_some());
            require(is_list, sql, "a seed's 'sql' must be a list of file paths")?;
        }
    }
    Ok(())
}

fn all_items(list: &Node, holds: impl Fn(&Node) -> bool) -> bool {
    list.as_sequence().is_some_and(|items| items.iter().all(holds))
}
