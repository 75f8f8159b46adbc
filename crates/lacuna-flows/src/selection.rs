//! Which files hold a story's fixtures.

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Db, ReadFault, paths};
use lacuna_story::glob;
use rustc_hash::FxHashSet;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// The patterns as given and joined by commas, or the default one.
    pub glob: String,
    /// Sorted by name, and each once.
    pub files: Vec<FixtureFile>,
    /// The first pattern that matched nothing.
    pub unmatched: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FixtureFile {
    /// Spelled as its pattern was.
    pub name: String,
    pub path: Utf8PathBuf,
}

impl Selection {
    /// `manifest` and `patterns` are as someone working in `base` gave them.
    pub fn new(
        db: &dyn Db,
        base: &Utf8Path,
        manifest: &Utf8Path,
        patterns: &[String],
    ) -> Result<Self, String> {
        let given = patterns.join(",");
        let given_parts = given.split(',').map(str::trim).filter(|part| !part.is_empty());
        let mut searches: Vec<_> = given_parts.map(|part| (Utf8PathBuf::new(), part)).collect();
        let mut glob = given.clone();
        if searches.is_empty() {
            // The folder is kept apart, since its name is no pattern.
            let folder = default_folder(db, base, manifest);
            glob = format!("{folder}/*.yaml");
            searches.push((folder, "*.yaml"));
        }

        let (mut files, mut unmatched) = (Vec::new(), None);
        for (folder, pattern) in searches {
            let found = glob::expand(db, &paths::resolve(base, &folder), pattern)
                .map_err(|cause| format!("{}: {cause}", folder.join(pattern)))?;
            if found.is_empty() {
                unmatched.get_or_insert_with(|| folder.join(pattern).into_string());
            }
            let spell = if glob::is_pattern(pattern) { glob::tidy } else { Utf8Path::to_owned };
            let names = found.iter().map(|path| spell(&folder.join(path)));
            let file =
                |name| FixtureFile { path: paths::resolve(base, &name), name: String::from(name) };
            files.extend(names.map(file));
        }
        // Two spellings of one file would count its script hits twice.
        files.sort_by(|left, right| left.name.cmp(&right.name));
        let mut seen = FxHashSet::default();
        files.retain(|file| seen.insert(file.path.clone()));
        Ok(Self { glob, files, unmatched })
    }
}

fn default_folder(db: &dyn Db, base: &Utf8Path, manifest: &Utf8Path) -> Utf8PathBuf {
    let beside = glob::tidy(&manifest.with_file_name("flows"));
    let exists = |folder: &Utf8PathBuf| {
        *db.listing(&paths::resolve(base, folder)) != Err(ReadFault::Missing)
    };
    let found = [beside, "flows".into()].into_iter().find(exists);
    found.unwrap_or_else(|| format!("{}-flows", manifest.with_extension("")).into())
}
