//! The rows of a rule's edge cases, as they are stored and as `--values` gives them.

use lacuna_db::Content;
use lacuna_db::stored::{Error, Stored};
use lacuna_db::yaml::Node;
use lacuna_rules::Constraints;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Slot;

const MAX_ROWS: usize = 100;
const HEADER: &str = "\
# The one source of the suite beside it. Change a row, then run `lacuna rules edge-cases` again.
version: 1
rows:
";

#[derive(Clone, Debug)]
pub struct Dataset {
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub slot: Slot,
    pub value: Node,
    pub expected: Expected,
    /// In place of the rule's.
    pub message: Option<String>,
}

lacuna_db::named! {
    Expected { Accept "accept", Reject "reject", }
}

impl From<bool> for Expected {
    fn from(accepts: bool) -> Self {
        if accepts { Self::Accept } else { Self::Reject }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `rows`")]
struct Written {
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
    rows: Vec<WrittenRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with `slot` and `value`")]
struct WrittenRow {
    slot: Slot,
    #[serde(rename = "value")]
    _value: IgnoredAny,
    expected: Option<Expected>,
    message: Option<String>,
}

impl Dataset {
    /// A row that does not say what is expected gets that from the constraints.
    pub fn read(content: &Content, constraints: &Constraints) -> Result<Self, Error> {
        let stored = Stored::new(content)?;
        let nodes = stored.root.as_ref().map_or(&[][..], |root| root.list("rows"));
        if let Some(excess) = nodes.get(MAX_ROWS) {
            return Err(Error::at(Some(excess), too_many()));
        }
        let convert = |(written, node): (WrittenRow, &Node)| {
            let refuse = |message| Error::at(Some(node), message);
            let value = node.get("value").ok_or_else(|| refuse("a row needs a `value`"))?.clone();
            if value.texts().iter().any(|text| text.contains("${")) {
                return Err(refuse("a value may not have `${`, which starts a reference"));
            }
            let expected = written.expected.or(constraints.accepts(&value).map(Expected::from));
            let undecided = "the constraints do not decide this value; say what is `expected`";
            let expected = expected.ok_or_else(|| refuse(undecided))?;
            Ok(Row { slot: written.slot, value, expected, message: written.message })
        };
        let written = stored.read::<Written>()?.rows.into_iter().zip(nodes);
        Ok(Self { rows: written.map(convert).collect::<Result<_, _>>()? })
    }

    /// With the rows of `other` in place of its own, slot by slot.
    pub fn overlaid(mut self, other: Self) -> Result<Self, String> {
        self.rows.retain(|own| other.rows.iter().all(|row| row.slot != own.slot));
        self.rows.extend(other.rows);
        self.rows.sort_by_key(|row| row.slot);
        (self.rows.len() <= MAX_ROWS).then_some(self).ok_or_else(too_many)
    }

    /// The rows that expect the opposite of what the constraints say.
    pub fn contradictions(&self, constraints: &Constraints) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| {
            constraints.accepts(&row.value).is_some_and(|it| Expected::from(it) != row.expected)
        })
    }

    pub fn to_yaml(&self) -> String {
        let line = |Row { slot, value, expected, message }: &Row| {
            let own = [
                ("slot", Node::text(slot.name())),
                ("value", value.clone()),
                ("expected", Node::text(expected.name())),
            ];
            let message = message.as_ref().map(|message| ("message", Node::text(message)));
            format!("  - {}\n", Node::mapping(own.into_iter().chain(message)).to_flow())
        };
        HEADER.to_owned() + &self.rows.iter().map(line).collect::<String>()
    }
}

fn too_many() -> String {
    format!("a dataset has at most {MAX_ROWS} rows")
}
