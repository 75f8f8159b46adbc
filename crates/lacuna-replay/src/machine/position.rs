//! Which states are active, and how a target leads to new ones.

use std::fmt;

use lacuna_story::{State, StateKind, Story};

use super::Machine;
use crate::doubt::Doubt;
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

pub(super) fn is_inside(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.starts_with('.'))
}

impl<'a> Machine<'a> {
    pub(super) fn start_at(&mut self, written: &str) -> Result<()> {
        if written.is_empty() {
            return Err(Stop::not_run("it has no `initial_state`"));
        }
        self.position = if let Some((parent, leaves)) = written.split_once('#') {
            let leaves = leaves.split('|').map(|leaf| Ok(self.state(leaf)?.0));
            let parallel = Some(self.state(parent)?.0);
            Position { leaves: leaves.collect::<Result<_>>()?, parallel }
        } else {
            let (path, state) = self.state(&written.replace('/', "."))?;
            let has_inside = !state.initial.is_empty() || state.kind == StateKind::Parallel;
            let descends = has_inside && self.reading.assumes(Doubt::StartDescends);
            if descends { self.position_of(path)? } else { Position::at(path) }
        };
        self.follow_operation()
    }

    pub(super) fn state(&self, path: &str) -> Result<(&'a str, &'a State)> {
        let found = self.story.states.get_key_value(path);
        let (path, state) =
            found.ok_or_else(|| Stop::failed(format!("there is no state `{path}`")))?;
        Ok((path, state))
    }

    /// Where a transition to `target` ends, from the present position.
    pub(super) fn position_of(&self, target: &str) -> Result<Position<'a>> {
        let leaf = self.descend(target)?;
        let is_parallel = |(_, state): &(_, &State)| state.kind == StateKind::Parallel;
        let Some((parent, _)) = self.story.lineage(leaf).find(is_parallel) else {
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
            leaves.push(known.map_or_else(|| self.descend(region), Ok)?);
        }
        let nests = |leaf: &&'a str| self.story.lineage(leaf).filter(is_parallel).count() > 1;
        if leaves.is_empty() || leaves.iter().any(nests) {
            return Err(Stop::unsupported("a parallel state that is empty or inside another"));
        }
        Ok(Position { leaves, parallel: Some(parent) })
    }

    /// Follows `initial` down to a leaf or a parallel state.
    fn descend(&self, path: &str) -> Result<&'a str> {
        let (mut path, mut state) = self.state(path)?;
        while !state.initial.is_empty() && state.kind != StateKind::Parallel {
            let child = template::render_name(self.scope(&Default::default()), &state.initial)?;
            (path, state) = self.state(&format!("{path}.{}", child.replace('/', ".")))?;
        }
        Ok(path)
    }
}
