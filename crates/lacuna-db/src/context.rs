//! What one subject's findings rest on.

use std::cell::RefCell;
use std::ops::Range;

use crate::{Db, File, Subject, Topic};

/// A subject's findings are asked for again when it changes, when something that it watches does,
/// and when a setting or a file from [`Db::file`] does. So an analysis watches whatever else it
/// reads: the other files of a set, and the history.
pub struct Context<'db> {
    pub db: &'db dyn Db,
    needs: RefCell<Needs>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needs {
    pub watched: Vec<Subject>,
    /// The instants that "now" may move between without changing the findings.
    pub period: Range<i64>,
}

impl Needs {
    pub const ALWAYS: Range<i64> = i64::MIN..i64::MAX;
}

impl<'db> Context<'db> {
    pub fn new(db: &'db dyn Db) -> Self {
        Self { db, needs: RefCell::new(Needs { watched: Vec::new(), period: Needs::ALWAYS }) }
    }

    pub fn watch_file(&self, file: File) {
        self.watch_subject(Subject::File(file));
    }

    pub fn watch(&self, topic: Topic) {
        self.watch_subject(Subject::Topic(topic));
    }

    /// [`Db::files_about`], with the topic watched.
    pub fn files_about(&self, topic: Topic) -> &'db [File] {
        let files = self.db.files_about(&topic);
        self.watch(topic);
        files
    }

    /// Whether `now` has reached `deadline`. The findings lapse when that changes.
    pub fn has_passed(&self, deadline: i64, now: i64) -> bool {
        let period = &mut self.needs.borrow_mut().period;
        if now >= deadline {
            period.start = period.start.max(deadline);
        } else {
            period.end = period.end.min(deadline);
        }
        now >= deadline
    }

    pub fn into_needs(self) -> Needs {
        self.needs.into_inner()
    }

    fn watch_subject(&self, subject: Subject) {
        let watched = &mut self.needs.borrow_mut().watched;
        if watched.last() != Some(&subject) {
            watched.push(subject);
        }
    }
}
