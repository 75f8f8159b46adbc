//! What the config says about rules and review.

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Database, Db, File, project_root};

const RULE_BOOK_FILE: &str = "rules.yaml";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Absolute. A book that is named must exist, and the default one need not.
    pub book: Option<Utf8PathBuf>,
    /// Whether the suites that lacuna drafts are held for review.
    pub requires_review: bool,
}

lacuna_db::setting!(SettingsInput: Settings, MEDIUM);

impl Settings {
    /// Makes these the settings that queries see.
    pub fn install(self, db: &mut Database) {
        SettingsInput::install(db, self);
    }

    pub fn installed(db: &dyn Db) -> &Self {
        SettingsInput::current(db)
    }

    pub fn book_path(&self, root: &Utf8Path) -> Utf8PathBuf {
        self.book.clone().unwrap_or_else(|| root.join(RULE_BOOK_FILE))
    }

    pub(crate) fn book_file(db: &dyn Db) -> File {
        db.file(&Self::installed(db).book_path(project_root(db)))
    }
}
