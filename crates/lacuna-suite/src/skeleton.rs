//! Steps and environments with sample values, for `scaffold`, `fix` and the examples of `list`.

use serde_json::Value;

use crate::scalar::quoted;
use crate::{Fields, Role, StepType};

/// Starts the comment that marks a step as unfinished.
pub const MARKER: &str = "# TODO(lacuna)";
/// A service that answers any HTTP request.
pub const SAMPLE_IMAGE: &str = "traefik/whoami:v1.10";

/// A step whose values are samples, except for those it was given.
pub struct Skeleton {
    entries: Vec<Entry>,
    /// The comment that marks it as unfinished.
    marker: Option<String>,
}

struct Entry {
    key: String,
    /// As YAML. `None` for a mapping.
    value: Option<String>,
    children: Vec<Entry>,
}

/// Columns, counted from 0.
#[derive(Clone, Copy)]
pub struct Indentation {
    pub dash: usize,
    pub keys: usize,
    /// What each further level adds.
    pub unit: usize,
}

impl Default for Indentation {
    fn default() -> Self {
        Self { dash: 2, keys: 4, unit: 2 }
    }
}

impl Skeleton {
    /// `given` holds top-level fields and their values.
    pub fn new(
        id: &str,
        step_type: &StepType,
        target: Option<&str>,
        given: &[(&str, &str)],
    ) -> Self {
        let mut entries = vec![Entry::text("id", id), Entry::text("type", &step_type.name)];
        entries.extend(target.map(|target| Entry::text("target", target)));
        if step_type.family.asynchronous {
            entries.extend([Entry::text("verifyMode", "RETRY"), Entry::text("timeout", "30s")]);
        }
        let mut present: Vec<&str> = given.iter().map(|(name, _)| *name).collect();
        let mut to_fill = Vec::new();
        for (name, field) in &step_type.definition.fields {
            if entries.iter().any(|entry| entry.key == *name) {
                continue;
            }
            if let Some((_, value)) = given.iter().find(|(given, _)| given == name) {
                entries.push(Entry::text(name, value));
            } else if present.iter().any(|other| clash(step_type, name, other)) {
            } else if let Some(entry) = Entry::sample(name, field) {
                entries.push(entry);
                present.push(name);
                to_fill.push(quoted(name));
            } else if field.role == Some(Role::Expectation) && !field.fields.is_empty() {
                to_fill.push(quoted(name));
            }
        }
        let what = if to_fill.is_empty() { "this step".into() } else { to_fill.join(", ") };
        Self {
            entries,
            marker: Some(format!("{MARKER}: fill in {what}; then delete this comment")),
        }
    }

    /// An item of a block list. Every line ends with `\n`.
    pub fn block(&self, Indentation { dash, keys, unit }: Indentation) -> String {
        let mut yaml = String::new();
        write_block(&mut yaml, &self.entries, keys, unit);
        yaml.replace_range(dash..=dash, "-");
        if let Some((marker, end)) = self.marker.as_ref().zip(yaml.find('\n')) {
            yaml.insert_str(end, &format!("  {marker}"));
        }
        yaml
    }

    /// An item of a flow list, then `separator`, then a comment. So a line end must follow.
    pub fn flow(&self, separator: &str) -> String {
        let marker = self.marker.as_deref().unwrap_or_default();
        format!("{}{separator}  {marker}", flow_mapping(&self.entries))
    }
}

impl Entry {
    fn text(key: &str, value: &str) -> Self {
        Self { key: key.to_owned(), value: Some(quoted(value).into_owned()), children: Vec::new() }
    }

    fn mapping(key: &str, children: Vec<Self>) -> Self {
        Self { key: key.to_owned(), value: None, children }
    }

    fn sample(key: &str, field: &crate::Field) -> Option<Self> {
        match &field.sample {
            Some(Value::String(text)) => Some(Self::text(key, text)),
            Some(other) => Some(Self { value: Some(other.to_string()), ..Self::text(key, "") }),
            None => field.required.then(|| Self::mapping(key, samples(&field.fields))),
        }
    }
}

fn samples(fields: &Fields) -> Vec<Entry> {
    fields.iter().filter_map(|(name, field)| Entry::sample(name, field)).collect()
}

/// Whether a step may not have both of these fields, whatever their values.
fn clash(step_type: &StepType, left: &str, right: &str) -> bool {
    let has = |names: &[String], name| names.iter().any(|known| known == name);
    let forbids = |present: &str, other| {
        step_type.definition.rules.iter().any(|rule| {
            rule.when.get(present).is_some_and(Vec::is_empty) && has(&rule.forbids, other)
        })
    };
    forbids(left, right)
        || forbids(right, left)
        || step_type
            .definition
            .exactly_one
            .iter()
            .any(|group| has(group, left) && has(group, right))
}

fn write_block(yaml: &mut String, entries: &[Entry], indent: usize, unit: usize) {
    for Entry { key, value, children } in entries {
        let value = value.as_ref().map(|value| format!(" {value}")).unwrap_or_default();
        *yaml += &format!("{}{}:{value}\n", " ".repeat(indent), quoted(key));
        write_block(yaml, children, indent + unit, unit);
    }
}

fn flow_mapping(entries: &[Entry]) -> String {
    let entry = |Entry { key, value, children }: &Entry| {
        format!("{}: {}", quoted(key), value.clone().unwrap_or_else(|| flow_mapping(children)))
    };
    format!("{{ {} }}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
}

/// An `environment` block, or nothing. Services come with their image, dependencies with their kind.
pub fn environment(services: &[(&str, &str)], dependencies: &[(&str, &str)]) -> String {
    let service = |&(name, image): &(&str, &str)| {
        let port = Entry { value: Some("80".into()), ..Entry::text("httpPort", "") };
        Entry::mapping(name, vec![Entry::text("image", image), port])
    };
    let dependency =
        |&(name, kind): &(&str, &str)| Entry::mapping(name, vec![Entry::text("type", kind)]);
    let mut sections = vec![
        Entry::mapping("services", services.iter().map(service).collect()),
        Entry::mapping("dependencies", dependencies.iter().map(dependency).collect()),
    ];
    sections.retain(|section| !section.children.is_empty());
    let mut yaml = String::new();
    if !sections.is_empty() {
        write_block(&mut yaml, &[Entry::mapping("environment", sections)], 0, 2);
    }
    yaml
}

/// A one-step suite that shows a step type in use.
pub fn example(step_type: &StepType) -> String {
    let targets = &step_type.definition.targets;
    let (environment, target) = match targets.dependencies.first() {
        Some(kind) => (environment(&[], &[(kind, kind)]), Some(kind.as_str())),
        None if targets.service => (environment(&[("app", SAMPLE_IMAGE)], &[]), Some("app")),
        None => (String::new(), None),
    };
    let step = Skeleton::new(&step_type.name.replace('.', "-"), step_type, target, &[]);
    let step = Skeleton { marker: None, ..step };
    format!("{environment}steps:\n{}", step.block(Indentation::default()))
}
