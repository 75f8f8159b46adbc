//! The findings that an edit can close.

use lacuna_author::{Fix, Gap, Refusal};
use lacuna_db::{Db, Finding};
use lacuna_plan::Kind;

/// The edit, with the text that it is for. `None` if the finding's kind has no fix.
pub fn fix<'db>(db: &'db dyn Db, finding: &Finding) -> Option<Result<(&'db str, Fix), Refusal>> {
    let is = |kind: Kind| finding.kind.name == kind.name();
    let gap = if is(Kind::ServiceMissingHttpStep) {
        Gap::Service(&finding.subject)
    } else if is(Kind::DependencyNotAsserted) || is(Kind::DependencyMissingStepType) {
        Gap::Dependency(&finding.subject)
    } else {
        return None;
    };
    let file = finding.file?;
    let text = &file.content(db).as_ref().ok()?.text;
    Some(lacuna_author::fix(db, file, gap).map(|fix| (text.as_str(), fix)))
}
