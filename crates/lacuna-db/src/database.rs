//! The salsa database. Analyses add their own inputs to it as singletons.

use std::sync::{Arc, Mutex, RwLock};

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashSet;

use crate::files::Files;
use crate::topics::Index;
use crate::{Changes, File, FileSet, Listing, Subject, System, Topic};

#[salsa::db]
pub trait Db: salsa::Database {
    /// The input for an absolute path, read on first use. A missing file has one too.
    ///
    /// Nothing records who asked, so from now on a change to the file may reach any finding.
    fn file(&self, path: &Utf8Path) -> File;

    /// Empty until the project fills it.
    fn file_set(&self, key: &'static str) -> FileSet;

    /// In path order. A query that reads this runs again in every revision.
    fn files_about(&self, topic: &Topic) -> &[File];

    /// The topics that link to this one. A query that reads this runs again in every revision.
    fn topics_about(&self, topic: &Topic) -> Option<&FxHashSet<Topic>>;

    /// The absolute path that a variable of the environment holds. It never changes.
    fn path_variable(&self, name: &str) -> Option<Utf8PathBuf>;

    /// With every symlink resolved, if it exists. Not tracked.
    fn real_path(&self, path: &Utf8Path) -> Utf8PathBuf;

    /// Whether a regular file is at this absolute path. Tracked, and reads no content.
    fn is_file(&self, path: &Utf8Path) -> bool;

    /// The names in the directory at this absolute path, read on first use. Tracked.
    fn listing(&self, directory: &Utf8Path) -> &Listing;
}

/// What a database must be told, since it knows no file name and no process.
#[derive(Clone, Copy)]
pub struct Host {
    /// The most bytes that are read of a file with this name.
    pub size_limit: fn(&Utf8Path) -> u64,
    pub path_variable: fn(&str) -> Option<Utf8PathBuf>,
}

/// Clones share all state, and let other threads run queries. A write waits until they are dropped.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    pub(crate) files: Arc<Files>,
    pub(crate) system: Arc<dyn System>,
    pub(crate) host: Host,
    pub(crate) index: Arc<Index>,
    sets: Arc<RwLock<Vec<(&'static str, FileSet)>>>,
    changes: Arc<Mutex<Changes>>,
    /// `None` unless they are recorded.
    executions: Option<Arc<Mutex<Vec<salsa::DatabaseKeyIndex>>>>,
}

impl Database {
    pub fn new(system: Arc<dyn System>) -> Self {
        Self {
            storage: salsa::Storage::new(None),
            files: Arc::default(),
            system,
            host: Host { size_limit: |_| 16 << 20, path_variable: |_| None },
            index: Arc::default(),
            sets: Arc::default(),
            changes: Arc::new(Mutex::new(Changes::everything())),
            executions: None,
        }
    }

    /// To be called before any file is read.
    pub fn hosted_by(self, host: Host) -> Self {
        Self { host, ..self }
    }

    /// An empty database that is set up as this one is.
    pub fn sibling(&self) -> Self {
        let new = if self.executions.is_some() { Self::recording } else { Self::new };
        new(self.system.clone()).hosted_by(self.host)
    }

    /// What has changed since the last call. At first that is everything.
    pub fn take_changes(&mut self) -> Changes {
        let mut changes = std::mem::take(&mut *self.changes.lock().unwrap());
        for set in self.file_sets() {
            if changes.files().any(|file| set.contains(self, file)) {
                changes.subjects.insert(Subject::Topic(set.topic(self)));
            }
        }
        changes
    }

    pub fn note_change(&mut self, subject: Subject) {
        let mut changes = self.changes.lock().unwrap();
        if !changes.everything {
            changes.subjects.insert(subject);
        }
    }

    /// For an input that any query may have read.
    pub fn note_wide_change(&mut self) {
        *self.changes.lock().unwrap() = Changes::everything();
    }

    pub fn file_sets(&self) -> Vec<FileSet> {
        self.sets.read().unwrap().iter().map(|&(_, set)| set).collect()
    }

    /// A database that remembers which queries ran, for [`Database::take_executions`].
    pub fn recording(system: Arc<dyn System>) -> Self {
        let mut db = Self::new(system);
        let executions = db.executions.insert(Arc::default()).clone();
        db.storage = salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                executions.lock().unwrap().push(database_key);
            }
        })));
        db
    }

    /// The names of the queries that ran since the last call, in order.
    pub fn take_executions(&self) -> Vec<String> {
        let recorded = self.executions.as_ref().expect("a recording database");
        let keys = std::mem::take(&mut *recorded.lock().unwrap());
        let name = |key: &salsa::DatabaseKeyIndex| {
            salsa::Database::ingredient_debug_name(self, key.ingredient_index()).into_owned()
        };
        keys.iter().map(name).collect()
    }

    pub fn system(&self) -> &Arc<dyn System> {
        &self.system
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, path: &Utf8Path) -> File {
        self.file_input(path, true)
    }

    fn file_set(&self, key: &'static str) -> FileSet {
        let find = |sets: &[(&str, FileSet)]| Some(sets.iter().find(|it| it.0 == key)?.1);
        let known = find(&self.sets.read().unwrap());
        known.unwrap_or_else(|| {
            let mut sets = self.sets.write().unwrap();
            find(&sets).unwrap_or_else(|| sets.push_mut((key, FileSet::empty(self, key))).1)
        })
    }

    fn files_about(&self, topic: &Topic) -> &[File] {
        salsa::Database::report_untracked_read(self);
        self.index.files.get(topic).map_or(&[], |files| files)
    }

    fn topics_about(&self, topic: &Topic) -> Option<&FxHashSet<Topic>> {
        salsa::Database::report_untracked_read(self);
        self.index.linked.get(topic)
    }

    fn path_variable(&self, name: &str) -> Option<Utf8PathBuf> {
        (self.host.path_variable)(name)
    }

    fn real_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.system.canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }

    fn is_file(&self, path: &Utf8Path) -> bool {
        self.probe_input(path).is_file(self)
    }

    fn listing(&self, directory: &Utf8Path) -> &Listing {
        self.directory_input(directory).listing(self)
    }
}
