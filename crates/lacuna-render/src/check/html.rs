//! One self-contained page. maud escapes all that is not a literal here.

mod board;
mod map;
mod strips;

use lacuna_check::Entry;
use lacuna_db::Severity;
use lacuna_db::text::printable;
use lacuna_plan::checks::overview;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::strips::Strips;
use super::snippet::Snippets;
use super::{View, obsolete_notice};

/// The page loads nothing, and talks only to the daemon that served it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; img-src data:";

/// With a `revision`, the page asks the daemon for newer ones and updates itself.
pub fn html(view: View<'_>, revision: Option<&str>) -> String {
    let report = view.report;
    let mut kinds: Vec<_> = report.entries().iter().map(|entry| entry.finding.kind.name).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let suites = overview(view.db);
    let (mut snippets, strips) = (Snippets::new(view.db), Strips::new(view, &suites));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { "lacuna: what to test next" }
                style { (PreEscaped(include_str!("html/page.css"))) }
            }
            body {
                header {
                    h1 { "lacuna" }
                    p #summary data-revision=[revision] {
                        @if report.fails() { strong .pill.error { "Check failed" } } @else { strong .pill.verified { "Check passed" } }
                        span { (super::totals(report)) }
                    }
                    span #live role="status" {}
                    button #theme type="button" { "Light / dark" }
                }
                form #filters {
                    input type="search" name="q" placeholder="Filter by suite, step, service…" aria-label="Filter";
                    select #kinds name="kind" aria-label="Kind" {
                        option value="" { "Every kind" }
                        @for kind in kinds { option { (kind) } }
                    }
                    @for severity in Severity::ALL {
                        label { input type="checkbox" name=(severity.name()) checked; (severity.name()) "s" }
                    }
                    label { input type="checkbox" name="baselined"; "baselined" }
                }
                main #content {
                    section {
                        h2 { "What to test next" }
                        ol .findings { @for entry in report.entries() { (finding(entry, &mut snippets, &strips)) } }
                        p #nothing .muted hidden[!report.new_entries().is_empty()] { "No finding to show." }
                        @if let Some(notice) = obsolete_notice(report) { p .muted { (notice) } }
                    }
                    section { (board::rules(view)) (map::suites(&suites)) }
                }
                script type="module" { (PreEscaped(include_str!("html/page.js"))) }
            }
        }
    };
    page.into_string()
}

fn finding(entry: &Entry, snippets: &mut Snippets<'_>, strips: &Strips<'_>) -> Markup {
    let Entry { finding, severity, baselined } = entry;
    html! {
        li .finding.(severity.name()) data-severity=(severity.name()) data-kind=(finding.kind.name) data-baselined[*baselined] hidden[*baselined] {
            div .head {
                span .pill.(severity.name()) title=(finding.kind.description) { (finding.kind.name) }
                @if *baselined { span .pill { "baselined" } }
                code .where { (printable(&finding.path)) ":" (finding.position.line) }
                code .id { (finding.id) }
            }
            p .message { (printable(&finding.message)) }
            @if let Some(line) = snippets.excerpt(finding) { pre { (line) } }
            div .foot {
                p .muted { (printable(&finding.remedy)) }
                (strips.strip(finding))
            }
        }
    }
}
