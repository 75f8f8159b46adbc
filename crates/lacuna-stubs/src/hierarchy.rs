//! Whether a subclass overrides a method.
//!
//! There is no type checker here, so a base is found by its name and by the module that it is said
//! to come from. Where two classes fit as well, neither is excused.

use lacuna_db::{Db, File};
use lacuna_syntax::Language;
use lacuna_syntax::hierarchy::{Base, Fit};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::role::Signature;
use crate::headers::{Mention, files_that};
use crate::outline::{Class, outline};
use crate::set::sources;
use crate::test_code::is_test_file;

/// A file, and an index into its classes.
type ClassId = (File, usize);

/// The classes of a file. It has no positions, so most edits stop here.
#[derive(Debug, Default, PartialEq, Eq)]
struct Classes {
    all: Vec<Class>,
    /// Those that can be a base, in source order.
    by_name: FxHashMap<String, Vec<usize>>,
    /// For the name of a base, each class that has it and its place among that class's bases.
    by_base: FxHashMap<String, Vec<(usize, usize)>>,
}

#[salsa::tracked]
fn classes(db: &dyn Db, file: File) -> Classes {
    let mut classes = Classes { all: outline(db, file).classes.clone(), ..Classes::default() };
    for (index, class) in classes.all.iter_mut().enumerate() {
        class.members.sort_unstable();
        if !class.is_leaf {
            classes.by_name.entry(class.name.clone()).or_default().push(index);
        }
        for (place, base) in class.bases.iter().enumerate() {
            classes.by_base.entry(base.name.clone()).or_default().push((index, place));
        }
    }
    classes
}

/// No real hierarchy needs more, and a hostile one could make the searches of a file quadratic.
const STEPS_PER_FILE: usize = 1_000_000;

/// Searches for the overrides of one file's methods.
pub(crate) struct Overrides<'db> {
    db: &'db dyn Db,
    file: File,
    language: Language,
    steps_left: usize,
}

impl<'db> Overrides<'db> {
    pub(crate) fn new(db: &'db dyn Db, file: File, language: Language) -> Self {
        Self { db, file, language: language.family(), steps_left: STEPS_PER_FILE }
    }

    /// Whether product code has a class below `class`, at any depth, that defines `member`.
    pub(crate) fn exist(&mut self, class: usize, member: &(String, Signature)) -> bool {
        let db = self.db;
        let mut pending = vec![(self.file, class)];
        let mut seen = FxHashSet::from_iter([(self.file, class)]);
        while let Some(parent @ (home, index)) = pending.pop() {
            let Class { name, is_leaf: false, .. } = &classes(db, home).all[index] else {
                continue;
            };
            let others = files_that(db, self.language, Mention::Extends, name);
            // Its own file comes first, because that is parsed already.
            for &file in [home].iter().chain(others.iter().filter(|&&other| other != home)) {
                if is_test_file(db, file) {
                    continue;
                }
                let found = classes(db, file);
                for &(index, place) in found.by_base.get(name).into_iter().flatten() {
                    let Some(left) = self.steps_left.checked_sub(1) else { return false };
                    self.steps_left = left;
                    let (child, id) = (&found.all[index], (file, index));
                    if child.in_test || !self.names(id, &child.bases[place], parent) {
                        continue;
                    }
                    if seen.insert(id) {
                        if child.members.binary_search(member).is_ok() {
                            return true;
                        }
                        pending.push(id);
                    }
                }
            }
        }
        false
    }

    /// Whether `base`, as `child` writes it, stands for `parent`.
    fn names(&self, child: ClassId, base: &Base, parent: ClassId) -> bool {
        let db = self.db;
        let declared_in = |file: File| {
            let namesakes = classes(db, file).by_name.get(&base.name)?;
            // In its own file, the last one before it, or else the first after it.
            let own = if file == child.0 { child.1 } else { usize::MAX };
            let (before, after) =
                namesakes.split_at(namesakes.partition_point(|&index| index < own));
            before.last().or(after.iter().find(|&&index| index != own)).copied()
        };
        if declared_in(parent.0) != Some(parent.1) {
            return false;
        }
        if base.module.is_empty() && declared_in(child.0).is_some() {
            return child.0 == parent.0;
        }
        let fit =
            |file: File| Fit::new(sources(db).base(db), child.0.path(db), base, file.path(db));
        let parent_fit = fit(parent.0);
        let is_from_elsewhere = matches!(self.language, Language::Python | Language::JavaScript)
            && base.is_imported
            && !base.module.starts_with('.')
            && parent_fit.shared_names == 0;
        let rivals = files_that(db, self.language, Mention::Declares, &base.name);
        let is_rival = |&rival: &File| {
            rival != parent.0
                && fit(rival) >= parent_fit
                && !is_test_file(db, rival)
                && declared_in(rival).is_some()
        };
        !is_from_elsewhere && !rivals.iter().any(is_rival)
    }
}
