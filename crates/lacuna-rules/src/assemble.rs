//! A new suite around given steps, with its environment taken from a suite that exists.

use crate::{REVIEW_TAG, Settings, citation};
use lacuna_db::Db;
use lacuna_yaml::Node;
use rustc_hash::FxHashSet;

const SECTIONS: [&str; 2] = ["services", "dependencies"];
const MAX_NAME: usize = 60;

pub struct NewSuite<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// They say where it came from.
    pub tags: &'a [&'a str],
    pub rules: &'a [String],
    pub variables: Vec<(&'a str, Node)>,
    pub steps: Vec<Node>,
}

impl NewSuite<'_> {
    /// The file must go in the folder of `donor`, whose paths start there.
    pub fn text(self, db: &dyn Db, donor: &Node) -> String {
        let review = Settings::installed(db).requires_review.then(|| REVIEW_TAG.to_owned());
        let tags = self
            .rules
            .iter()
            .map(|id| citation(id))
            .chain(self.tags.iter().map(|&tag| tag.to_owned()))
            .chain(review);
        let metadata = Node::mapping([
            ("name", Node::text(self.name)),
            ("description", Node::text(self.description)),
            ("tags", Node::sequence(tags.map(Node::text))),
        ]);
        let steps = Node::sequence(self.steps);
        let named: FxHashSet<_> = steps.texts().into_iter().collect();
        let sections = [
            ("metadata", Some(metadata)),
            ("environment", donor.get("environment").map(|it| environment(it, steps.items()))),
            ("listeners", donor.get("listeners").map(|it| it.keeping(|name| named.contains(name)))),
            ("variables", Some(Node::mapping(self.variables))),
            ("steps", Some(steps.clone())),
        ];
        let block = |(key, value): (_, Option<Node>)| {
            Some(Node::mapping([(key, value.filter(|value| !is_empty(value))?)]).to_block())
        };
        let blocks: Vec<_> = sections.into_iter().filter_map(block).collect();
        blocks.join("\n")
    }
}

fn is_empty(node: &Node) -> bool {
    node.entries().next().is_none() && node.items().is_empty()
}

/// With the targets of the steps, and those that these name in their `env`, which they need to start.
fn environment(whole: &Node, steps: &[Node]) -> Node {
    let declared: Vec<_> =
        SECTIONS.iter().filter_map(|key| whole.get(key)).flat_map(Node::entries).collect();
    let paths = [&["target"][..], &["avro", "schemaRegistry"]];
    let mut pending: Vec<_> = steps
        .iter()
        .flat_map(|step| paths.iter().filter_map(|path| step.at(path)?.as_str()))
        .collect();
    let mut needed = FxHashSet::default();
    while let Some(name) = pending.pop() {
        if needed.insert(name) {
            let own = declared.iter().filter(|(declared, ..)| *declared == name);
            let values = own.filter_map(|(_, _, it)| it.get("env")).flat_map(Node::entries);
            for value in values.filter_map(|(_, _, value)| value.as_str()) {
                pending.extend(declared.iter().map(|it| it.0).filter(|it| mentions(value, it)));
            }
        }
    }
    let trimmed = whole.entries().filter_map(|(key, _, value)| {
        if !SECTIONS.contains(&key) && key != "seed" {
            return Some((key, value.clone()));
        }
        Some((key, value.keeping(|name| needed.contains(name)))).filter(|(_, kept)| !is_empty(kept))
    });
    Node::mapping(trimmed)
}

/// Whether `name` is in `text`, and not as part of a longer name.
pub fn mentions(text: &str, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || "-_".contains(c);
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(continues) && !text[at + name.len()..].starts_with(continues)
    })
}

/// Lower-case letters, digits and `-`: safe as a file name on any system.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(MAX_NAME);
    match slug.trim_end_matches('-') {
        "" => "suite".to_owned(),
        slug => slug.to_owned(),
    }
}

/// `base`, or it with the first number from 2 that makes it free.
pub fn free_name(base: &str, joint: char, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number: u32| format!("{base}{joint}{number}"));
    let mut names = std::iter::once(base.to_owned()).chain(numbered);
    names.find(|name| !is_taken(name)).expect("only so many are taken")
}
