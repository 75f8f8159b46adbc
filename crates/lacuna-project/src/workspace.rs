//! What the main loop and the library keep in step with the disk.

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::Warning;

use crate::Error;

/// A database, and what keeps it in step with the disk.
pub trait Workspace {
    /// Looks again at each path, and at whatever is under it. Unrelated paths cost next to nothing.
    fn refresh(&mut self, paths: &[Utf8PathBuf]);

    /// Looks again at everything, and reads what has changed.
    fn rescan(&mut self);

    /// Whether a refresh has taken something on trust, to be quick.
    fn has_doubts(&self) -> bool {
        false
    }

    /// Looks into a doubt for a moment, and says whether that changed anything.
    fn verify(&mut self) -> bool {
        false
    }

    /// For a caller that has no idle moments.
    fn verify_all(&mut self) {
        while self.has_doubts() {
            self.verify();
        }
    }

    /// What paths in messages are relative to.
    fn cwd(&self) -> &Utf8Path;

    fn warnings(&self) -> Vec<Warning>;

    /// An edit that was not taken up, so that results rest on what was there before it.
    fn rejected_edit(&self) -> Option<&Error> {
        None
    }
}
