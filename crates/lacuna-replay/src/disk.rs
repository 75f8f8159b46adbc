//! The disk behind `ctx.fs`, for a fixture with no inspect cassette.
//!
//! It holds the story's repository and what the fixture has written, which stays in memory.
//! Everywhere else it is empty. [`Stop::failed`] is an error that kitsoki's disk would give too.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Db, paths, project_root};
use lacuna_story::glob;

use crate::budget::Budget;
use crate::{Result, Stop};

const MAX_BYTES: usize = 1 << 20;
const ACCESS_UNITS: usize = 100;

pub(crate) struct Disk<'a> {
    db: &'a dyn Db,
    story_folder: &'a Utf8Path,
    written: BTreeMap<Utf8PathBuf, String>,
    budget: Budget,
}

impl<'a> Disk<'a> {
    pub(crate) fn new(db: &'a dyn Db, story_folder: &'a Utf8Path) -> Self {
        Self { db, story_folder, written: BTreeMap::new(), budget: Budget::default() }
    }

    /// Answers in the form of a cassette's `out`.
    pub(crate) fn answer(
        &mut self,
        workdir: &str,
        [verb, target, content]: [String; 3],
    ) -> Result<String> {
        let root = match workdir {
            "" | "." => self.repository().to_owned(),
            _ => paths::resolve(project_root(self.db), workdir),
        };
        let (path, is_absolute) =
            (paths::resolve(&root, &target), Utf8Path::new(&target).has_root());
        let base = if is_absolute { "/tmp".into() } else { root.as_path() };
        let inside =
            path.strip_prefix(base).map_err(|_| Stop::failed("the path leaves the root"))?;
        match verb.as_str() {
            "read" => self.read(&path),
            "exists" => Ok(self.exists(&path)?.to_string()),
            "glob" => {
                let found = self.glob(base, inside)?;
                let found: BTreeSet<_> =
                    found.iter().map(|it| paths::relative(&root, it)).collect();
                Ok(Vec::from_iter(found).join("\n"))
            }
            _ if content.len() > MAX_BYTES => Err(Stop::failed("it is over 1 MiB")),
            _ => {
                self.budget.spend_bytes(content.len() + path.as_str().len())?;
                let name =
                    if path.starts_with(&root) { paths::relative(&root, &path) } else { target };
                self.written.insert(path, content);
                Ok(name)
            }
        }
    }

    pub(crate) fn read(&self, path: &Utf8Path) -> Result<String> {
        if let Some(text) = self.written.get(path) {
            return Ok(text.clone());
        }
        match self.is_real(path)?.then(|| self.db.file(path).content(self.db)) {
            Some(Ok(source)) if source.lossy => Err(Stop::unsupported("reading a binary file")),
            Some(Ok(source)) if source.text.len() <= MAX_BYTES => Ok(source.text.clone()),
            _ => Err(Stop::failed("it is no file, or over 1 MiB")),
        }
    }

    pub(crate) fn exists(&self, path: &Utf8Path) -> Result<bool> {
        Ok(self.written_in(path).next().is_some()
            || self.is_real(path)? && (self.db.is_file(path) || self.db.listing(path).is_ok()))
    }

    fn glob(&self, base: &Utf8Path, pattern: &Utf8Path) -> Result<BTreeSet<Utf8PathBuf>> {
        let mut found = BTreeSet::from([base.to_owned()]);
        for part in pattern {
            let matcher = glob::is_pattern(part).then(|| glob::matcher(part));
            let matcher = matcher.transpose().map_err(Stop::failed)?;
            for folder in std::mem::take(&mut found) {
                let listing = self.is_real(&folder)?.then(|| self.db.listing(&folder));
                let real = listing.into_iter().flatten().flatten().map(String::as_str);
                for name in real.chain(self.written_in(&folder).filter_map(|it| it.iter().next())) {
                    self.budget.spend(1)?;
                    if matcher.as_ref().map_or(name == part, |matcher| matcher.is_match(name)) {
                        found.insert(folder.join(name));
                    }
                }
            }
        }
        Ok(found)
    }

    /// What was written at or under `folder`, from there.
    fn written_in<'s>(&'s self, folder: &'s Utf8Path) -> impl Iterator<Item = &'s Utf8Path> {
        let after = self.written.range(folder.to_owned()..);
        after.map_while(move |(path, _)| path.strip_prefix(folder).ok())
    }

    /// Whether the real disk may be asked about this path.
    fn is_real(&self, path: &Utf8Path) -> Result<bool> {
        self.budget.spend(ACCESS_UNITS)?;
        let repository = self.repository();
        let is_inside = path.starts_with(repository);
        let mut existing = path.ancestors().map(|it| (it, self.db.real_path(it)));
        let real_root = self.db.real_path(repository);
        let escapes = |(path, real): (&Utf8Path, Utf8PathBuf)| {
            path.starts_with(repository) && real != path && !real.starts_with(&real_root)
        };
        if is_inside && existing.any(escapes) {
            return Err(Stop::unsupported("following a link out of the story's repository"));
        }
        Ok(is_inside)
    }

    fn repository(&self) -> &'a Utf8Path {
        let is_root = |folder: &&Utf8Path| {
            ["go.mod", ".kitsoki-root"].iter().any(|name| self.db.is_file(&folder.join(name)))
        };
        self.story_folder.ancestors().find(is_root).unwrap_or(self.story_folder)
    }
}
