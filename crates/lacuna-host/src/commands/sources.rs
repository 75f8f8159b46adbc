//! Finding the source files, and keeping the database's set of them current.

mod gitignore;
mod received;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Database, Db, FileKind, ReadFault, Warning};
use lacuna_stubs::{Cause, PRIMERS, SourceSet, Unscanned, is_source};
use rayon::prelude::*;

use self::gitignore::Unignored;
pub use self::received::read_gap_report;
use crate::tree::{Effect, Tree};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceOptions {
    /// What paths are relative to. Only folders below it can make a path a test path.
    pub base: Utf8PathBuf,
    /// Every "not implemented" in product code blocks.
    pub strict: bool,
    pub use_gitignore: bool,
}

pub struct Sources {
    roots: Vec<Root>,
    options: SourceOptions,
}

struct Root {
    path: Utf8PathBuf,
    found: Found,
}

enum Found {
    Folder(Box<(Tree, Unignored)>),
    File,
    Nothing(Cause),
}

impl Sources {
    /// Each root is an absolute path to a folder or a file. One that is missing is "not scanned".
    pub fn scan(db: &mut Database, roots: &[Utf8PathBuf], options: SourceOptions) -> Self {
        let mut roots = roots.to_vec();
        roots.sort();
        roots.dedup();
        let roots = roots.iter().map(|path| Root::scan(db, path, &options)).collect();
        let sources = Self { roots, options };
        sources.install(db);
        sources
    }

    /// Says whether the set of files may have changed. Their text is the database's to refresh.
    pub fn refresh(&mut self, db: &mut Database, paths: &[Utf8PathBuf]) -> bool {
        let mut changed = false;
        for root in &mut self.roots {
            for path in paths {
                let effect = root.refresh(path);
                changed |= matches!(effect, Effect::Listed | Effect::Reshaped);
                if effect == Effect::Reshaped {
                    *root = Root::scan(db, &root.path, &self.options);
                    break;
                }
            }
        }
        if changed {
            self.install(db);
        }
        changed
    }

    /// Lists every root again.
    pub fn rescan(&mut self, db: &mut Database) {
        self.roots.iter_mut().for_each(|root| *root = Root::scan(db, &root.path, &self.options));
        self.install(db);
    }

    /// Runs the per-file queries on every core, so that whoever asks next finds them done.
    pub fn prime(&self, db: &Database) {
        let groups = SourceSet::get(db).groups(db);
        for primer in PRIMERS {
            let groups = groups.par_iter().with_max_len(1);
            groups.for_each_with(db.clone(), |db, &group| primer(db, group));
        }
    }

    /// What could not be scanned is in the report, and not among these.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for root in &self.roots {
            if let Found::Folder(folder) = &root.found {
                let (tree, disk) = &**folder;
                warnings.extend(tree.warnings.iter().filter(|it| misnamed(it).is_none()).cloned());
                warnings.extend(disk.warnings());
            }
        }
        warnings.sort();
        warnings.dedup();
        warnings
    }

    fn install(&self, db: &mut Database) {
        let (mut paths, mut unlisted) = (Vec::new(), Vec::new());
        let mut miss =
            |path: &Utf8Path, cause| unlisted.push(Unscanned { path: path.into(), cause });
        for Root { path, found } in &self.roots {
            match found {
                Found::File => paths.push(path),
                Found::Nothing(cause) => miss(path, cause.clone()),
                Found::Folder(folder) => {
                    let (tree, _) = &**folder;
                    paths.extend(&tree.files);
                    tree.unreadable
                        .iter()
                        .for_each(|(path, &kind)| miss(path, Cause::Folder(kind)));
                    let misnamed = tree.warnings.iter().filter_map(misnamed);
                    misnamed.for_each(|path| miss(path, Cause::NameNotUtf8));
                }
            }
        }
        unlisted.sort_by(|left, right| left.path.cmp(&right.path));
        unlisted.dedup();
        let files =
            paths.par_iter().with_min_len(32).map_with(db.clone(), |db, path| db.file(path));
        let files: Vec<_> = files.collect();
        SourceSet::install(db, &self.options.base, self.options.strict, &files, unlisted);
    }
}

/// The path, if the walk's warning is about a name that is not UTF-8.
fn misnamed(warning: &Warning) -> Option<&Utf8Path> {
    warning.path.as_deref().filter(|path| path.as_str().contains(char::REPLACEMENT_CHARACTER))
}

impl Root {
    fn scan(db: &Database, path: &Utf8Path, options: &SourceOptions) -> Self {
        let found = match db.system().stat(path) {
            Ok(stat) if stat.kind == FileKind::Directory => {
                let disk = Unignored::new(db.system().clone(), path, options.use_gitignore);
                Found::Folder(Box::new((Tree::walk(&disk, path, is_source), disk)))
            }
            Ok(_) if is_source(path.as_str()) => Found::File,
            Ok(_) => Found::Nothing(Cause::RootNotSource),
            Err(error) => Found::Nothing(match error.into() {
                ReadFault::Io(kind) => Cause::Folder(kind),
                _ => Cause::RootMissing,
            }),
        };
        Self { path: path.to_owned(), found }
    }

    fn refresh(&mut self, path: &Utf8Path) -> Effect {
        match &mut self.found {
            Found::Folder(folder) => match &mut **folder {
                (_, disk) if disk.rests_on(path) => Effect::Reshaped,
                (tree, disk) => tree.refresh(disk, path),
            },
            _ if self.path.starts_with(path) || path.starts_with(&self.path) => Effect::Reshaped,
            _ => Effect::None,
        }
    }
}
