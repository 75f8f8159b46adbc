//! What a decision or a verdict is tied to.

use std::fmt;

use lacuna_db::{Db, File};
use lacuna_suite::{Script, catalogue, path_from};
use lacuna_yaml::{self as yaml, Node};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const BYTES: usize = 8;

/// Ledgers store it, so how it is made must never change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct StepsHash(String);

impl StepsHash {
    /// Sorts before every real one.
    pub(crate) const LEAST: Self = Self(String::new());

    fn new(text: &str) -> Self {
        Self(Sha256::digest(text)[..BYTES].iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Of what a tree means.
    pub fn of(node: &Node) -> Self {
        Self::new(&node.canonical())
    }

    /// For a decision on a set of suites, each with its path.
    pub fn of_all<'a>(suites: impl IntoIterator<Item = (&'a str, &'a Self)>) -> Self {
        Self::of(&Node::mapping(suites.into_iter().map(|(path, hash)| (path, Node::text(&hash.0)))))
    }
}

impl TryFrom<String> for StepsHash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_hash = text.len() == 2 * BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| Self(text.to_ascii_lowercase())).ok_or("a hash of steps is 16 hex digits")
    }
}

impl fmt::Display for StepsHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `None` if the file is not YAML. Comments, layout, metadata and the environment are no part of it.
#[salsa::tracked]
pub fn steps_hash(db: &dyn Db, file: File) -> Option<StepsHash> {
    reviewed_part(db, file).as_ref().map(StepsHash::of)
}

/// The steps, and what else decides what they do: the variables, and the text of script files.
pub fn reviewed_part(db: &dyn Db, file: File) -> Option<Node> {
    let root = yaml::root(&file.content(db).as_ref().ok()?.text)?;
    let mut part = root.keeping(|key| ["variables", "steps"].contains(&key));
    for name in root.list("steps").iter().filter_map(|step| script_file(db, step)) {
        // Git may check a file out with either line end.
        let text = db.file(&path_from(db, file, name)).content(db).as_ref();
        let text = text.map(|source| Node::text(source.text.replace("\r\n", "\n")));
        part = part.with(&["scripts", name], text.unwrap_or_else(|_| Node::plain("")));
    }
    Some(part)
}

fn script_file<'a>(db: &dyn Db, step: &'a Node) -> Option<&'a str> {
    let fields = &catalogue(db).get(step.get("type")?.as_str()?)?.definition.fields;
    let (key, _) = fields.iter().find(|(_, field)| field.script == Some(Script::File))?;
    step.get(key)?.as_str()
}
