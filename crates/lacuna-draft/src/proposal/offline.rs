//! The proposal that needs no model: an item for each gap, and for each uncovered rule.

use std::cmp::Reverse;

use lacuna_db::Db;
use lacuna_rules::{Bucket, rule_board};

use super::{Item, OpenGap, Proposal, declared};
use lacuna_rules::assemble::slug;

pub fn offline(db: &dyn Db, gaps: &[OpenGap]) -> Proposal {
    let (targets, mut proposal) = (declared(db), Proposal::default());
    for row in rule_board(db).iter().filter(|row| row.bucket == Bucket::Uncovered) {
        let (id, text) = (&row.rule.id, row.rule.text.trim());
        let about = format!("{text} {}", row.rule.evidence.as_deref().unwrap_or_default());
        let about = slug_words(&about);
        // A guess, for a person to correct: the service whose name is most like the rule's words.
        let likeness = |name: &str| slug_words(name).iter().filter(|it| about.contains(it)).count();
        let best = targets.iter().min_by_key(|(name, target)| {
            (!target.is_service(), Reverse(likeness(name)), Reverse(target.suites.len()))
        });
        match best {
            _ if !row.held.is_empty() => proposal.warnings.push(format!(
                "left out rule '{id}': the review gate holds a suite for it, {}",
                row.held[0]
            )),
            None => {
                proposal.warnings.push(format!("left out rule '{id}': no suite declares a target"))
            }
            Some((target, _)) => proposal.items.push(Item {
                name: slug(&format!("rule {id}")),
                intent: format!("Show that this rule holds: {text}"),
                target: (*target).to_owned(),
                path: None,
                project: None,
                rules: vec![id.clone()],
            }),
        }
    }
    proposal.items.extend(gaps.iter().map(|OpenGap { suite, target, problem, .. }| Item {
        name: slug(&format!(
            "check {target} in {}",
            suite.rsplit('/').next().unwrap_or(suite).trim_end_matches(lacuna_suite::SUFFIX)
        )),
        intent: format!("In {suite}: {problem}"),
        target: target.clone(),
        path: None,
        project: None,
        rules: Vec::new(),
    }));
    proposal
}

/// In lower case and the singular, roughly.
fn slug_words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1);
    words.map(|word| word.to_lowercase().trim_end_matches('s').to_owned()).collect()
}
