//! File patterns as Go reads them: `*`, `?` and `[…]` within one name, and no `**`.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobMatcher};
use lacuna_db::{Db, ReadFault, paths};

/// The paths that match, sorted and spelled like the pattern: from `base`, unless it is absolute.
/// `base` itself is no pattern. The error does not repeat the pattern.
pub fn expand(db: &dyn Db, base: &Utf8Path, pattern: &str) -> Result<Vec<Utf8PathBuf>, String> {
    let exists = |path: &Utf8PathBuf| db.is_file(&paths::resolve(base, path));
    if !is_pattern(pattern) {
        return Ok([pattern.into()].into_iter().filter(exists).collect());
    }
    let mut found = vec![Utf8PathBuf::new()];
    let pattern = tidy(pattern.into());
    for part in &pattern {
        if !is_pattern(part) {
            found.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        let matcher = matcher(part)?;
        for directory in std::mem::take(&mut found) {
            let names = match db.listing(&paths::resolve(base, &directory)) {
                Ok(names) => names.as_slice(),
                Err(ReadFault::Io(cause)) => {
                    return Err(format!("the folder `{directory}` cannot be read ({cause})"));
                }
                Err(_) => &[],
            };
            let names = names.iter().filter(|name| matcher.is_match(name));
            found.extend(names.map(|name| directory.join(name)));
        }
    }
    if !pattern.file_name().is_some_and(is_pattern) {
        found.retain(exists);
    }
    found.sort_unstable_by(|left, right| left.as_str().cmp(right.as_str()));
    Ok(found)
}

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// The path with `.` and `name/..` folded away. Unlike [`paths::resolve`], it may stay relative.
pub fn tidy(path: &Utf8Path) -> Utf8PathBuf {
    let mut tidied = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir if tidied.file_name().is_some() => drop(tidied.pop()),
            other => tidied.push(other),
        }
    }
    tidied
}

/// For one name or a whole path. `**` is no more than `*`.
pub fn matcher(pattern: &str) -> Result<GlobMatcher, String> {
    let mut pattern = pattern.replace('{', "[{]").replace('}', "[}]");
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
    Ok(glob.map_err(|error| error.kind().to_string())?.compile_matcher())
}

#[cfg(test)]
mod tests {
    use lacuna_db::Database;
    use lacuna_db::testing::MemorySystem;

    use super::*;

    #[test]
    fn matches_within_one_name() {
        let files = ["/[p]/a/1.yaml", "/[p]/a/deep/2.yaml", "/[p]/b/{3}.yaml", "/[p]/4.yaml"];
        let db = Database::new(MemorySystem::with_files(&files.map(|path| (path, ""))));
        let expand = |pattern| {
            let found = expand(&db, "/[p]".into(), pattern)?;
            Ok::<_, String>(found.iter().map(|path| path.as_str()).collect::<Vec<_>>().join(" "))
        };
        assert_eq!(expand("./**/*.yaml").unwrap(), "a/1.yaml b/{3}.yaml");
        assert_eq!(expand("[^a]/{?}.yaml").unwrap(), "b/{3}.yaml");
        assert_eq!(expand("*/1.yaml").unwrap(), "a/1.yaml");
        assert_eq!(expand("./4.yaml").unwrap(), "./4.yaml");
        assert_eq!(expand("none/*.yaml").unwrap(), "");
        assert!(expand("a/[1.yaml").unwrap_err().contains("unclosed"));
    }
}
