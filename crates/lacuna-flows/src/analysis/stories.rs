//! The stories that `check` looks at.

use camino::Utf8PathBuf;
use lacuna_db::{Database, Db, File, paths, project_root};
use lacuna_story::glob;

lacuna_db::setting!(StoryPatterns: Vec<String>, MEDIUM);

/// Each is a manifest, a folder with an `app.yaml`, or a pattern for either, from the project root.
pub fn set_checked_stories(db: &mut Database, patterns: &[String]) {
    StoryPatterns::install(db, patterns.to_vec());
}

/// Their manifests. An entry that names none stands for itself, and so fails to load.
pub fn checked_stories(db: &dyn Db) -> Vec<File> {
    let mut manifests = Vec::new();
    for pattern in StoryPatterns::current(db) {
        let root = project_root(db);
        let expand = |pattern: &str| glob::expand(db, root, pattern).unwrap_or_default();
        let mut found = expand(&format!("{pattern}/app.yaml"));
        if found.is_empty() {
            found = expand(pattern);
        }
        if found.is_empty() {
            found.push(Utf8PathBuf::from(pattern));
        }
        manifests.extend(found.iter().map(|path| paths::resolve(root, path)));
    }
    manifests.sort();
    manifests.dedup();
    manifests.iter().map(|path| db.file(path)).collect()
}
