//! The order of findings in the v1 report.

use std::cmp::Ordering;

use lacuna_db::text::cmp_utf16;

use crate::{About, Finding, Kind};

pub(crate) fn sorted<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<&'a Finding> {
    // Keys are looked up once, because following a finding into its suite costs more than comparing.
    let mut keys: Vec<_> = findings.map(Key::new).collect();
    keys.sort_by(Key::compare);
    keys.into_iter().map(|key| key.finding).collect()
}

/// The findings of one group that share a kind and a target, in order.
#[derive(PartialEq, Eq)]
pub(crate) struct Bucket {
    kind: Kind,
    target: Option<Box<str>>,
    findings: Vec<Finding>,
}

pub(crate) fn buckets<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Bucket> {
    let label = |&finding: &&'a Finding| (finding.kind, Key::new(finding).target);
    let bucket = |findings: &[&'a Finding]| {
        let (kind, target) = label(&findings[0]);
        Bucket {
            kind,
            target: target.map(Box::from),
            findings: findings.iter().copied().cloned().collect(),
        }
    };
    sorted(findings).chunk_by(|left, right| label(left) == label(right)).map(bucket).collect()
}

/// `buckets` come group by group. Groups are in path order, so no finding has to be looked at.
pub(crate) fn laid_out<'a>(
    buckets: impl Iterator<Item = &'a Bucket>,
) -> impl Iterator<Item = &'a Finding> {
    let mut buckets: Vec<_> = buckets.collect();
    buckets.sort_by(|left, right| {
        left.kind
            .cmp(&right.kind)
            .then_with(|| nulls_last(left.target.as_deref(), right.target.as_deref()))
    });
    buckets.into_iter().flat_map(|bucket| &bucket.findings)
}

/// Merges two sorted lists, with comparisons for the `few` only.
pub(crate) fn merged(mut many: &[&Finding], few: &[&Finding]) -> Vec<Finding> {
    let mut merged = Vec::with_capacity(many.len() + few.len());
    for &finding in few {
        let key = Key::new(finding);
        let is_before = |other: &&Finding| Key::new(other).compare(&key).is_lt();
        let count =
            if many.first().is_some_and(is_before) { many.partition_point(is_before) } else { 0 };
        merged.extend(many[..count].iter().copied().chain([finding]).cloned());
        many = &many[count..];
    }
    merged.extend(many.iter().copied().cloned());
    merged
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
