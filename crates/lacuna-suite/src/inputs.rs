//! What each step rests on: earlier captures, scripts and variables.
//!
//! Few suites are ever asked for this, so it is worked out from a parse of its own.

use lacuna_db::{Db, File};
use lacuna_yaml::Node;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::template::{braced_names, script_assignments};
use crate::{Script, Suite, catalogue, declared, path_from};

/// Of one step.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Wiring {
    /// The earlier steps that set the placeholders which it uses, by index.
    pub providers: Vec<usize>,
    /// The services whose address it uses, directly or through a script, by index.
    pub services: Vec<usize>,
}

/// Index for index with the steps of the [`declared`] suite.
#[salsa::tracked(returns(deref))]
pub fn wiring(db: &dyn Db, file: File) -> Vec<Wiring> {
    let Some((suite, root)) = tree(db, file) else { return Vec::new() };
    let services: FxHashMap<_, _> = suite.services.iter().map(String::as_str).zip(0..).collect();
    let (mut all, mut setters) = (Vec::<Wiring>::new(), FxHashMap::default());
    for (index, step) in root.list("steps").iter().enumerate() {
        let (script, mut texts) = (script(db, file, step), meaningful(step));
        texts.extend(script);
        let read = script
            .into_iter()
            .flat_map(|code| code.split("Vars[\"").skip(1))
            .filter_map(|it| it.split('"').next());
        let names =
            texts.iter().flat_map(|text| braced_names(text)).map(|(_, name)| name).chain(read);
        let mut providers: Vec<usize> =
            names.filter_map(|name| setters.get(name).copied()).collect();
        providers.sort_unstable();
        providers.dedup();

        let named = texts.iter().flat_map(|text| text.split("svc::").skip(1));
        let named = named.filter_map(|rest| {
            rest.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it)).next()
        });
        let passed_on = providers.iter().flat_map(|&provider| all[provider].services.iter());
        let mut own: Vec<usize> =
            named.filter_map(|name| services.get(name)).chain(passed_on).copied().collect();
        own.sort_unstable();
        own.dedup();
        all.push(Wiring { providers, services: own });

        let captured =
            step.get("capture").into_iter().flat_map(Node::entries).map(|(name, ..)| name);
        let assigned = script.into_iter().flat_map(script_assignments).flatten();
        setters.extend(captured.chain(assigned).map(|name| (name, index)));
    }
    all
}

/// A hash of each step of the [`declared`] suite, with its script and the variables that it uses.
/// Comments, layout and its description are no part of it. Recorded runs store these, so how they
/// are made must never change.
#[salsa::tracked(returns(deref))]
pub fn step_hashes(db: &dyn Db, file: File) -> Vec<u64> {
    let Some((_, root)) = tree(db, file) else { return Vec::new() };
    let variables = root.get("variables").into_iter().flat_map(Node::entries);
    let variables: FxHashMap<_, _> = variables.map(|(name, _, value)| (name, value)).collect();
    let hash = |step: &Node| {
        let mut hasher =
            Sha256::new_with_prefix(step.keeping(|key| key != "description").canonical());
        // Git may check a file out with either line end.
        hasher.update(
            Node::text(script(db, file, step).unwrap_or_default().replace("\r\n", "\n"))
                .canonical(),
        );
        let mut used: Vec<_> =
            meaningful(step).into_iter().flat_map(braced_names).map(|(_, name)| name).collect();
        used.sort_unstable();
        used.dedup();
        used.iter()
            .filter_map(|name| variables.get(name))
            .for_each(|it| hasher.update(it.canonical()));
        hasher.finalize()[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    };
    root.list("steps").iter().map(hash).collect()
}

fn tree(db: &dyn Db, file: File) -> Option<(&Suite, Node)> {
    Some((declared(db, file)?, lacuna_yaml::root(&file.content(db).as_ref().ok()?.text)?))
}

/// The texts of a step, without its description.
fn meaningful(step: &Node) -> Vec<&str> {
    step.entries()
        .filter(|(key, ..)| *key != "description")
        .flat_map(|(.., value)| value.texts())
        .collect()
}

/// The code that a step runs, whether it is in the suite or in a file.
fn script<'a>(db: &'a dyn Db, suite: File, step: &'a Node) -> Option<&'a str> {
    let fields = &catalogue(db).get(step.get("type")?.as_str()?)?.definition.fields;
    fields.iter().find_map(|(key, field)| {
        match (field.script.as_ref()?, step.get(key)?.as_str()?) {
            (Script::File, name) => {
                Some(db.file(&path_from(db, suite, name)).content(db).as_ref().ok()?.text.as_str())
            }
            (_, code) => Some(code),
        }
    })
}
