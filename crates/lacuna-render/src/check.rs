//! `check`'s findings in each format. None of them names an analysis.

mod ci;
mod explain;
mod hover;
mod html;
mod markdown;
mod sarif;
mod snippet;
mod text;

use camino::Utf8Path;
use lacuna_check::{Document, Report};
use lacuna_db::text::count;
use lacuna_db::wire::{self, Layout};
use lacuna_db::{Db, Finding, FindingId, Severity, paths, project_root};

pub use self::explain::{explanation, explanation_json, kind, kinds};
pub use self::hover::step_health;
pub use self::html::html;
pub use self::text::{text, update};
pub use self::{ci::github, ci::gitlab, markdown::markdown, sarif::sarif, sarif::uri_path};

/// A report, and what it takes to show it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub db: &'a dyn Db,
    /// Of the database's current revision.
    pub report: &'a Report,
    /// What paths are shown from: the working folder for a person, the repository for CI.
    pub base: &'a Utf8Path,
}

impl View<'_> {
    fn path(&self, finding: &Finding) -> String {
        let root = project_root(self.db);
        // A name such as `<stdin>` is no path.
        if root == self.base || finding.path.starts_with('<') {
            return finding.path.clone();
        }
        paths::relative(self.base, &paths::resolve(root, &finding.path))
    }

    /// An id is unique in its project, and a repository may hold several.
    fn fingerprint(&self, finding: &Finding) -> FindingId {
        match paths::relative(self.base, project_root(self.db)).as_str() {
            "." => finding.id,
            project => FindingId::new(&[project, &finding.id.to_string()]),
        }
    }
}

pub fn json(report: &Report, layout: Layout) -> String {
    wire::to_string(&Document::new(report), layout)
}

/// `2 errors, 1 warning, 0 notes; 3 baselined`.
fn totals(report: &Report) -> String {
    let mut totals =
        Severity::ALL.map(|severity| count(report.count(severity), severity.name())).join(", ");
    for (number, label) in [(report.baselined(), "baselined"), (report.ignored(), "ignored")] {
        if number > 0 {
            totals += &format!("; {number} {label}");
        }
    }
    if let hidden @ 1.. = report.hidden_suites() {
        totals += &format!("; {} hidden whole by an accepted finding", count(hidden, "suite"));
    }
    if report.no_run_read {
        totals += "; no run was read";
    }
    totals
}

fn obsolete_notice(report: &Report) -> Option<String> {
    let verb = match report.obsolete.len() {
        0 => return None,
        1 => "entry no longer applies",
        _ => "entries no longer apply",
    };
    Some(format!(
        "{} baseline {verb}; `lacuna baseline prune` removes them.",
        report.obsolete.len()
    ))
}
