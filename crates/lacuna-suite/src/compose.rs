//! The services and dependencies of a suite whose environment is a compose config.

use camino::Utf8PathBuf;
use lacuna_db::{Db, File, paths};
use lacuna_yaml::{self as yaml, Node};

use crate::read::Environment;
use crate::{Fault, catalogue};

/// The path that the suite in `file` means by `name`.
pub fn path_from(db: &dyn Db, file: File, name: &str) -> Utf8PathBuf {
    paths::resolve(file.path(db).parent().unwrap_or(file.path(db)), name)
}

/// Resolves the `environment.source` mapping of the suite in `file`.
pub(crate) fn external_environment(
    db: &dyn Db,
    file: File,
    source: &Node,
) -> Result<Environment, Fault> {
    if source.get("driver").and_then(Node::as_str) != Some("compose") {
        return Err(Fault::at(source, "environment.source needs 'driver: compose'"));
    }
    let config = source.get("config");
    let Some((config, name)) =
        config.zip(config.and_then(Node::as_str)).filter(|(_, name)| !name.is_empty())
    else {
        return Err(Fault::at(source, "environment.source needs the path of a 'config'"));
    };
    match compose_environment(db, db.file(&path_from(db, file, name))) {
        Ok(environment) => {
            // Findings point into the suite, where the only trace of a target is this line.
            let mut environment = environment.clone();
            environment.service_spans.fill(config.start);
            environment.dependency_spans.fill(config.start);
            Ok(environment)
        }
        Err(fault) => {
            let line = fault.position.map(|at| format!("line {}: ", at.line)).unwrap_or_default();
            let cause =
                format!("the config of environment.source is unusable ({line}{})", fault.cause);
            Err(Fault::at(config, cause))
        }
    }
}

/// Shared by every suite that names the config.
#[salsa::tracked]
fn compose_environment(db: &dyn Db, config: File) -> Result<Environment, Fault> {
    let text = &config.content(db).as_ref()?.text;
    let root = yaml::parse(text)?.root.filter(|root| root.as_mapping().is_some());
    let root = root.ok_or_else(|| Fault::new(Default::default(), "it must be a mapping"))?;
    for key in ["services", "dependencies"] {
        if let Some(node) =
            root.get(key).filter(|node| node.as_mapping().is_none() && !node.is_null())
        {
            return Err(Fault::at(node, format!("'{key}' must be a mapping")));
        }
    }
    Environment::declared_in(catalogue(db), &root)
}
