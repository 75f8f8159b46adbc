//! From a validation rule to a dataset, and from that to one suite with a step per row.

mod dataset;
mod matrix;
mod request;
mod variables;
mod wire;

use std::sync::Arc;

use crate::{Constraints, Kind, Rule, StepsHash, approved_rule, citation};
use camino::Utf8PathBuf;
use lacuna_db::Db;
use lacuna_suite::template::braced_names;
use lacuna_suite::{SUFFIX, folded_id, path_from, validate_edited};
use lacuna_yaml::{self as yaml, Node};

pub use self::dataset::{Dataset, Expected, Row};
pub use self::matrix::Slot;
use self::request::Request;
use self::variables::Variables;
pub use self::wire::document;
use crate::assemble::{NewSuite, free_name, slug};

/// Starts a suite that is made from a dataset. A hash of the rest follows, to show an edit.
const HEADER: &str = "# Made by `lacuna rules edge-cases` as ";
const TAG: &str = "edge-cases";
const USUAL_REFUSAL: u16 = 400;

/// A rule that has edge cases, with the request that they vary.
pub struct EdgeCases<'db> {
    db: &'db dyn Db,
    rule: &'db Arc<Rule>,
    constraints: &'db Constraints,
    request: Request,
    name: String,
}

pub struct Built {
    pub text: String,
    /// Index for index with the dataset: the id of the row's step, or why it has none.
    pub steps: Vec<Result<String, &'static str>>,
}

impl<'db> EdgeCases<'db> {
    /// `step` narrows the search for the request. An error is a clause.
    pub fn new(db: &'db dyn Db, id: &str, step: Option<&str>) -> Result<Self, String> {
        let rule = approved_rule(db, id)?;
        let why_not = match (rule.kind, &rule.field) {
            (Some(Kind::Validation) | None, Some(constraints)) => match constraints.fault() {
                Some(fault) => format!("in its `field`, {fault}"),
                None => {
                    let request = Request::find(db, rule, &constraints.name, step)?;
                    let name = format!("{}-{TAG}", slug(id));
                    return Ok(Self { db, rule, constraints, request, name });
                }
            },
            (Some(Kind::Validation) | None, None) => {
                "it needs a `field` in the rule book, such as `field: { name: quantity, type: integer, min: 1, max: 10 }`"
                    .into()
            }
            (Some(Kind::Permission), _) => {
                "a permission rule needs a matrix of roles, not of values".into()
            }
            (Some(Kind::StateTransition), _) => {
                "a state-transition rule needs a set-up of its own for each case".into()
            }
            (Some(Kind::Calculation), _) => {
                "a calculation needs a worked result for each case, which no bound gives".into()
            }
            (Some(Kind::Other), _) => "only a validation rule has bounds to test".into(),
        };
        Err(format!("rule '{id}' has no edge cases: {why_not}"))
    }

    pub fn rule(&self) -> &Rule {
        self.rule
    }

    pub fn constraints(&self) -> &Constraints {
        self.constraints
    }

    /// Beside the suite of the request.
    pub fn suite_path(&self) -> Utf8PathBuf {
        path_from(self.db, self.request.file, &format!("{}{SUFFIX}", self.name))
    }

    pub fn dataset_path(&self) -> Utf8PathBuf {
        path_from(self.db, self.request.file, &format!("{}.dataset.yaml", self.name))
    }

    /// Why a suite with this text may not be replaced, if it may not. Two ids can share a name.
    pub fn why_kept(&self, text: &str) -> Option<&'static str> {
        let root = yaml::root(text);
        let tags = root.as_ref().and_then(|root| root.at(&["metadata", "tags"])).map(Node::texts);
        let is_own = tags.is_some_and(|tags| tags.contains(&&*citation(&self.rule.id)));
        match text.strip_prefix(HEADER).zip(root.as_ref().filter(|_| is_own)) {
            None => Some("it was not made for this rule, and is left as it is"),
            Some((rest, root)) if rest.starts_with(&StepsHash::of(root).to_string()) => None,
            Some(_) => Some(
                "it was edited, and is left as it is; change the dataset, and delete this file",
            ),
        }
    }

    /// The rows that the constraints give, and for each other slot why they give none.
    pub fn matrix(&self) -> (Dataset, Vec<(Slot, &'static str)>) {
        matrix::computed(self.constraints, self.request.value())
    }

    pub fn build(&self, dataset: &Dataset) -> Result<Built, String> {
        let mut steps = self.request.set_up(self.db);
        let mut variables = Variables::new(&self.request, &steps);
        let mut ids = Vec::new();
        for row in &dataset.rows {
            let is_taken = |id: &str| {
                let mut taken = steps.iter().filter_map(|step| step.get("id")?.as_str());
                taken.any(|taken| folded_id(taken) == folded_id(id))
            };
            let id = free_name(row.slot.name(), '-', is_taken);
            let step = self.step(&id, row, &mut variables);
            ids.push(step.map(|step| steps.push(step)).map(|()| id));
        }
        if ids.iter().all(Result::is_err) {
            return Err("no row of the dataset can fail, so there is no suite to make".to_owned());
        }
        let suite = NewSuite {
            name: &self.name,
            description: &self.rule.text,
            tags: &[TAG, &self.constraints.tag()],
            rules: std::slice::from_ref(&self.rule.id),
            variables: variables.all.iter().map(|(name, it)| (name.as_str(), it.clone())).collect(),
            steps,
        };
        let body = suite.text(self.db, &self.request.root);
        let hash = StepsHash::of(&yaml::root(&body).ok_or("the suite would nest too deeply")?);
        let text =
            format!("{HEADER}{hash}.\n# Change {}.dataset.yaml, not this file.\n{body}", self.name);
        if text.len() as u64 > lacuna_yaml::MAX_YAML_BYTES {
            return Err("the suite would be over 1 MiB".to_owned());
        }
        match validate_edited(self.db, self.request.file, &text).faults.first() {
            Some(fault) => Err(format!("the suite would be invalid: {}", fault.summary())),
            None => Ok(Built { text, steps: ids }),
        }
    }

    fn step(&self, id: &str, row: &Row, variables: &mut Variables) -> Result<Node, &'static str> {
        let expect = match row.expected {
            Expected::Accept => self.request.accepted(),
            Expected::Reject => {
                let message = row.message.as_ref().or(self.constraints.message.as_ref());
                let message = message.filter(|message| !message.trim().is_empty());
                let message =
                    message.ok_or("with no expected message, any refusal would pass it")?;
                if row.value.as_str().is_some_and(|value| value.contains(message.as_str())) {
                    return Err("a reply that only repeats the value would pass it");
                }
                Some(Node::mapping([
                    ("status", Node::plain(self.constraints.status.unwrap_or(USUAL_REFUSAL))),
                    ("bodyContains", variables.placeholder("expected", message)),
                ]))
            }
        };
        // The runner would fill in a `{name}` in the value, but not in what a variable holds.
        let shield = |value: &Node| match value.as_str() {
            Some(text) if braced_names(text).next().is_some() => {
                variables.placeholder("value", text)
            }
            _ => value.clone(),
        };
        let request = self.request.sending(&row.value, shield)?;
        let request = request.entries().map(|(key, _, value)| (key, value.clone()));
        let expect = expect.map(|expect| ("expect", expect));
        Ok(Node::mapping([("id", Node::text(id))].into_iter().chain(request).chain(expect)))
    }
}
