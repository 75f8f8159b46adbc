//! The set of source files, in groups, so that an edit is summed up again for one group only.

use std::hash::BuildHasher;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Database, Db, File};
use rustc_hash::FxBuildHasher;
use salsa::{Durability, Setter};

use crate::Unscanned;

/// A file's group follows from its path alone, so no other file moves when it comes or goes.
const GROUPS: usize = 128;

#[salsa::input(singleton)]
pub struct SourceSet {
    /// What reported paths are relative to. Only folders below it can make a path a test path.
    #[returns(deref)]
    pub(crate) base: Utf8PathBuf,
    #[returns(copy)]
    pub(crate) strict: bool,
    /// Empty until there is a file.
    #[returns(deref)]
    pub groups: Vec<Group>,
    /// Where discovery could not look.
    #[returns(deref)]
    pub(crate) unlisted: Vec<Unscanned>,
}

#[salsa::input(debug)]
pub struct Group {
    #[returns(deref)]
    pub(crate) files: Vec<File>,
}

impl SourceSet {
    /// Makes `files` the sources, and sets only what differs. A file may be given twice.
    pub fn install(
        db: &mut Database,
        base: &Utf8Path,
        strict: bool,
        files: &[File],
        unlisted: Vec<Unscanned>,
    ) {
        const MEDIUM: Durability = Durability::MEDIUM;
        let set = Self::try_get(db).unwrap_or_else(|| {
            Self::builder(base.to_owned(), strict, Vec::new(), Vec::new())
                .durability(MEDIUM)
                .new(db)
        });
        if set.base(db) != base {
            set.set_base(db).with_durability(MEDIUM).to(base.to_owned());
        }
        if set.strict(db) != strict {
            set.set_strict(db).with_durability(MEDIUM).to(strict);
        }
        if set.unlisted(db) != unlisted {
            set.set_unlisted(db).with_durability(MEDIUM).to(unlisted);
        }
        if set.groups(db).is_empty() && !files.is_empty() {
            let groups = (0..GROUPS).map(|_| Group::builder(Vec::new()).durability(MEDIUM).new(db));
            let groups = groups.collect();
            set.set_groups(db).with_durability(MEDIUM).to(groups);
        }

        let mut members = vec![Vec::new(); GROUPS];
        for &file in files {
            members[FxBuildHasher.hash_one(file.path(db).as_str()) as usize % GROUPS].push(file);
        }
        for (group, mut files) in set.groups(db).to_vec().into_iter().zip(members) {
            files.sort_unstable_by_key(|file| file.path(db).as_str());
            files.dedup();
            if group.files(db) != files {
                group.set_files(db).with_durability(MEDIUM).to(files);
            }
        }
    }
}

/// A path from the base, with `/`.
pub(crate) fn relative_path(db: &dyn Db, file: File) -> String {
    lacuna_db::paths::relative(SourceSet::get(db).base(db), file.path(db))
}
