//! The whole report, put together from per-suite results at a cost that the history's size leaves alone.

use std::sync::Arc;

use lacuna_db::{Db, File, Warning};
use lacuna_history::{History, Layer, Timestamp, totals, touched_scenarios};
use lacuna_suite::{Group, Parsed, SuiteSet, parsed, scenario_index, suite_warnings};
use rustc_hash::FxHashSet;

use crate::order::{self, Bucket};
use crate::strays::strays;
use crate::suite::{SuiteFindings, live_findings, sealed_findings};
use crate::{About, Finding, Kind, Thresholds};

/// Owns all it shows, so it outlives the revision that made it.
#[derive(Debug, PartialEq, Eq)]
pub struct Report {
    pub thresholds: Thresholds,
    /// In report order.
    pub findings: Vec<Finding>,
    pub run_count: u64,
    pub first_event: Option<Timestamp>,
    /// What ages are measured from.
    pub last_event: Option<Timestamp>,
    pub skipped_event_lines: u64,
    pub unmatched_observations: u64,
    groups: Vec<Arc<[Parsed]>>,
    colliding_ids: Arc<FxHashSet<Arc<str>>>,
}

impl Report {
    /// In path order.
    pub fn suites(&self) -> impl Iterator<Item = &Parsed> {
        self.groups.iter().flat_map(|group| group.iter())
    }

    pub fn gap_count(&self) -> usize {
        self.findings.iter().filter(|finding| finding.kind.is_gap()).count()
    }

    /// Why a finding may be credited to the wrong suite, if it may.
    pub fn ambiguity_reason(&self, finding: &Finding) -> Option<&'static str> {
        let collides = match (&finding.about, finding.kind) {
            (About::MissingFile(..), _) => return Some("history-references-missing-file"),
            (_, Kind::DependencyMissingStepType | Kind::ServiceMissingHttpStep) => false,
            _ => {
                finding.suite().is_none_or(|suite| self.colliding_ids.contains(&suite.scenario_id))
            }
        };
        collides.then_some("scenario-id-collision")
    }

    /// Whole days from a health finding's last observation to the newest event.
    pub fn age_days(&self, finding: &Finding) -> Option<i64> {
        Some(finding.tally()?.last_observed.days_before(self.last_event?))
    }
}

/// Each suite's findings from the layer that is current for it.
pub(crate) struct Layers<'db> {
    groups: Vec<&'db GroupFindings>,
    /// The suites that the tail has touched.
    pub(crate) touched: FxHashSet<File>,
    live: Vec<&'db Arc<SuiteFindings>>,
}

impl<'db> Layers<'db> {
    pub(crate) fn new(db: &'db dyn Db) -> Self {
        let declared = scenario_index(db);
        let groups =
            SuiteSet::get(db).groups(db).iter().map(|&group| group_findings(db, group)).collect();
        let touched: FxHashSet<_> =
            touched_scenarios(db).filter_map(|id| declared.get(id)).flatten().copied().collect();
        let live = touched.iter().filter_map(|&file| live_findings(db, file).as_ref()).collect();
        Self { groups, touched, live }
    }

    pub(crate) fn of(&self, file: File) -> Layer {
        if self.touched.contains(&file) { Layer::Live } else { Layer::Sealed }
    }

    /// The findings of the untouched suites that do not depend on "now", in report order.
    fn sealed(&self) -> Vec<&'db Finding> {
        let is_current = |finding: &&Finding| {
            self.touched.is_empty()
                || finding.suite().is_some_and(|suite| self.of(suite.file) == Layer::Sealed)
        };
        order::laid_out(self.groups.iter().flat_map(|&group| &group.findings))
            .filter(is_current)
            .collect()
    }

    pub(crate) fn stale(&self, days: u32, now: Option<Timestamp>) -> Vec<Finding> {
        let Some(now) = now else { return Vec::new() };
        let has_stale = |suite: &&Arc<SuiteFindings>| {
            suite.oldest().is_some_and(|time| time.is_older_than(days, now))
        };
        let sealed =
            self.groups.iter().flat_map(|group| group.oldest_first.iter().take_while(has_stale));
        let sealed = sealed.filter(|suite| self.of(suite.suite.file) == Layer::Sealed);
        sealed.chain(self.live.iter().copied()).flat_map(|suite| suite.stale(days, now)).collect()
    }
}

#[salsa::tracked(no_eq)]
pub fn report(db: &dyn Db) -> Arc<Report> {
    let (thresholds, totals, layers) = (Thresholds::installed(db), totals(db), Layers::new(db));
    let stale = layers.stale(thresholds.stale_days, totals.last());
    let (unmatched_observations, missing_files) = strays(db);
    let (collision_findings, colliding_ids) = collisions(db);
    let others = [&stale, &missing_files, collision_findings].into_iter().flatten();
    let live = layers.live.iter().flat_map(|suite| &suite.findings);
    let findings = order::merged(&layers.sealed(), &order::sorted(others.chain(live)));

    let unreadable =
        History::get(db).problems(db).iter().filter(|problem| problem.is_unreadable()).count();
    Arc::new(Report {
        thresholds,
        findings,
        run_count: totals.runs,
        first_event: totals.first(),
        last_event: totals.last(),
        skipped_event_lines: totals.skipped_lines + unreadable as u64,
        unmatched_observations,
        groups: layers.groups.iter().map(|group| group.suites.clone()).collect(),
        colliding_ids: colliding_ids.clone(),
    })
}

/// Does one group's share of [`report`], so that several threads can.
pub fn prime(db: &dyn Db, group: Group) {
    group_findings(db, group);
}

/// By the sealed history alone.
#[derive(PartialEq, Eq)]
struct GroupFindings {
    suites: Arc<[Parsed]>,
    findings: Vec<Bucket>,
    /// The suites with an observed step.
    oldest_first: Vec<Arc<SuiteFindings>>,
}

#[salsa::tracked]
fn group_findings(db: &dyn Db, group: Group) -> GroupFindings {
    let files = group.files(db);
    let mut analysed: Vec<_> =
        files.iter().filter_map(|&file| sealed_findings(db, file).clone()).collect();
    let findings = order::buckets(analysed.iter().flat_map(|suite| &suite.findings));
    analysed.retain(|suite| suite.oldest().is_some());
    analysed.sort_by_key(|suite| suite.oldest().map(Timestamp::instant));
    let suites = files.iter().map(|&file| parsed(db, file).clone()).collect();
    GroupFindings { suites, findings, oldest_first: analysed }
}

#[salsa::tracked]
pub(crate) fn collisions(db: &dyn Db) -> (Vec<Finding>, Arc<FxHashSet<Arc<str>>>) {
    let (mut findings, mut ids) = (Vec::new(), FxHashSet::default());
    for (id, files) in scenario_index(db).iter().filter(|(_, files)| files.len() > 1) {
        let suites = files.iter().filter_map(|&file| parsed(db, file).clone().ok()).collect();
        findings
            .push(Finding { kind: Kind::SuiteIdentityAmbiguous, about: About::Collision(suites) });
        ids.insert(id.clone());
    }
    (order::merged(&[], &order::sorted(findings.iter())), Arc::new(ids))
}

/// What went wrong in reading the history and the suites, in that order.
pub fn warnings(db: &dyn Db) -> Vec<Warning> {
    let problems = History::get(db).problems(db).iter().map(|problem| problem.warning());
    let suites = SuiteSet::get(db).groups(db).iter().flat_map(|&group| group_warnings(db, group));
    problems.chain(totals(db).warnings()).chain(suites.cloned()).collect()
}

#[salsa::tracked]
fn group_warnings(db: &dyn Db, group: Group) -> Vec<Warning> {
    group.files(db).iter().flat_map(|&file| suite_warnings(db, file)).cloned().collect()
}
