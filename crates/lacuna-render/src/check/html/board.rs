//! The coverage board of the approved rules.

use lacuna_db::text::printable;
use lacuna_rules::{Bucket, Row, rule_board};
use maud::{Markup, html};

use crate::check::View;
use crate::rules::board_totals;

/// Nothing for a project with no approved rule.
pub(super) fn rules(view: View<'_>) -> Markup {
    let rows = rule_board(view.db);
    html! {
        @if !rows.is_empty() {
            h2 { "Business rules" }
            p .legend.muted { (board_totals(&rows)) }
            @for row in &rows { (card(row)) }
        }
    }
}

fn card(Row { rule, bucket, reason, .. }: &Row) -> Markup {
    let class = match bucket {
        Bucket::Insensitive | Bucket::Uncovered => "error",
        Bucket::Partial => "warning",
        Bucket::Covered => "verified",
    };
    html! {
        article .suite {
            div .head { span .pill.(class) { (bucket.name()) } h3 { (printable(&rule.id)) } }
            p .message { (printable(rule.text.trim())) }
            p { (printable(reason)) }
            p .muted { (printable(&rule.provenance())) }
        }
    }
}
