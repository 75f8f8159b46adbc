//! The findings that an edit can close.

use lacuna_author::proposal::OpenGap;
use lacuna_author::{Fix, Gap, Refusal};
use lacuna_db::{Db, Finding};
use lacuna_plan::Kind;

use crate::Report;

/// The edit, with the text that it is for. `None` if the finding's kind has no fix.
pub fn fix<'db>(db: &'db dyn Db, finding: &Finding) -> Option<Result<(&'db str, Fix), Refusal>> {
    let (gap, file) = (gap(finding)?, finding.file?);
    let text = &file.content(db).as_ref().ok()?.text;
    Some(lacuna_author::fix(db, file, gap).map(|fix| (text.as_str(), fix)))
}

/// In the report's order, so baselined ones come last.
pub fn open_gaps(report: &Report) -> Vec<OpenGap> {
    let open = |finding: &Finding| {
        let (suite, target) = (finding.path.clone(), finding.subject.clone());
        gap(finding).and(finding.file).map(|file| OpenGap {
            file,
            suite,
            target,
            problem: finding.message.clone(),
        })
    };
    report.entries.iter().filter_map(|entry| open(&entry.finding)).collect()
}

fn gap(finding: &Finding) -> Option<Gap<'_>> {
    let is = |kind: Kind| finding.kind.name == kind.name();
    if is(Kind::ServiceMissingHttpStep) {
        Some(Gap::Service(&finding.subject))
    } else if is(Kind::DependencyNotAsserted) || is(Kind::DependencyMissingStepType) {
        Some(Gap::Dependency(&finding.subject))
    } else {
        None
    }
}
