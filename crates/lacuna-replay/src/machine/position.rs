//! Which states are active, and how a target leads to new ones.

use std::fmt;

use lacuna_story::{Map, State, StateKind, Story, is_inside};

use super::{Machine, NO_SLOTS};
use crate::{Result, Stop, template};

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Position<'a> {
    /// One, or one for each region of `parallel`, in the order of their names.
    pub(super) leaves: Vec<&'a str>,
    pub(super) parallel: Option<&'a str>,
}

impl<'a> Position<'a> {
    pub(super) fn at(leaf: &'a str) -> Self {
        Self { leaves: vec![leaf], parallel: None }
    }

    pub(super) fn contains(&self, state: &str) -> bool {
        self.leaves.iter().any(|leaf| *leaf == state || is_inside(leaf, state))
    }

    /// `None` in a parallel state.
    pub(super) fn leaf(&self, story: &'a Story) -> Option<&'a State> {
        story.states.get(*self.leaves.first()?).filter(|_| self.parallel.is_none())
    }

    /// Every active state, each before those inside it.
    pub(super) fn states(&self, story: &'a Story) -> Vec<(&'a str, &'a State)> {
        let mut states: Vec<_> = self.leaves.iter().flat_map(|leaf| story.lineage(leaf)).collect();
        states.sort_by_key(|&(path, _)| path);
        states.dedup_by_key(|&mut (path, _)| path);
        states
    }
}

/// As fixtures write it: a path, or `parent#leaf|leaf`.
impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parallel.iter().try_for_each(|parent| write!(f, "{parent}#"))?;
        f.write_str(&self.leaves.join("|"))
    }
}

impl<'a> Machine<'a> {
    /// `written` is taken as it is: it need be no state, and does not lead to an `initial`.
    pub(super) fn start_at(&mut self, written: &'a str) -> Result<()> {
        self.position = match written.split_once('#') {
            Some((parent, leaves)) => {
                Position { leaves: leaves.split('|').collect(), parallel: Some(parent) }
            }
            None if written.is_empty() && self.is_full => {
                self.position_of(&self.story.root, NO_SLOTS)?
            }
            None => Position::at(written),
        };
        Ok(())
    }

    pub(super) fn state(&self, path: &str) -> Result<(&'a str, &'a State)> {
        let found = self.story.states.get_key_value(path);
        let (path, state) =
            found.ok_or_else(|| Stop::failed(format!("there is no state `{path}`")))?;
        Ok((path, state))
    }

    /// Where a transition to `target` ends, from the present position.
    pub(super) fn position_of(&self, target: &str, slots: &Map) -> Result<Position<'a>> {
        let leaf = self.descend(target, slots)?;
        let is_parallel = |(_, state): &(_, &State)| state.kind == StateKind::Parallel;
        let is_entered =
            |(path, _): &(&str, _)| *path == leaf || self.position.parallel == Some(path);
        let Some((parent, _)) = self.story.lineage(leaf).find(is_parallel).filter(is_entered)
        else {
            return Ok(Position::at(leaf));
        };
        let stays = self.position.parallel == Some(parent) && leaf != parent;
        let prefix = format!("{parent}.");
        let inside = self.story.states.range(prefix.clone()..).map(|(path, _)| path.as_str());
        let inside = inside.take_while(|path| path.starts_with(&prefix));
        let mut leaves = Vec::new();
        for region in inside.filter(|path| !path[prefix.len()..].contains('.')) {
            let is_here = |leaf: &&str| *leaf == region || is_inside(leaf, region);
            let kept = self.position.leaves.iter().copied().filter(|_| stays);
            let known = std::iter::once(leaf).chain(kept).find(is_here);
            leaves.push(known.map_or_else(|| self.descend(region, slots), Ok)?);
        }
        let nests = |leaf: &&'a str| self.story.lineage(leaf).filter(is_parallel).count() > 1;
        if leaves.is_empty() || leaves.iter().any(nests) {
            return Err(Stop::unsupported("a parallel state that is empty or inside another"));
        }
        Ok(Position { leaves, parallel: Some(parent) })
    }

    /// Follows `initial` down to a leaf or a parallel state.
    fn descend(&self, path: &str, slots: &Map) -> Result<&'a str> {
        let (mut path, mut state) = self.state(path)?;
        while !state.initial.is_empty() && state.kind == StateKind::Compound {
            let child = template::render_view(self.scope(slots), &state.initial)?;
            (path, state) = self.state(&format!("{path}.{}", child.trim().replace('/', ".")))?;
        }
        Ok(path)
    }
}
