//! What the daemon shows at one moment, and the revisions that name it.

use std::sync::{Arc, OnceLock};

use axum::body::Bytes;
use camino::Utf8PathBuf;
use lacuna_db::Warning;
use lacuna_host::{Error, Project, Workspace};

#[derive(Clone, PartialEq)]
pub(super) struct Snapshot {
    pub(super) root: Utf8PathBuf,
    pub(super) check: Result<Arc<lacuna_check::Report>, Error>,
    pub(super) plan: Result<Arc<lacuna_plan::Report>, Error>,
    pub(super) rejected_edit: Option<Error>,
    pub(super) warnings: Vec<Warning>,
}

impl Snapshot {
    pub(super) fn of(project: &Project) -> Self {
        Self {
            root: project.inputs().root.clone(),
            check: project.check(),
            plan: project.plan(),
            rejected_edit: project.rejected_edit().cloned(),
            warnings: project.warnings(),
        }
    }
}

pub(super) struct Published {
    pub(super) snapshot: Snapshot,
    process: String,
    number: u64,
    /// The number of the snapshot in which the findings last changed.
    findings_number: u64,
    /// Written for the first poll that wants it, and shared by the rest.
    pub(super) findings_body: Arc<OnceLock<Bytes>>,
}

impl Published {
    pub(super) fn first(process: String, snapshot: Snapshot) -> Self {
        Self { snapshot, process, number: 1, findings_number: 1, findings_body: Arc::default() }
    }

    /// `None` if nothing differs.
    pub(super) fn next(&self, snapshot: &Snapshot) -> Option<Self> {
        let (old, number) = (&self.snapshot, self.number + 1);
        let same_findings = (&old.check, &old.root, &old.rejected_edit)
            == (&snapshot.check, &snapshot.root, &snapshot.rejected_edit);
        let (findings_number, findings_body) = if same_findings {
            (self.findings_number, self.findings_body.clone())
        } else {
            (number, Arc::default())
        };
        (old != snapshot).then(|| Self {
            snapshot: snapshot.clone(),
            process: self.process.clone(),
            number,
            findings_number,
            findings_body,
        })
    }

    /// Changes with the findings only, so that a passing run wakes no editor.
    pub(super) fn revision(&self) -> String {
        format!("{}-{}", self.process, self.findings_number)
    }

    /// Changes with anything that a route shows.
    pub(super) fn state(&self) -> String {
        format!("{}-s{}", self.process, self.number)
    }
}
