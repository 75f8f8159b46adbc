//! Which class a base stands for. There is no type checker here, so it goes by names and paths.

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::paths;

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

/// How well a file fits as the home of a base. The fields are in order of weight.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    is_the_module: bool,
    pub shared_names: usize,
    nearness: usize,
}

impl Fit {
    /// `user` writes `base`, and `root` is the folder that is scanned.
    pub fn new(root: &Utf8Path, user: &Utf8Path, base: &Base, home: &Utf8Path) -> Self {
        let written = Utf8Path::new(base.module.strip_suffix(".js").unwrap_or(&base.module));
        let module = match user.parent().filter(|_| base.module.starts_with('.')) {
            Some(folder) => paths::resolve(folder, written),
            None => written.to_owned(),
        };
        let mut home: Utf8PathBuf = home.with_extension("");
        let nearness = user.iter().zip(&home).take_while(|(left, right)| left == right).count();
        if matches!(home.file_name(), Some("__init__" | "index")) {
            home.pop();
        }
        // The scanned folder may be the package itself, but what is above it is chance.
        let inside = home.strip_prefix(root.parent().unwrap_or(root)).unwrap_or(&home);
        let is_shared = |name: &&str| inside.iter().any(|part| is_same_name(part, name));
        Self {
            is_the_module: !base.module.is_empty() && home.ends_with(&module),
            shared_names: written.iter().filter(is_shared).count(),
            nearness,
        }
    }
}

/// `MyApp`, `my_app` and `my-app` are one name.
fn is_same_name(left: &str, right: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(left).eq(letters(right))
}
