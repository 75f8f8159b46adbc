//! The set of suite files, in groups, so that an edit is summed up again for one group only.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Database, Db, File, paths, text};
use rustc_hash::FxHashMap;
use salsa::{Durability, Setter};
use smallvec::SmallVec;

use crate::parsed;

const GROUP_SIZE: usize = 100;

#[salsa::input(singleton)]
pub struct SuiteSet {
    /// What reported paths are relative to.
    #[returns(deref)]
    pub root: Utf8PathBuf,
    /// Laid end to end, their files are in report order. Some may be empty.
    #[returns(deref)]
    pub groups: Vec<Group>,
}

#[salsa::input(debug)]
pub struct Group {
    #[returns(deref)]
    pub files: Vec<File>,
}

impl SuiteSet {
    /// Makes `files` the suites, touching only the groups that gain or lose one.
    pub fn install(db: &mut Database, root: &Utf8Path, mut files: Vec<File>) {
        let set = Self::try_get(db).unwrap_or_else(|| {
            let builder = Self::builder(root.to_owned(), Vec::new()).durability(Durability::MEDIUM);
            builder.root_durability(Durability::HIGH).new(db)
        });
        if set.root(db) != root {
            set.set_root(db).with_durability(Durability::HIGH).to(root.to_owned());
        }
        let mut named: Vec<_> =
            files.iter().map(|&file| (paths::relative(root, file.path(db)), file)).collect();
        named.sort_by(|(left, _), (right, _)| text::cmp_utf16(left, right));
        files = named.into_iter().map(|(_, file)| file).collect();

        let before = set.groups(db).to_vec();
        let former_group: FxHashMap<File, Group> = before
            .iter()
            .flat_map(|&group| group.files(db).iter().map(move |&file| (file, group)))
            .collect();
        let mut slices = slices(&files, &former_group);

        // Inputs are never freed, so a group that lost all its files is used again.
        let mut spare = before.clone();
        spare.retain(|&group| slices.iter().all(|(former, _)| *former != Some(group)));
        let mut groups = Vec::new();
        for (former, files) in slices.drain(..) {
            let new = || Group::builder(Vec::new()).durability(Durability::MEDIUM).new(db);
            let group = former.or_else(|| spare.pop()).unwrap_or_else(new);
            group.replace(db, files);
            groups.push(group);
        }
        spare.iter().for_each(|group| group.replace(db, &[]));
        groups.extend(spare);
        if groups != before {
            set.set_groups(db).with_durability(Durability::MEDIUM).to(groups);
        }
    }

    pub fn files(self, db: &dyn Db) -> impl Iterator<Item = File> {
        self.groups(db).iter().flat_map(|group| group.files(db)).copied()
    }
}

impl Group {
    fn replace(self, db: &mut Database, files: &[File]) {
        if self.files(db) != files {
            self.set_files(db).with_durability(Durability::MEDIUM).to(files.to_vec());
        }
    }
}

/// Cuts sorted files where their former groups met. A new file joins its predecessor.
fn slices<'a>(
    files: &'a [File],
    former_group: &FxHashMap<File, Group>,
) -> Vec<(Option<Group>, &'a [File])> {
    let mut slices = Vec::new();
    let mut rest = files;
    while !rest.is_empty() {
        let mut group = rest.iter().find_map(|file| former_group.get(file)).copied();
        let belongs =
            |file: &&File| former_group.get(*file).is_none_or(|&former| Some(former) == group);
        let slice;
        (slice, rest) = rest.split_at(rest.iter().take_while(belongs).count());
        let size = if slice.len() > 2 * GROUP_SIZE { GROUP_SIZE } else { slice.len() };
        slices.extend(slice.chunks(size).map(|chunk| (group.take(), chunk)));
    }
    slices
}

/// The analysable suites of each scenario id, in path order.
pub type ScenarioIndex = FxHashMap<Arc<str>, SmallVec<[File; 1]>>;

#[salsa::tracked]
pub fn scenario_index(db: &dyn Db) -> ScenarioIndex {
    let mut index = ScenarioIndex::default();
    for &group in SuiteSet::get(db).groups(db) {
        for (id, file) in scenario_ids(db, group) {
            index.entry(id.clone()).or_default().push(*file);
        }
    }
    index
}

/// The firewall that keeps an edit from the index unless it changes an id.
#[salsa::tracked]
fn scenario_ids(db: &dyn Db, group: Group) -> Vec<(Arc<str>, File)> {
    let suites = group.files(db).iter().filter_map(|&file| parsed(db, file).as_ref().ok());
    suites.map(|suite| (suite.scenario_id.clone(), suite.file)).collect()
}
