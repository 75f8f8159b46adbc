//! From a validation rule to a dataset, and from that to one suite with a step per row.

mod dataset;
mod domain;
mod matrix;
mod request;

use std::sync::Arc;

use camino::Utf8PathBuf;
use lacuna_db::Db;
use lacuna_db::yaml::{self, Node};
use lacuna_rules::{Constraints, Kind, Rule, approved_rule, citation};
use lacuna_suite::template::braced_names;
use lacuna_suite::{SUFFIX, folded_id, path_from, validate_edited};
use serde::Serialize;

pub use self::dataset::{Dataset, Expected, Row};
pub use self::matrix::Slot;
use self::request::Request;
use crate::assemble::{NewSuite, free_name, slug};

/// Marks a suite that is made from a dataset, and so may be made again.
const HEADER: &str = "# Made by `lacuna rules edge-cases` from its dataset.";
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
                "it needs `kind: validation`, and a `field` with a `name`, a `type` and bounds"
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

    /// Whether a suite with this text was made from this rule's dataset. Two ids can share a name.
    pub fn may_replace(&self, text: &str) -> bool {
        let cites = |root: Node| {
            root.at(&["metadata", "tags"])
                .is_some_and(|tags| tags.texts().contains(&&*citation(&self.rule.id)))
        };
        text.starts_with(HEADER) && yaml::root(text).is_none_or(cites)
    }

    /// The rows that the constraints give, and for each other slot why they give none.
    pub fn matrix(&self) -> (Dataset, Vec<(Slot, &'static str)>) {
        matrix::computed(self.constraints, self.request.value())
    }

    pub fn build(&self, dataset: &Dataset) -> Result<Built, String> {
        let mut steps = self.request.set_up();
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
        let header = format!("{HEADER}\n# Change {}.dataset.yaml, not this file.\n", self.name);
        let suite = NewSuite {
            header: &header,
            name: &self.name,
            description: &self.rule.text,
            tag: TAG,
            rules: std::slice::from_ref(&self.rule.id),
            variables: variables.all.iter().map(|(name, it)| (name.as_str(), it.clone())).collect(),
            steps,
        };
        let text = suite.text(self.db, &self.request.root);
        if text.len() as u64 > lacuna_db::MAX_YAML_BYTES {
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

/// The JSON of `rules edge-cases`. `open` are the slots that have no row, and why.
pub fn document<'a>(
    [suite, dataset_file]: [String; 2],
    held: bool,
    dataset: &'a Dataset,
    built: &'a Built,
    open: &'a [(Slot, &'static str)],
) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Document<'a> {
        schema_version: u32,
        suite: String,
        dataset: String,
        held: bool,
        rows: Vec<WireRow<'a>>,
        empty_slots: Vec<EmptySlot>,
    }
    #[derive(Serialize)]
    struct WireRow<'a> {
        #[serde(flatten)]
        row: &'a Row,
        step: Option<&'a String>,
        dropped: Option<&'a &'static str>,
    }
    #[derive(Serialize)]
    struct EmptySlot {
        slot: Slot,
        reason: &'static str,
    }
    let rows = dataset.rows.iter().zip(&built.steps);
    let rows = rows
        .map(|(row, it)| WireRow { row, step: it.as_ref().ok(), dropped: it.as_ref().err() })
        .collect();
    let empty_slots = open.iter().map(|&(slot, reason)| EmptySlot { slot, reason }).collect();
    Document { schema_version: 1, suite, dataset: dataset_file, held, rows, empty_slots }
}

/// Those that the request uses, then the dataset's own.
struct Variables {
    all: Vec<(String, Node)>,
    inherited: usize,
    /// Every name that the request's suite sets, since the runner would let it win.
    taken: Vec<String>,
}

impl Variables {
    fn new(request: &Request, set_up: &[Node]) -> Self {
        let all = request.variables(set_up);
        Self { inherited: all.len(), all, taken: request.names_set() }
    }

    fn placeholder(&mut self, column: &str, text: &str) -> Node {
        let own = self.all[self.inherited..].iter().find(|(_, value)| value.as_str() == Some(text));
        let name = own.map(|(name, _)| name.clone()).unwrap_or_else(|| {
            let name = free_name(column, '_', |name| self.taken.iter().any(|taken| taken == name));
            self.taken.push(name.clone());
            self.all.push((name.clone(), Node::text(text)));
            name
        });
        Node::text(format!("{{{name}}}"))
    }
}
