//! Each suite's services, dependencies and steps, with what is verified.

use lacuna_db::text::printable;
use lacuna_plan::checks::{SuiteOverview, Verification};
use lacuna_suite::Target;
use maud::{Markup, html};

const LEGEND: [Verification; 6] = [
    Verification::Verified,
    Verification::Stale,
    Verification::Ambiguous,
    Verification::Failing,
    Verification::NotRun,
    Verification::NoStep,
];

/// Its class, its sign, and what it means.
fn look(verification: Verification) -> (&'static str, &'static str, &'static str) {
    match verification {
        Verification::Verified => ("verified", "✓", "verified"),
        Verification::Stale => ("warning", "◷", "passed long ago"),
        Verification::Ambiguous => ("warning", "?", "id is shared"),
        Verification::Failing => ("error", "✕", "failing"),
        Verification::NotRun => ("unproven", "○", "not run"),
        Verification::NoStep => ("absent", "∅", "no step checks it"),
    }
}

pub(super) fn suites(suites: &[SuiteOverview<'_>]) -> Markup {
    html! {
        h2 { "What is verified" }
        p .legend { @for (class, sign, meaning) in LEGEND.map(look) { span .pill.(class) { (sign) " " (meaning) } } }
        @for suite in suites { (card(suite)) }
    }
}

fn card(SuiteOverview { suite, path, targets, steps }: &SuiteOverview<'_>) -> Markup {
    let verified =
        targets.iter().filter(|(_, verification)| *verification == Verification::Verified).count();
    html! {
        article .suite {
            div .head {
                h3 { (printable(&suite.scenario_id)) }
                code .where { (printable(path)) }
                span .muted { (verified) " of " (targets.len()) " verified" }
            }
            div .targets {
                @for &(target, verification) in targets {
                    @let (class, sign, meaning) = look(verification);
                    span .pill.(class) title=(meaning) {
                        (sign) " " (printable(suite.target_name(target)))
                        small { @match target {
                            Target::Service(_) => "service",
                            Target::Dependency(index) => (printable(&suite.dependencies[index].kind)),
                        } }
                    }
                }
            }
            table {
                @for (step, overview) in suite.steps.iter().zip(steps) {
                    tr {
                        td { code { (printable(&step.id)) } }
                        td .muted { @if let Some(target) = step.target { "→ " (printable(suite.target_name(target))) } }
                        td {
                            @if overview.recent.is_empty() { span .muted { "never completed" } }
                            span .strip {
                                @for observed in &overview.recent {
                                    @let letter = &observed.verdict.token()[..1];
                                    i class=(letter) title=(observed.time.date()) { (letter) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
