//! Path arithmetic that never asks the disk.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

/// `path` from the absolute `base`, with `.` and `..` folded away.
pub fn resolve(base: &Utf8Path, path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
    let mut resolved = Utf8PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

/// The way from the directory `base` to `path`, with `/` on every platform. Both are absolute.
pub fn relative(base: &Utf8Path, path: &Utf8Path) -> String {
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string();
    }
    let up = base.components().skip(shared).map(|_| "..");
    let down = path.components().skip(shared).map(|component| component.as_str());
    let parts: Vec<&str> = up.chain(down).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// A path from a project's root, as seen from `root`. A name such as `<stdin>` is no path.
pub fn rebased(root: &Utf8Path, project: &Utf8Path, path: &str) -> String {
    if root == project || path.starts_with('<') {
        return path.to_owned();
    }
    relative(root, &resolve(project, path))
}

/// How a person working in `cwd` would name `path`: relative if that is shorter.
pub fn display(cwd: &Utf8Path, path: &Utf8Path) -> String {
    let relative = relative(cwd, path);
    if relative.len() < path.as_str().len() { relative } else { path.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_lexically() {
        assert_eq!(resolve("/a/b".into(), "../c/./d"), "/a/c/d");
        assert_eq!(resolve("/a".into(), "../../x"), "/x");
        assert_eq!(resolve("/a".into(), "/b/"), "/b");
    }

    #[test]
    fn finds_the_way_between_two_paths() {
        assert_eq!(relative("/a/b".into(), "/a/b/c/d".into()), "c/d");
        assert_eq!(relative("/a/b".into(), "/a/x".into()), "../x");
        assert_eq!(relative("/a/b".into(), "/a/b".into()), ".");
        assert_eq!(display("/a/b/c".into(), "/x".into()), "/x");
    }
}
