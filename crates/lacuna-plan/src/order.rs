//! The order of findings in the v1 report.

use std::cmp::Ordering;

use lacuna_db::text::cmp_utf16;

use crate::{About, Finding, Kind};

/// Fastest when the findings come as a few runs that are in order already.
pub(crate) fn sorted<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    // Keys are looked up once, because following a finding into its suite costs more than comparing.
    let mut keys: Vec<_> = findings.map(Key::new).collect();
    keys.sort_by(Key::compare);
    keys.into_iter().map(|key| key.finding.clone()).collect()
}

struct Key<'a> {
    kind: Kind,
    target: Option<&'a str>,
    suite: Option<&'a str>,
    finding: &'a Finding,
}

impl<'a> Key<'a> {
    fn new(finding: &'a Finding) -> Self {
        let (target, suite) = (
            finding.target().map(|(_, name)| name),
            finding.suite().map(|suite| suite.path.as_str()),
        );
        Self { kind: finding.kind, target, suite, finding }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let step = |key: &Self| key.finding.step().map(|step| step.id.as_str());
        let is_collision = |key: &Self| matches!(key.finding.about, About::Collision(_));
        // vouchfx breaks the last tie on `detail`, where a quote follows the scenario id.
        let quoted = |key: &Self| format!("{}'", key.finding.subject());
        self.kind
            .cmp(&other.kind)
            .then_with(|| nulls_last(self.target, other.target))
            .then_with(|| nulls_last(self.suite, other.suite))
            .then_with(|| nulls_last(step(self), step(other)))
            .then_with(|| is_collision(self).cmp(&is_collision(other)))
            .then_with(|| cmp_utf16(&quoted(self), &quoted(other)))
    }
}

#[inline]
fn nulls_last(left: Option<&str>, right: Option<&str>) -> Ordering {
    match (left, right) {
        (Some(left), Some(right)) => cmp_utf16(left, right),
        _ => left.is_none().cmp(&right.is_none()),
    }
}
