//! The board, the citations and the gate as the findings of `check`.

use std::sync::Arc;

use lacuna_db::stored::Error;
use lacuna_db::{Analysis, Db, Explanation, File, Finding, FindingKind, Position};
use lacuna_suite::{Group, parsed, spans};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gate::in_ledger;
use crate::ledger::{entries, ledger_file};
use crate::sensitivity::{Verdict, standing};
use crate::tags::{cited, group_tags, tagged};
use crate::{
    Bucket, Fact, Settings, Status, approved_rule, held, held_summary, kinds, ledger_key, review,
    rule_board, rule_book, stored_ledger,
};

pub static ANALYSIS: Analysis = Analysis {
    name: "rules",
    kinds: kinds::ALL,
    findings,
    explain,
    hiding_all: &[&kinds::RULE_BOOK_UNREADABLE, &kinds::LEDGER_UNREADABLE],
    ..Analysis::DEFAULT
};

/// Does one group's share of the findings, so that several threads can.
pub fn prime(db: &dyn Db, group: Group) {
    for (_, file) in &group_tags(db, group).citations {
        standing(db, *file);
    }
    if stored_ledger(db).as_ref().is_ok_and(|ledger| ledger.entries().next().is_some()) {
        group.files(db).iter().for_each(|&file| _ = ledger_key(db, file));
    }
}

fn findings(db: &dyn Db) -> Vec<Arc<Finding>> {
    [rule_findings(db), citation_findings(db), ledger_findings(db)].concat()
}

fn explain(db: &dyn Db, finding: &Finding) -> Explanation {
    let threshold = approved_rule(db, &finding.subject).ok().map(|rule| {
        let needs =
            "A rule is covered by a selectable suite that is sensitive and whose latest run passed";
        format!("{needs}. {}", rule.provenance())
    });
    Explanation { threshold, ..Explanation::default() }
}

#[salsa::tracked(returns(deref))]
fn rule_findings(db: &dyn Db) -> Vec<Arc<Finding>> {
    let book = Settings::book_file(db);
    if let Err(error) = rule_book(db) {
        return vec![unreadable(db, &kinds::RULE_BOOK_UNREADABLE, book, error)];
    }
    let findings = rule_board(db).iter().filter_map(|row| {
        let kind = match row.bucket {
            Bucket::Insensitive => &kinds::RULE_INSENSITIVE,
            Bucket::Uncovered => &kinds::RULE_UNCOVERED,
            Bucket::Partial => &kinds::RULE_PARTIAL,
            Bucket::Covered => return None,
        };
        let message = format!("Rule '{}' is {}. {}", row.rule.id, row.bucket.name(), row.reason);
        Some(Finding { message, ..Finding::new(db, kind, book, row.rule.position, &row.rule.id) })
    });
    findings.map(Arc::new).collect()
}

#[salsa::tracked(returns(deref))]
fn citation_findings(db: &dyn Db) -> Vec<Arc<Finding>> {
    let Ok(book) = rule_book(db) else { return Vec::new() };
    let statuses: FxHashMap<_, _> = book.iter().map(|rule| (&rule.id, rule.status)).collect();
    let mut causes = FxHashMap::default();
    let findings = tagged(db).flat_map(|tagged| &tagged.citations).filter_map(|(id, file)| {
        let kind = match statuses.get(id) {
            Some(Status::Approved) => return None,
            _ if !review(db, *file).is_selectable() => return None,
            Some(_) => &kinds::RULE_UNAPPROVED,
            None => &kinds::RULE_UNKNOWN,
        };
        let cause = causes.entry(id).or_insert_with(|| approved_rule(db, id).err()).as_ref()?;
        let (_, position) = cited(db, *file).find(|(cited, _)| cited == id)?;
        let message = format!("The suite cites a rule that does not count: {cause}.");
        Some(Finding { message, ..Finding::new(db, kind, *file, position, id) })
    });
    findings.map(Arc::new).collect()
}

#[salsa::tracked(returns(deref))]
fn ledger_findings(db: &dyn Db) -> Vec<Arc<Finding>> {
    let mut findings = Vec::new();
    if let Err(error) = stored_ledger(db) {
        findings.push(unreadable(db, &kinds::LEDGER_UNREADABLE, ledger_file(db), error));
    }
    if let [(first, _), ..] = held(db) {
        let kind = &kinds::SUITES_HELD;
        // The queue is the project's, so its id must not depend on which suite is first.
        let id = Finding::new(db, kind, ledger_file(db), Position::START, "review").id;
        let message = format!("{}: not in service, and not judged.", held_summary(held(db)));
        let finding = Finding::new(db, kind, *first, Position::START, "review");
        findings.push(Arc::new(Finding { id, message, ..finding }));
    }
    let insensitive = rule_board(db).iter().filter(|row| row.bucket == Bucket::Insensitive);
    let folded: FxHashSet<_> = insensitive.flat_map(|row| &row.suites).map(|it| it.file).collect();
    let suites = in_ledger(db).iter().filter(|file| !folded.contains(file));
    findings.extend(suites.filter_map(|&file| verdict_finding(db, file).clone()));
    findings
}

#[salsa::tracked]
fn verdict_finding(db: &dyn Db, file: File) -> Option<Arc<Finding>> {
    let verdict = standing(db, file).verdict().filter(|_| review(db, file).is_selectable())?;
    let kind = match verdict {
        Verdict::Insensitive => &kinds::SUITE_INSENSITIVE,
        Verdict::Unknown => &kinds::SENSITIVITY_UNKNOWN,
        Verdict::Sensitive | Verdict::BaselineFailed => return None,
    };
    let name = &parsed(db, file).as_ref().ok()?.scenario_id;
    let entry = entries(db, file).iter().find(|entry| entry.fact == Fact::Sensitivity(verdict))?;
    let cause = entry.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    let message =
        format!("The sensitivity verdict of suite '{name}' is {}{cause}.", verdict.name());
    Some(Arc::new(Finding { message, ..Finding::new(db, kind, file, spans(db, file).name, name) }))
}

fn unreadable(db: &dyn Db, kind: &'static FindingKind, file: File, error: &Error) -> Arc<Finding> {
    let position = Position { line: error.line.unwrap_or(1), column: 1 };
    let message = format!("{}: {}.", kind.title, error.message.trim_end_matches('?'));
    let name = file.path(db).file_name().unwrap_or_default();
    Arc::new(Finding { message, ..Finding::new(db, kind, file, position, name) })
}
