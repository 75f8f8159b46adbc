//! The salsa database. Analyses add their own inputs to it as singletons.

use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};

use crate::files::Files;
use crate::{File, Listing, System};

#[salsa::db]
pub trait Db: salsa::Database {
    /// The input for an absolute path, read on first use. A missing file has one too.
    fn file(&self, path: &Utf8Path) -> File;

    /// With every symlink resolved, if it exists. Not tracked.
    fn real_path(&self, path: &Utf8Path) -> Utf8PathBuf;

    /// Whether a regular file is at this absolute path. Tracked, and reads no content.
    fn is_file(&self, path: &Utf8Path) -> bool;

    /// The names in the directory at this absolute path, read on first use. Tracked.
    fn listing(&self, directory: &Utf8Path) -> &Listing;
}

/// Clones share all state, and let other threads run queries. A write waits until they are dropped.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    pub(crate) files: Arc<Files>,
    pub(crate) system: Arc<dyn System>,
    executions: Arc<Mutex<Vec<salsa::DatabaseKeyIndex>>>,
}

impl Database {
    pub fn new(system: Arc<dyn System>) -> Self {
        let storage = salsa::Storage::new(None);
        Self { storage, files: Arc::default(), system, executions: Arc::default() }
    }

    /// A database that remembers which queries ran, for [`Database::take_executions`].
    pub fn recording(system: Arc<dyn System>) -> Self {
        let mut db = Self::new(system);
        let executions = db.executions.clone();
        db.storage = salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                executions.lock().unwrap().push(database_key);
            }
        })));
        db
    }

    /// The names of the queries that ran since the last call, in order.
    pub fn take_executions(&self) -> Vec<String> {
        let keys = std::mem::take(&mut *self.executions.lock().unwrap());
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
        self.file_input(path)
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
