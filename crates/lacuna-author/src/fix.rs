//! Closing a gap with a skeleton step, by one insertion that leaves the rest of the suite alone.

mod layout;
mod step;

use std::collections::HashSet;

use lacuna_db::yaml::{self, Node, Value};
use lacuna_db::{Db, File, LineIndex, Position};
use lacuna_suite::{Code, parsed, validate_edited, validation};

pub(crate) const MAX_SUITE_BYTES: usize = 1 << 20;

/// A target that no step asserts, by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap<'a> {
    Service(&'a str),
    Dependency(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub step_id: String,
    /// In bytes of the file's decoded text, which has no byte-order mark.
    pub offset: usize,
    pub position: Position,
    /// With the file's own line ends.
    pub inserted: String,
}

impl Fix {
    /// `text` is the one that the fix was made for.
    pub fn apply(&self, text: &str) -> String {
        [&text[..self.offset], &self.inserted, &text[self.offset..]].concat()
    }
}

/// Its message names no path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the suite cannot be analysed: {0}")]
    Unanalysable(String),
    #[error("the file has bytes that are not valid text; save it as UTF-8")]
    NotText,
    #[error("the suite declares no such service or dependency")]
    NoSuchTarget,
    #[error("no step type asserts a dependency of this type")]
    NoStepType,
    #[error("no step can target it: its name is empty, has a '{{', or is a service's too")]
    Unreachable,
    #[error("a step cannot be added without rewriting the suite; make 'steps' a plain list")]
    Layout,
    #[error("the new step would make the suite invalid: {0}")]
    Invalid(String),
}

/// Adds a step that asserts the target, after the last step of the suite.
pub fn fix(db: &dyn Db, file: File, gap: Gap<'_>) -> Result<Fix, Refusal> {
    let suite = parsed(db, file).as_ref();
    let suite = suite.map_err(|refused| Refusal::Unanalysable(refused.fault.summary()))?;
    let source = file.content(db).as_ref().ok().filter(|source| !source.lossy);
    let text = &source.ok_or(Refusal::NotText)?.text;
    let root = first_root(text).ok_or(Refusal::Layout)?;
    let step = step::for_gap(db, suite, &root, gap)?;

    // YAML has too many corners to be sure of a place, so each guess is parsed and compared.
    let (fix, edited) = layout::insertions(text, &root, &step.skeleton)
        .into_iter()
        .find_map(|(offset, inserted)| {
            let position = LineIndex::new(text).position(offset);
            let (title, step_id) = (step.title.clone(), step.id.clone());
            let fix = Fix { title, step_id, offset, position, inserted };
            let edited = fix.apply(text);
            adds_only(&root, &first_root(&edited)?, &step.id).then_some((fix, edited))
        })
        .ok_or(Refusal::Layout)?;
    if edited.len() > MAX_SUITE_BYTES {
        return Err(Refusal::Invalid("it would be over 1 MiB".to_owned()));
    }

    let (before, after) = (validation(db, file), validate_edited(db, file, &edited));
    let known: HashSet<_> =
        before.faults.iter().map(|it| (it.code, &it.subject, &it.key)).collect();
    if let Some(new) =
        after.faults.iter().find(|it| !known.contains(&(it.code, &it.subject, &it.key)))
    {
        return Err(Refusal::Invalid(new.message.clone()));
    }
    let is_marked = |it: &lacuna_suite::Diagnostic| {
        it.code == Code::StepUnfinished && it.pointer == format!("/steps/{}", suite.steps.len())
    };
    if after.warnings.iter().any(is_marked) { Ok(fix) } else { Err(Refusal::Layout) }
}

fn first_root(text: &str) -> Option<Node> {
    yaml::parse(text).ok()?.root
}

/// Whether `after` is `before` with one more step, which is last and has this id.
fn adds_only(before: &Node, after: &Node, id: &str) -> bool {
    fn others(root: &Node) -> Vec<&Node> {
        let entries = root.as_mapping().unwrap_or_default().iter();
        let others = entries.filter(|(key, _)| key.as_str() != Some("steps"));
        others.flat_map(|(key, value)| [key, value]).collect()
    }
    let Some((added, kept)) = steps(after).split_last() else { return false };
    added.get("id").and_then(Node::as_str) == Some(id)
        && all_same(steps(before).iter(), kept.iter())
        && all_same(others(before).into_iter(), others(after).into_iter())
}

fn steps(root: &Node) -> &[Node] {
    root.get("steps").and_then(Node::as_sequence).unwrap_or_default()
}

fn all_same<'a>(
    left: impl ExactSizeIterator<Item = &'a Node>,
    right: impl ExactSizeIterator<Item = &'a Node>,
) -> bool {
    left.len() == right.len() && left.zip(right).all(|(left, right)| same(left, right))
}

/// Equality, but for positions.
fn same(left: &Node, right: &Node) -> bool {
    match (&left.value, &right.value) {
        (Value::Scalar(left), Value::Scalar(right)) => left == right,
        (Value::Sequence(left), Value::Sequence(right)) => all_same(left.iter(), right.iter()),
        (Value::Mapping(left), Value::Mapping(right)) => {
            left.len() == right.len()
                && left.iter().zip(&**right).all(|(a, b)| same(&a.0, &b.0) && same(&a.1, &b.1))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests;
