//! The compose config that `environment.source` names.

use lacuna_db::{Db, File};
use lacuna_yaml::{self as yaml, Node};

use super::environment::declared;
use super::place::{Place, Source};
use super::{Checker, Code, Site, Validation};
use crate::read::required_text;
use crate::{Fault, Language, catalogue, path_from};

#[derive(PartialEq, Eq)]
struct Config {
    root: Node,
    validation: Validation,
}

impl<'a> Checker<'a> {
    /// The faults of the config are shown where the suite names it.
    pub(super) fn declare_external_targets(&mut self, source: &Place<'_, 'a>) {
        let was_incomplete = std::mem::replace(&mut self.targets.incomplete, true);
        let (Some(Site { db, file }), Some(place), Some(name)) =
            (self.site, source.get("config"), required_text(source.node, "config"))
        else {
            return;
        };
        let Config { root, validation } = match config(db, db.file(&path_from(db, file, name))) {
            Ok(config) => config,
            Err(fault) => {
                let line = fault.position.map(|at| format!("line {}: ", at.line));
                let message = || {
                    format!("the config is unusable: {}{}", line.unwrap_or_default(), fault.cause)
                };
                self.out.report(Code::InvalidConfig, &place, message);
                return;
            }
        };
        let (services, dependencies) = declared(root);
        self.targets.services.extend(services);
        self.targets.dependencies.extend(dependencies);
        self.targets.incomplete = was_incomplete;
        for fault in &validation.faults {
            let message =
                || format!("line {} of the config: {}", fault.position.line, fault.message);
            let reported = self.out.report(Code::InvalidConfig, &place, message);
            reported.about(fault.code.name()).about(&fault.key).hint(|| fault.hint.clone());
        }
    }
}

/// Shared by every suite that names the file.
#[salsa::tracked]
fn config(db: &dyn Db, file: File) -> Result<Config, Fault> {
    let text = &file.content(db).as_ref()?.text;
    let document = yaml::parse(text)?;
    if let Some(position) = document.next_document {
        return Err(Fault::new(position, "it must be one YAML document"));
    }
    let root = document.root.ok_or_else(|| Fault::new(Default::default(), "it is empty"))?;
    let mut checker = Checker::new(catalogue(db), None);
    checker.value(&Place::root(&Source::new(text), &root), &Language::get().compose_config);
    checker.site = Some(Site { db, file });
    let validation = checker.finish();
    Ok(Config { root, validation })
}
