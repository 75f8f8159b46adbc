//! What has changed in the database, so that only what it can reach is asked for again.

use rustc_hash::FxHashSet;

use crate::{File, Topic};

/// What findings are asked for, and what they may rest on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// It changes when it is edited, and when it joins or leaves a set.
    File(File),
    /// It changes when a file starts or stops being about it, and when its evidence does.
    Topic(Topic),
}

#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// Something changed that any query may have read, such as a setting.
    pub everything: bool,
    pub subjects: FxHashSet<Subject>,
}

impl Changes {
    pub fn everything() -> Self {
        Self { everything: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        !self.everything && self.subjects.is_empty()
    }

    pub fn files(&self) -> impl Iterator<Item = File> {
        self.subjects.iter().filter_map(|subject| match subject {
            Subject::File(file) => Some(*file),
            Subject::Topic(_) => None,
        })
    }

    pub fn add(&mut self, more: &Self) {
        if self.everything || more.everything {
            *self = Self::everything();
        } else {
            self.subjects.extend(more.subjects.iter().cloned());
        }
    }
}
