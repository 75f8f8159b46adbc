//! A file system in memory, for the tests of every crate.

use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{DirEntry, FileKind, ReadSeek, Signature, Stat, System};

/// A directory exists while a file is under it. There are no links.
#[derive(Default)]
pub struct MemorySystem(Mutex<State>);

#[derive(Default)]
struct State {
    files: BTreeMap<Utf8PathBuf, Stored>,
    writes: u64,
}

struct Stored {
    bytes: Arc<[u8]>,
    inode: u64,
    stamp: u64,
}

impl MemorySystem {
    pub fn with_files(files: &[(&str, &str)]) -> Arc<Self> {
        let system = Self::default();
        files.iter().for_each(|(path, text)| system.write(path, text));
        Arc::new(system)
    }

    /// Creates the file, or overwrites it in place.
    pub fn write(&self, path: impl AsRef<Utf8Path>, bytes: impl AsRef<[u8]>) {
        let mut state = self.0.lock().unwrap();
        state.writes += 1;
        let stamp = state.writes;
        let inode = state.files.get(path.as_ref()).map_or(stamp, |stored| stored.inode);
        let stored = Stored { bytes: bytes.as_ref().into(), inode, stamp };
        state.files.insert(path.as_ref().to_owned(), stored);
    }

    pub fn append(&self, path: impl AsRef<Utf8Path>, bytes: impl AsRef<[u8]>) {
        let before = self.read(&path).unwrap_or_default();
        self.write(path, [&before, bytes.as_ref()].concat());
    }

    pub fn read(&self, path: impl AsRef<Utf8Path>) -> Option<Arc<[u8]>> {
        self.0.lock().unwrap().files.get(path.as_ref()).map(|stored| stored.bytes.clone())
    }

    /// Removes a file, or a directory with all it holds.
    pub fn remove(&self, path: impl AsRef<Utf8Path>) {
        self.0.lock().unwrap().files.retain(|known, _| !known.starts_with(path.as_ref()));
    }

    /// Moves a file, if it exists.
    pub fn rename(&self, from: impl AsRef<Utf8Path>, to: impl AsRef<Utf8Path>) {
        let mut state = self.0.lock().unwrap();
        if let Some(stored) = state.files.remove(from.as_ref()) {
            state.files.insert(to.as_ref().to_owned(), stored);
        }
    }
}

impl System for MemorySystem {
    fn stat(&self, path: &Utf8Path) -> io::Result<Stat> {
        let state = self.0.lock().unwrap();
        let (kind, inode, size, stamp) = match state.files.range(path.to_owned()..).next() {
            Some((found, stored)) if found == path => {
                (FileKind::File, stored.inode, stored.bytes.len() as u64, stored.stamp)
            }
            Some((found, _)) if found.starts_with(path) => (FileKind::Directory, 0, 0, 0),
            _ => return Err(io::ErrorKind::NotFound.into()),
        };
        let signature = Signature { identity: (0, inode), size, stamp: stamp.into() };
        Ok(Stat { kind, signature, recent: false })
    }

    fn open(&self, path: &Utf8Path) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(Cursor::new(self.read(path).ok_or(io::ErrorKind::NotFound)?)))
    }

    fn read_dir(&self, path: &Utf8Path) -> io::Result<Vec<DirEntry>> {
        self.stat(path)?;
        let state = self.0.lock().unwrap();
        let mut entries: Vec<DirEntry> = Vec::new();
        for known in state.files.range(path.to_owned()..).map(|(known, _)| known) {
            let Ok(below) = known.strip_prefix(path) else { break };
            let mut names = below.iter();
            let name = names.next().ok_or(io::ErrorKind::NotADirectory)?.to_owned();
            let kind = if names.next().is_some() { FileKind::Directory } else { FileKind::File };
            if entries.last().is_none_or(|last| last.name != name) {
                entries.push(DirEntry { name, name_is_utf8: true, kind });
            }
        }
        Ok(entries)
    }

    fn canonicalize(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        Ok(path.to_owned())
    }

    fn read_link(&self, _: &Utf8Path) -> Option<Utf8PathBuf> {
        None
    }
}
