//! A one-step suite that shows a step type in use.

use serde_json::Value;

use super::{Fields, StepType};

impl StepType {
    pub(super) fn example(&self) -> String {
        let targets = &self.definition.targets;
        let (environment, target) = match targets.dependencies.first() {
            Some(kind) => {
                (format!("dependencies:\n    {kind}:\n      type: {kind}"), kind.as_str())
            }
            None => (
                "services:\n    app:\n      image: traefik/whoami:v1.10\n      httpPort: 80".into(),
                "app",
            ),
        };
        let mut yaml = String::new();
        if targets.any() {
            yaml += &format!("environment:\n  {environment}\n");
        }
        yaml +=
            &format!("steps:\n  - id: {}\n    type: {}\n", self.name.replace('.', "-"), self.name);
        if targets.any() {
            yaml += &format!("    target: {target}\n");
        }
        write_samples(&mut yaml, &self.definition.fields, 4);
        yaml
    }
}

fn write_samples(yaml: &mut String, fields: &Fields, indent: usize) {
    for (name, field) in fields {
        match &field.sample {
            Some(sample) => *yaml += &format!("{:indent$}{name}: {}\n", "", scalar(sample)),
            None if field.required => {
                *yaml += &format!("{:indent$}{name}:\n", "");
                write_samples(yaml, &field.fields, indent + 2);
            }
            None => {}
        }
    }
}

fn scalar(sample: &Value) -> String {
    serde_yaml::to_string(sample).unwrap_or_default().trim_end().to_owned()
}
