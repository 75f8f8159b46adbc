//! The statements and conditions of Starlark scripts, and how often fixtures reached them.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Db, File};
use lacuna_replay::{Hits, Site, Sites};

use crate::quirks;
use crate::report::{Files, Tally};

#[derive(Debug, PartialEq)]
pub(crate) struct Script {
    pub(crate) path: Utf8PathBuf,
    /// In source order.
    pub(crate) statements: Vec<(Site, Reached)>,
    /// When true, and when false.
    pub(crate) conditions: Vec<(Site, [Reached; 2])>,
    /// Those that ran it.
    pub(crate) files: Files,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Reached {
    pub(crate) hits: u64,
    pub(crate) files: Files,
}

#[salsa::tracked]
fn script_sites(db: &dyn Db, file: File) -> Result<Sites, String> {
    let path = file.path(db).as_str();
    let source = file.content(db).as_ref().map_err(|fault| {
        format!("read starlark script {path:?}: {}", quirks::read_error(path, fault))
    })?;
    lacuna_replay::sites(&source.text)
        .map_err(|cause| format!("parse starlark script {path:?} for coverage: {cause}"))
}

/// The scripts that can be read, and what is wrong with the others. `runs` has the hits of each
/// script by fixture file, in the order of those files.
pub(crate) fn measure<'a>(
    db: &dyn Db,
    runs: &BTreeMap<&'a Utf8Path, Vec<(u32, &Hits)>>,
) -> (Vec<Script>, Vec<(&'a Utf8Path, String)>) {
    let (mut scripts, mut faults) = (Vec::new(), Vec::new());
    // As text, since paths sort by their parts.
    let mut runs: Vec<_> = runs.iter().collect();
    runs.sort_by_key(|(path, _)| path.as_str());
    for (&path, runs) in runs {
        if path.as_str().contains("{{") {
            let cause = "is templated; starlark coverage cannot statically register it";
            faults.push((path, format!("host.starlark.run script {:?} {cause}", path.as_str())));
        }
        match script_sites(db, db.file(path)) {
            Ok(sites) => scripts.push(Script::new(path, sites, runs)),
            Err(message) => faults.push((path, message.clone())),
        }
    }
    (scripts, faults)
}

impl Script {
    fn new(path: &Utf8Path, sites: &Sites, runs: &[(u32, &Hits)]) -> Self {
        let mut script = Self {
            path: path.to_owned(),
            statements: sites
                .statements
                .iter()
                .map(|it| (it.clone(), Default::default()))
                .collect(),
            conditions: sites
                .conditions
                .iter()
                .map(|it| (it.clone(), Default::default()))
                .collect(),
            files: Files::default(),
        };
        for &(file, hits) in runs {
            script.files.add(file);
            let statements = script.statements.iter_mut().map(|(_, reached)| reached);
            let outcomes = script.conditions.iter_mut().flat_map(|(_, outcomes)| outcomes);
            let counted = statements.zip(&hits.statements);
            for (reached, &hits) in counted.chain(outcomes.zip(hits.conditions.as_flattened())) {
                if hits > 0 {
                    reached.hits += hits;
                    reached.files.add(file);
                }
            }
        }
        script
    }

    pub(crate) fn statement_tally(&self) -> Tally {
        self.statements.iter().map(|(_, reached)| reached.hits > 0).collect()
    }

    pub(crate) fn outcome_tally(&self) -> Tally {
        self.conditions.iter().flat_map(|(_, outcomes)| outcomes).map(|it| it.hits > 0).collect()
    }
}
