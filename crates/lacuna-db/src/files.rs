//! Files and directories as salsa inputs: created on demand, one per path for life, and set only
//! when they differ.

use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Durability, Setter};

use crate::content::read;
use crate::{Content, Database, FileKind, ReadFault, Stat, Subject, System};

#[salsa::input(debug)]
pub struct File {
    #[returns(deref)]
    pub path: Utf8PathBuf,
    pub content: Content,
}

#[salsa::input]
pub(crate) struct Probe {
    #[returns(copy)]
    pub(crate) is_file: bool,
}

#[salsa::input]
pub(crate) struct Directory {
    pub(crate) listing: Listing,
}

/// Sorted bytewise. What is no directory is [`ReadFault::Missing`].
pub type Listing = Result<Vec<String>, ReadFault>;

#[derive(Default)]
pub(crate) struct Files(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    files: FxHashMap<String, Known>,
    probes: FxHashMap<String, Probe>,
    listed: FxHashMap<String, Directory>,
    /// For every ancestor of a registered path, the names in it that lead to one.
    directories: FxHashMap<String, FxHashSet<Box<str>>>,
}

#[derive(Clone, Copy)]
struct Known {
    file: File,
    stat: Option<Stat>,
    /// Somebody has asked for it by name, so there is no telling what rests on it.
    is_named: bool,
}

impl Registry {
    fn note_ancestors(&mut self, path: &Utf8Path) {
        for entry in path.ancestors() {
            let (Some(parent), Some(name)) = (entry.parent(), entry.file_name()) else { break };
            if let Some(names) = self.directories.get_mut(parent.as_str()) {
                names.insert(name.into());
                break;
            }
            self.directories.insert(parent.to_string(), FxHashSet::from_iter([name.into()]));
        }
    }

    /// The registered paths under `path`, and the directories on the way to them.
    fn below(&self, path: &Utf8Path) -> Vec<Utf8PathBuf> {
        let (mut below, mut pending) = (Vec::new(), vec![path.to_owned()]);
        while let Some(directory) = pending.pop() {
            let names = self.directories.get(directory.as_str()).into_iter().flatten();
            pending.extend(names.map(|name| directory.join(&**name)));
            below.push(directory);
        }
        below.split_off(1)
    }

    fn all_paths(&self) -> impl Iterator<Item = &Utf8Path> {
        self.files.keys().chain(self.probes.keys()).chain(self.listed.keys()).map(Utf8Path::new)
    }
}

impl Database {
    /// Like [`crate::Db::file`], for the project and its front ends. No query may call it.
    pub fn member(&self, path: &Utf8Path) -> File {
        self.file_input(path, false)
    }

    pub(crate) fn file_input(&self, path: &Utf8Path, is_named: bool) -> File {
        if let Some(known) = self.registry().files.get_mut(path.as_str()) {
            known.is_named |= is_named;
            return known.file;
        }
        // Read outside the lock, so that threads load files side by side.
        let (stat, content) = read(&*self.system, path, (self.host.size_limit)(path));
        let mut registry = self.registry();
        registry.note_ancestors(path);
        let entry = registry.files.entry(path.to_string()).or_insert_with(|| {
            let builder = File::builder(path.to_owned(), content);
            let builder = builder.durability(Durability::MEDIUM);
            Known { file: builder.path_durability(Durability::HIGH).new(self), stat, is_named }
        });
        entry.is_named |= is_named;
        entry.file
    }

    pub(crate) fn probe_input(&self, path: &Utf8Path) -> Probe {
        let mut registry = self.registry();
        registry.note_ancestors(path);
        *registry.probes.entry(path.to_string()).or_insert_with(|| {
            Probe::builder(is_file(&*self.system, path)).durability(Durability::MEDIUM).new(self)
        })
    }

    pub(crate) fn directory_input(&self, path: &Utf8Path) -> Directory {
        let mut registry = self.registry();
        registry.note_ancestors(path);
        *registry.listed.entry(path.to_string()).or_insert_with(|| {
            Directory::builder(list(&*self.system, path)).durability(Durability::MEDIUM).new(self)
        })
    }

    /// The file at this path, if it has been read.
    pub fn known_file(&self, path: &Utf8Path) -> Option<File> {
        self.registry().files.get(path.as_str()).map(|known| known.file)
    }

    /// Every path that was asked for as a file.
    pub fn known_files(&self) -> Vec<Utf8PathBuf> {
        self.registry().files.keys().map(Utf8PathBuf::from).collect()
    }

    /// Looks again at every known file and directory at or under `path`, and at those that list it.
    pub fn refresh_files(&mut self, path: &Utf8Path) {
        self.refresh_file(path, true);
        path.ancestors().for_each(|entry| self.refresh_entry(entry));
        let below = self.registry().below(path);
        below.iter().for_each(|path| self.refresh_file(path, false));
    }

    /// Looks again at every known file, and reads those that may have changed.
    pub fn refresh_all_files(&mut self) {
        let paths: Vec<_> = self.registry().all_paths().map(Utf8Path::to_owned).collect();
        paths.iter().for_each(|path| self.refresh_file(path, false));
    }

    /// Lists the directory around `entry` only if it is wrong about it, so that a batch of changes
    /// in one directory lists it once.
    fn refresh_entry(&mut self, entry: &Utf8Path) {
        let (Some(parent), Some(name)) = (entry.parent(), entry.file_name()) else { return };
        let Some(directory) = self.registry().listed.get(parent.as_str()).copied() else { return };
        let exists = self.system.stat(entry).is_ok() || self.system.read_link(entry).is_some();
        let names = directory.listing(self).as_deref().unwrap_or_default();
        let is_listed = names.binary_search_by(|known| known.as_str().cmp(name)).is_ok();
        if exists != is_listed {
            self.refresh_listing(parent);
        }
    }

    fn refresh_listing(&mut self, path: &Utf8Path) {
        let Some(directory) = self.registry().listed.get(path.as_str()).copied() else { return };
        let now = list(&*self.system, path);
        if *directory.listing(self) != now {
            let _old = directory.set_listing(self).with_durability(Durability::MEDIUM).to(now);
            self.note_wide_change();
        }
    }

    fn refresh_file(&mut self, path: &Utf8Path, always_read: bool) {
        self.refresh_listing(path);
        let probe = self.registry().probes.get(path.as_str()).copied();
        if let Some(probe) = probe {
            let now = is_file(&*self.system, path);
            if probe.is_file(self) != now {
                probe.set_is_file(self).with_durability(Durability::MEDIUM).to(now);
                self.note_wide_change();
            }
        }

        let Some(known @ Known { file, .. }) = self.registry().files.get(path.as_str()).copied()
        else {
            return;
        };
        if !always_read
            && let Some(before) = known.stat.filter(|stat| !stat.recent)
            && self.system.stat(path).is_ok_and(|now| now.signature == before.signature)
        {
            return;
        }
        let (stat, content) = read(&*self.system, path, (self.host.size_limit)(path));
        self.registry().files.insert(path.to_string(), Known { stat, ..known });
        if *file.content(self) != content {
            // Never lowered: salsa will not backdate a result whose durability fell, so a
            // file's first edit would pass every firewall.
            let _old = file.set_content(self).with_durability(Durability::MEDIUM).to(content);
            match known.is_named {
                true => self.note_wide_change(),
                false => self.note_change(Subject::File(file)),
            }
        }
    }

    fn registry(&self) -> std::sync::MutexGuard<'_, Registry> {
        self.files.0.lock().unwrap()
    }
}

fn is_file(system: &dyn System, path: &Utf8Path) -> bool {
    system.stat(path).is_ok_and(|stat| stat.kind == FileKind::File)
}

fn list(system: &dyn System, path: &Utf8Path) -> Listing {
    let mut names: Vec<_> = system.read_dir(path)?.into_iter().map(|entry| entry.name).collect();
    names.sort_unstable();
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Db;
    use crate::testing::MemorySystem;

    #[test]
    fn a_listing_follows_its_directory() {
        let disk = MemorySystem::with_files(&[("/other", "")]);
        let mut db = Database::new(disk.clone());
        let names = |db: &Database| db.listing("/a/b".into()).clone().map(|names| names.join(" "));
        assert_eq!(names(&db), Err(ReadFault::Missing));

        disk.write("/a/b/y", "");
        db.refresh_files("/a".into());
        assert_eq!(names(&db).unwrap(), "y");

        disk.write("/a/b/x/deep", "");
        db.refresh_files("/a/b/x/deep".into());
        assert_eq!(names(&db).unwrap(), "x y");

        disk.remove("/a/b/y");
        db.refresh_files("/a/b/y".into());
        assert_eq!(names(&db).unwrap(), "x");

        disk.write("/a/b/z", "");
        db.refresh_all_files();
        assert_eq!(names(&db).unwrap(), "x z");
    }
}
