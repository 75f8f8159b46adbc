//! What proposing and drafting need from a project, and where their drafts go. No model is called.

use camino::Utf8PathBuf;
use lacuna_author::proposal::OpenGap;
use lacuna_author::{Draft, unified_diff};
use lacuna_db::{Db, paths};
use serde::Serialize;

use crate::{Error, Project, replace_text, write_new};

/// What became of a draft.
#[derive(Serialize)]
pub struct Placed {
    #[serde(skip)]
    pub file: Utf8PathBuf,
    /// From the project root.
    pub path: String,
    pub written: bool,
    /// Whether the review gate holds the suite.
    pub held: bool,
    /// For steps that belong in a suite that exists.
    pub diff: Option<String>,
}

impl Project {
    /// The gaps that a step can close, best first. Needs [`crate::Options::check`].
    pub fn open_gaps(&self) -> Result<Vec<OpenGap>, Error> {
        self.board()?;
        Ok(lacuna_check::open_gaps(&*self.check()?))
    }

    /// The text of the file that the config names as `context`.
    pub fn business_context(&self) -> Result<Option<&str>, Error> {
        let Some(path) = &self.inputs().options.context else { return Ok(None) };
        let source = self.db().file(path).content(self.db()).as_ref().map_err(|fault| {
            Error::Environment(format!(
                "{}: the business context is unusable: {fault}",
                self.inputs().display(path)
            ))
        })?;
        Ok(Some(&source.text))
    }

    /// Writes a new suite, and puts it through the review gate. A suite that exists is changed
    /// only if `edits_suites`.
    pub fn place(&mut self, draft: Draft, edits_suites: bool) -> Result<Placed, Error> {
        let (file, diff) = match draft {
            Draft::Suite { path, text } => {
                write_new(&path, text.as_bytes()).map_err(|error| Error::Write {
                    path: self.inputs().display(&path),
                    cause: error.to_string(),
                })?;
                (path, None)
            }
            Draft::Fix { file, before, after } => {
                let path = file.path(self.db()).to_owned();
                let diff = unified_diff(&self.inputs().display(&path), &before, &after);
                if edits_suites {
                    replace_text(self.inputs(), &path, &before, after)?;
                }
                (path, Some(diff))
            }
        };
        let written = diff.is_none() || edits_suites;
        let held = written && self.submit(&file)?;
        Ok(Placed { path: paths::relative(&self.inputs().root, &file), file, written, held, diff })
    }
}
