//! The project as the editor has it, which may not open until a typo is mended.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Database, System, Warning};
use lacuna_host::{Error, Flags, Lifetime, OverlaySystem, Progress, Project, Workspace};

pub(super) struct Session {
    flags: Flags,
    overlay: Arc<OverlaySystem>,
    pub(super) project: Result<Project, Error>,
}

impl Session {
    pub(super) fn new(disk: Arc<dyn System>, flags: Flags) -> Self {
        let overlay = Arc::new(OverlaySystem::new(disk));
        Self { project: open(&overlay, &flags), flags, overlay }
    }

    /// Takes a buffer's text, or with `None` goes back to the disk.
    pub(super) fn edit(&mut self, path: Utf8PathBuf, text: Option<&str>) {
        let is_followed = match &self.project {
            Ok(project) => project.inputs().follows_unsaved(&path),
            Err(_) => path.as_str().ends_with(lacuna_suite::SUFFIX),
        };
        match text {
            Some(_) if is_followed => self.overlay.set(&path, text),
            _ => self.overlay.clear(&path),
        }
        self.refresh(&[path]);
    }

    /// Even a failed attempt has set watches on what it read, so mending that brings another.
    fn update(&mut self, update: impl FnOnce(&mut Project)) {
        match &mut self.project {
            Ok(project) => update(project),
            Err(_) => self.project = open(&self.overlay, &self.flags),
        }
    }
}

fn open(overlay: &Arc<OverlaySystem>, flags: &Flags) -> Result<Project, Error> {
    Project::discover(
        Database::new(overlay.clone()),
        flags.clone(),
        Lifetime::LongLived,
        &Progress::default(),
    )
}

impl Workspace for Session {
    fn refresh(&mut self, paths: &[Utf8PathBuf]) {
        self.update(|project| project.refresh(paths));
    }

    fn rescan(&mut self) {
        self.update(Project::rescan);
    }

    fn idle(&mut self) {
        self.project.iter_mut().for_each(Project::idle);
    }

    fn cwd(&self) -> &Utf8Path {
        &self.flags.cwd
    }

    fn warnings(&self) -> Vec<Warning> {
        self.project.iter().flat_map(Project::warnings).collect()
    }
}
