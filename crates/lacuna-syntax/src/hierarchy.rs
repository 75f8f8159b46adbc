//! Which class a base stands for. There is no type checker here, so it goes by names and paths.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::paths;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Language;

/// A base class, as far as its own file tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Base {
    /// With any alias undone.
    pub name: String,
    /// Its module or qualifier with `/`, starting with `.` if that is relative. May be empty.
    pub module: String,
    pub is_imported: bool,
}

/// A name that a file takes from another.
pub struct Import<'t> {
    pub local: &'t str,
    /// With `/`, and starting with `.` if it is relative.
    pub module: String,
    /// `None` if `local` stands for the module itself.
    pub member: Option<&'t str>,
}

/// The files that declare a class of one name.
#[derive(Debug, PartialEq, Eq)]
pub struct Homes<T> {
    /// By path, which has no suffix. The other fields hold rising indices into this.
    all: Vec<(Utf8PathBuf, T)>,
    /// For each way to end a module's path, such as `b` and `a/b`.
    by_ending: FxHashMap<Utf8PathBuf, Vec<usize>>,
    /// For each name in a path, as [`letters`].
    by_name: FxHashMap<String, Vec<usize>>,
}

impl<T> Homes<T> {
    /// `root` is the folder that is scanned.
    pub fn new<'p>(root: &Utf8Path, files: impl Iterator<Item = (&'p Utf8Path, T)>) -> Self {
        let mut all: Vec<_> = files.map(|(path, it)| (path.with_extension(""), it)).collect();
        all.sort_by(|left, right| left.0.cmp(&right.0));
        let mut by_ending = FxHashMap::<_, Vec<_>>::default();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (index, (path, _)) in all.iter().enumerate() {
            let is_package = matches!(path.file_name(), Some("__init__" | "index"));
            let module = path.parent().filter(|_| is_package).unwrap_or(path);
            let mut ending = module.components();
            while !ending.as_path().as_str().is_empty() {
                by_ending.entry(ending.as_path().to_owned()).or_default().push(index);
                ending.next();
            }
            // The scanned folder may be the package itself, but what is above it is chance.
            let inside = module.strip_prefix(root.parent().unwrap_or(root)).unwrap_or(module);
            for name in FxHashSet::from_iter(inside.iter().map(letters)) {
                by_name.entry(name).or_default().push(index);
            }
        }
        Self { all, by_ending, by_name }
    }

    pub fn finder(&self, language: Language) -> Finder<'_, T> {
        Finder { homes: self, language, sharing: FxHashMap::default() }
    }

    /// The one of `candidates` whose path starts most like `user`, unless two do.
    fn nearest(&self, user: &Utf8Path, candidates: &[usize]) -> Option<&T> {
        let path = |&index: &usize| self.all[index].0.as_path();
        let nearness = |index| user.iter().zip(path(index)).take_while(|(a, b)| a == b).count();
        // In sorted paths, those that start alike are neighbours.
        let place = candidates.partition_point(|index| path(index) < user);
        let around = &candidates[place.saturating_sub(2)..candidates.len().min(place + 2)];
        let best = around.iter().map(nearness).max()?;
        let mut nearest = around.iter().filter(|index| nearness(index) == best);
        nearest.next().filter(|_| nearest.next().is_none()).map(|&index| &self.all[index].1)
    }

    /// Those whose paths have the most of `names`, which are keys of `by_name`.
    fn sharing_most(&self, names: &[String]) -> Arc<[usize]> {
        if names.is_empty() {
            return (0..self.all.len()).collect();
        }
        let mut lists: Vec<_> = names.iter().map(|name| &self.by_name[name]).collect();
        lists.sort_by_key(|list| list.len());
        let (mut most, mut best) = (0, Vec::new());
        for (done, list) in lists.iter().enumerate() {
            // What was in no list so far cannot catch up.
            if most > lists.len() - done {
                break;
            }
            for index in *list {
                let shared = lists.iter().filter(|it| it.binary_search(index).is_ok()).count();
                if shared > most {
                    (most, best) = (shared, Vec::new());
                }
                best.extend((shared == most).then_some(*index));
            }
        }
        best.sort_unstable();
        best.dedup();
        best.into()
    }
}

/// Looks bases up, and keeps what many look-ups share.
pub struct Finder<'h, T> {
    homes: &'h Homes<T>,
    language: Language,
    sharing: FxHashMap<Vec<String>, Arc<[usize]>>,
}

impl<'h, T> Finder<'h, T> {
    /// The home of a base that the file `user` writes: the module that it names, or else the path
    /// that shares most names with that. The nearest wins, and if two are as near, neither does.
    pub fn home_of(&mut self, user: &Utf8Path, base: &Base) -> Option<&'h T> {
        let homes = self.homes;
        let is_relative = base.module.starts_with('.');
        let written = Utf8Path::new(base.module.strip_suffix(".js").unwrap_or(&base.module));
        let module = match user.parent().filter(|_| is_relative) {
            Some(folder) => paths::resolve(folder, written),
            None => written.to_owned(),
        };
        if let Some(candidates) = homes.by_ending.get(&module) {
            return homes.nearest(user, candidates);
        }
        let is_known = |name: &String| !name.is_empty() && homes.by_name.contains_key(name);
        let names: Vec<_> = written.iter().map(letters).filter(is_known).collect();
        let imports_by_path =
            matches!(self.language.family(), Language::Python | Language::JavaScript);
        if imports_by_path && base.is_imported && !is_relative && names.is_empty() {
            // It is from another package.
            return None;
        }
        let candidates = self.sharing.entry(names).or_insert_with_key(|it| homes.sharing_most(it));
        homes.nearest(user, candidates)
    }
}

/// `MyApp`, `my_app` and `my-app` are one name.
fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}
