//! Finding the suite files, and keeping the database's set of them current.

use camino::Utf8PathBuf;
use lacuna_db::{Database, Db, FileKind, ReadFault, Warning, text};
use lacuna_suite::{SUFFIX, SuiteSet};
use rayon::prelude::*;

use crate::tree::{Effect, Excludes, Tree};
use crate::{Error, Inputs};

/// Starts the name of a copy that a sensitivity check is running. It is no suite of the project.
pub(crate) const CONTROL_PREFIX: &str = ".lacuna-control-";

#[derive(Default)]
pub(crate) struct Suites {
    /// `None` unless the suite path is a directory.
    tree: Option<Tree>,
    pub(crate) fault: Option<Error>,
    pub(crate) warnings: Vec<Warning>,
}

impl Suites {
    pub(crate) fn scan(db: &mut Database, inputs: &Inputs) -> Self {
        let path = &inputs.suites;
        let fault = match db.system().stat(path) {
            Ok(stat) if stat.kind == FileKind::Directory => {
                let excludes =
                    Excludes { base: inputs.root.clone(), patterns: inputs.excludes.clone() };
                let tree = Tree::walk_excluding(&**db.system(), path, resembles_a_suite, excludes);
                return Self::from_tree(db, inputs, tree);
            }
            Ok(_) if text::ends_with_ignore_case(path.as_str(), SUFFIX) => None,
            Ok(_) => Some(Error::NotASuite(inputs.display(path))),
            Err(error) => Some(match error.into() {
                ReadFault::Io(cause) => Error::Walk { path: inputs.display(path), cause },
                _ => Error::SuitePathMissing(inputs.display(path)),
            }),
        };
        let files = if fault.is_none() { vec![db.file(path)] } else { Vec::new() };
        SuiteSet::install(db, path.parent().unwrap_or(path), files);
        Self { fault, ..Self::default() }
    }

    /// Says whether the set of files may have changed. Their text is the database's to refresh.
    pub(crate) fn refresh(
        &mut self,
        db: &mut Database,
        inputs: &Inputs,
        paths: &[Utf8PathBuf],
    ) -> bool {
        let mut listed = false;
        for path in paths {
            let effect = match &mut self.tree {
                Some(tree) => tree.refresh(&**db.system(), path),
                None if inputs.suites.starts_with(path) || path.starts_with(&inputs.suites) => {
                    Effect::Reshaped
                }
                None => Effect::None,
            };
            if effect == Effect::Reshaped {
                *self = Self::scan(db, inputs);
                return true;
            }
            listed |= effect == Effect::Listed;
        }
        if let Some(tree) = self.tree.take_if(|_| listed) {
            *self = Self::from_tree(db, inputs, tree);
        }
        listed
    }

    fn from_tree(db: &mut Database, inputs: &Inputs, tree: Tree) -> Self {
        let (suites, near_misses): (Vec<_>, Vec<_>) =
            tree.files.iter().partition(|path| path.as_str().ends_with(SUFFIX));
        let fault = match tree.unreadable.first_key_value() {
            Some((path, &cause)) => Some(Error::Walk { path: inputs.display(path), cause }),
            None if suites.is_empty() => Some(Error::NoSuites {
                path: inputs.display(&inputs.suites),
                near_miss: near_misses.iter().min().map(|path| inputs.display(path)),
            }),
            None => None,
        };
        let near_miss = |path: &&Utf8PathBuf| {
            Warning::new(path, format!("not read as a suite: its name must end with {SUFFIX}"))
        };
        let mut warnings: Vec<_> =
            near_misses.iter().map(near_miss).chain(tree.warnings.iter().cloned()).collect();
        warnings.sort();

        let files = suites
            .par_iter()
            .with_min_len(32)
            .map_with(db.clone(), |db, path| db.file(path))
            .collect();
        SuiteSet::install(db, &inputs.suites, files);
        Self { tree: Some(tree), fault, warnings }
    }
}

fn resembles_a_suite(name: &str) -> bool {
    [SUFFIX, ".e2e.yml"].iter().any(|end| text::ends_with_ignore_case(name, end))
        && !name.starts_with(CONTROL_PREFIX)
}
