//! The disk, with a watch set on the way to every path that is asked for.
//!
//! Only directories are watched, one by one, because editors save by rename. They are watched by
//! their real path, because two names for one directory would share a watch.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use crossbeam_channel::{Receiver, Sender, unbounded};
use lacuna_db::{DirEntry, FileKind, ReadSeek, Stat, System, paths};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::OsSystem;

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

pub(super) enum Notice {
    /// Something happened at this real path.
    Changed(Utf8PathBuf),
    /// Anything may have happened.
    Lost,
    /// Events can no longer be relied on.
    Failed(notify::Error),
}

pub(super) struct Follower(Mutex<State>);

struct State {
    watcher: RecommendedWatcher,
    notices: Sender<Notice>,
    /// Each followed directory as it was asked for, and its real path if it exists.
    followed: FxHashMap<Utf8PathBuf, Option<Utf8PathBuf>>,
    /// For each watched real directory, the paths it was asked for by.
    names: FxHashMap<Utf8PathBuf, BTreeSet<Utf8PathBuf>>,
    /// For each path that a link holds, the links.
    links: FxHashMap<Utf8PathBuf, FxHashSet<Utf8PathBuf>>,
}

impl Follower {
    pub(super) fn start() -> notify::Result<(Self, Receiver<Notice>)> {
        let (notices, receiver) = unbounded();
        let sender = notices.clone();
        let forward =
            move |event| translate(event).into_iter().for_each(|notice| _ = sender.send(notice));
        // Without access events, our own reads wake nothing.
        let watcher = RecommendedWatcher::new(
            forward,
            Config::default().with_event_kinds(EventKindMask::CORE),
        )?;
        let (followed, names, links) = Default::default();
        Ok((Self(Mutex::new(State { watcher, notices, followed, names, links })), receiver))
    }

    /// The paths, as they were asked for, that a change at a real path touches.
    ///
    /// What is at or under them is no longer followed, until the refresh asks for it again.
    pub(super) fn changed(&self, real: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
        let mut state = self.0.lock().unwrap();
        let names = |real| state.names.get(real).into_iter().flatten();
        let mut pending: Vec<_> = names(real).cloned().collect();
        if let (Some(parent), Some(name)) = (real.parent(), real.file_name()) {
            pending.extend(names(parent).map(|directory| directory.join(name)));
        }
        let mut touched = BTreeSet::new();
        while let Some(path) = pending.pop() {
            if touched.contains(&path) {
                continue;
            }
            if state.followed.contains_key(&path) {
                let below = state.links.iter().filter(|(target, _)| target.starts_with(&path));
                pending.extend(below.flat_map(|(_, links)| links).cloned());
                state.forget_under(&path);
            } else {
                pending.extend(state.links.get(&path).into_iter().flatten().cloned());
            }
            touched.insert(path);
        }
        touched
    }

    pub(super) fn forget_all(&self) {
        self.0.lock().unwrap().forget_under(Utf8Path::new(""));
    }

    fn follow(&self, path: &Utf8Path) {
        self.0.lock().unwrap().follow(path, MAX_LINKS);
    }
}

impl State {
    /// Makes sure of an event when `path` is created, changed, replaced or removed.
    fn follow(&mut self, path: &Utf8Path, links_left: usize) {
        let Some(parent) = path.parent() else { return };
        self.follow_directory(parent, links_left);
        if let Some(target) = OsSystem.read_link(path).filter(|_| links_left > 0) {
            let real_parent = self.followed.get(parent).cloned().flatten();
            let target = paths::resolve(real_parent.as_deref().unwrap_or(parent), target);
            self.follow(&target, links_left - 1);
            self.links.entry(target).or_default().insert(path.to_owned());
        }
    }

    /// Makes sure of an event for each of a directory's entries too.
    fn follow_directory(&mut self, directory: &Utf8Path, links_left: usize) {
        if self.followed.contains_key(directory) {
            return;
        }
        self.followed.insert(directory.to_owned(), None);
        self.follow(directory, links_left);
        let Some(real) = OsSystem.canonicalize(directory).ok().filter(|real| real.is_dir()) else {
            return;
        };
        if !self.names.contains_key(&real)
            && let Err(error) = self.watcher.watch(real.as_std_path(), RecursiveMode::NonRecursive)
        {
            // An ancestor may be closed to us, and a directory that just vanished sends an event.
            if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) {
                _ = self.notices.send(Notice::Failed(error));
            }
            return;
        }
        self.names.entry(real.clone()).or_default().insert(directory.to_owned());
        self.followed.insert(directory.to_owned(), Some(real));
    }

    fn forget_under(&mut self, path: &Utf8Path) {
        for (directory, real) in
            self.followed.extract_if(|directory, _| directory.starts_with(path))
        {
            let Some((real, names)) =
                real.as_ref().and_then(|real| Some((real, self.names.get_mut(real)?)))
            else {
                continue;
            };
            names.remove(&directory);
            if names.is_empty() {
                self.names.remove(real);
                // Fails if the directory is gone, and its watch with it.
                _ = self.watcher.unwatch(real.as_std_path());
            }
        }
    }
}

fn translate(event: notify::Result<notify::Event>) -> Vec<Notice> {
    let changed = |path: PathBuf| Utf8PathBuf::try_from(path).map_or(Notice::Lost, Notice::Changed);
    match event {
        Ok(event) if event.need_rescan() => vec![Notice::Lost],
        Ok(event) => event.paths.into_iter().map(changed).collect(),
        Err(error) => vec![Notice::Failed(error)],
    }
}

impl System for Follower {
    fn stat(&self, path: &Utf8Path) -> io::Result<Stat> {
        // `/dev/fd/63` and the like are not worth a watch on `/dev`.
        match OsSystem.stat(path) {
            Ok(stat) if stat.kind == FileKind::Special => Ok(stat),
            _ => {
                self.follow(path);
                OsSystem.stat(path)
            }
        }
    }

    /// Every caller has asked for [`System::stat`] first.
    fn open(&self, path: &Utf8Path) -> io::Result<Box<dyn ReadSeek>> {
        OsSystem.open(path)
    }

    fn read_dir(&self, path: &Utf8Path) -> io::Result<Vec<DirEntry>> {
        self.0.lock().unwrap().follow_directory(path, MAX_LINKS);
        OsSystem.read_dir(path)
    }

    fn canonicalize(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        OsSystem.canonicalize(path)
    }

    fn read_link(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        OsSystem.read_link(path)
    }
}
