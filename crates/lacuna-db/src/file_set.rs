//! The files that the project has found for an analysis.

use std::hash::BuildHasher;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxBuildHasher, FxHashSet};
use salsa::{Durability, Setter};

use crate::{Database, Db, File, Subject, Topic};

/// A file's group follows from its path alone, so no other file moves when it comes or goes.
const GROUPS: usize = 128;
const DURABILITY: Durability = Durability::MEDIUM;

#[salsa::input(debug)]
pub struct FileSet {
    #[returns(copy)]
    key: &'static str,
    /// What its files' paths are shown from.
    #[returns(deref)]
    pub base: Utf8PathBuf,
    /// What the config says under its key.
    #[returns(deref)]
    pub named: Vec<String>,
    /// A query over the whole set can sum up each of these by itself.
    #[returns(deref)]
    pub groups: Vec<Group>,
    /// Where discovery could not look, by path.
    #[returns(deref)]
    pub unlisted: Vec<(Utf8PathBuf, Unlisted)>,
}

#[salsa::input(debug)]
pub struct Group {
    /// Sorted by path, bytewise.
    #[returns(deref)]
    pub files: Vec<File>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unlisted {
    /// A path that was named does not exist.
    Missing,
    /// A path that was named is a file of no wanted kind.
    Unwanted,
    /// A folder that was named holds no wanted file.
    Empty,
    Folder(io::ErrorKind),
    NameNotUtf8,
}

impl FileSet {
    pub(crate) fn empty(db: &Database, key: &'static str) -> Self {
        let group = |_| Group::builder(Vec::new()).durability(DURABILITY).new(db);
        let groups = (0..GROUPS).map(group).collect();
        Self::builder(key, Utf8PathBuf::new(), Vec::new(), groups, Vec::new())
            .durability(DURABILITY)
            .new(db)
    }

    /// In an order that depends on their paths alone.
    pub fn files(self, db: &dyn Db) -> impl Iterator<Item = File> {
        self.groups(db).iter().flat_map(|group| group.files(db)).copied()
    }

    pub fn contains(self, db: &dyn Db, file: File) -> bool {
        self.groups(db)[group_of(file.path(db))].files(db).contains(&file)
    }

    /// It changes whenever one of the files does.
    pub fn topic(self, db: &dyn Db) -> Topic {
        Topic::new("set", self.key(db))
    }

    pub fn describe(self, db: &mut Database, base: &Utf8Path, named: &[String]) {
        if self.base(db) != base || self.named(db) != named {
            self.set_base(db).with_durability(DURABILITY).to(base.to_owned());
            self.set_named(db).with_durability(DURABILITY).to(named.to_vec());
            db.note_wide_change();
        }
    }

    /// Makes these the files, and sets only what differs. A file may be given twice.
    pub fn replace(
        self,
        db: &mut Database,
        files: &[File],
        unlisted: Vec<(Utf8PathBuf, Unlisted)>,
    ) {
        if self.unlisted(db) != unlisted {
            self.set_unlisted(db).with_durability(DURABILITY).to(unlisted);
            db.note_change(Subject::Topic(self.topic(db)));
        }
        let mut members = vec![Vec::new(); GROUPS];
        files.iter().for_each(|&file| members[group_of(file.path(db))].push(file));
        for (index, files) in members.into_iter().enumerate() {
            self.replace_group(db, index, files);
        }
    }

    /// Adds or removes one file, at a cost that the size of the set leaves nearly alone.
    pub fn include(self, db: &mut Database, file: File, is_member: bool) {
        let index = group_of(file.path(db));
        let others = self.groups(db)[index].files(db).iter().copied().filter(|it| *it != file);
        let mut files: Vec<_> = others.collect();
        if is_member {
            let path = file.path(db).as_str();
            files.insert(files.partition_point(|it| it.path(db).as_str() < path), file);
        }
        self.set_group(db, index, files);
    }

    fn replace_group(self, db: &mut Database, index: usize, mut files: Vec<File>) {
        files.sort_by_cached_key(|file| file.path(db).as_str());
        files.dedup();
        self.set_group(db, index, files);
    }

    fn set_group(self, db: &mut Database, index: usize, files: Vec<File>) {
        let group = self.groups(db)[index];
        if group.files(db) == files {
            return;
        }
        let after = FxHashSet::from_iter(files.iter().copied());
        let before =
            FxHashSet::from_iter(group.set_files(db).with_durability(DURABILITY).to(files));
        before.symmetric_difference(&after).for_each(|&file| db.note_change(Subject::File(file)));
        db.note_change(Subject::Topic(self.topic(db)));
    }
}

fn group_of(path: &Utf8Path) -> usize {
    FxBuildHasher.hash_one(path.as_str()) as usize % GROUPS
}
