//! The planner's summary, and what to act on.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8Path;
use lacuna_db::Changes;
use lacuna_db::paths;
use lacuna_db::text::{count, printable};
use lacuna_history::Timestamp;
use lacuna_plan::{Action, Inventory, Located, Report, triage};

use crate::style::{BOLD, DIM, ERROR, GOOD, WARNING};

/// How many findings a list spells out.
const SHOWN: usize = 12;

/// The lines of vouchfx's summary, unchanged, for the scripts that read them.
pub fn summary(report: &Report) -> String {
    let inventory = Inventory::new(report);
    let time = |time: Option<Timestamp>| {
        time.map_or("n/a".to_owned(), |time| time.round_trip().to_string())
    };
    let limits = report.thresholds;
    let rows = [
        (
            "Suites analysed:",
            format!("{} ({} unanalysable)", inventory.suites.len(), inventory.unanalysable.len()),
        ),
        ("Services declared:", inventory.services.len().to_string()),
        (
            "Dependencies declared:",
            format!(
                "{} ({} unmappable)",
                inventory.dependencies.len(),
                inventory.unmappable().count()
            ),
        ),
        ("Distinct step types:", inventory.step_types.len().to_string()),
        ("Runs analysed:", report.run_count.to_string()),
        (
            "Event history span:",
            format!("{} .. {}", time(report.first_event), time(report.last_event)),
        ),
        ("Skipped event lines:", report.skipped_event_lines.to_string()),
        ("Unmatched observations:", report.unmatched_observations.to_string()),
        (
            "Thresholds:",
            format!(
                "stale>{}d, flaky>={} runs, fragile>={} env-errors, inconclusive>={}",
                limits.stale_days,
                limits.flaky_min_runs,
                limits.fragile_min_env_errors,
                limits.inconclusive_min
            ),
        ),
    ];
    let mut out: String =
        rows.iter().map(|(label, value)| format!("{label:25}{value}\n")).collect();
    out += &format!("\n{BOLD}{}{BOLD:#}\n", totals(report));
    let mut counts = BTreeMap::new();
    report.findings.iter().for_each(|finding| *counts.entry(finding.kind).or_insert(0) += 1);
    out.extend(counts.iter().map(|(kind, count)| format!("  {:32} {count}\n", kind.name())));
    out
}

fn totals(report: &Report) -> String {
    format!("Findings: {} total ({} gap(s)).", report.findings.len(), report.gap_count())
}

/// What follows the summary. Empty if there is no finding.
pub fn first_actions(report: &Report, findings: &[Located], cwd: &Utf8Path) -> String {
    let actions = triage(findings.iter());
    if actions.is_empty() {
        return String::new();
    }
    let mut out = format!("\n{BOLD}Act on these first:{BOLD:#}\n");
    for (number, action) in (1..).zip(actions.iter().take(SHOWN)) {
        out += &format!("{number:3}. {}\n{}", heading(action, cwd), advice(report, action));
    }
    if actions.len() > SHOWN {
        out += &format!(
            "     {DIM}and {} more; --json lists them all{DIM:#}\n",
            actions.len() - SHOWN
        );
    }
    out
}

/// One update of `--watch`.
pub fn changes(
    report: &Report,
    changes: &Changes<Located>,
    took: Duration,
    cwd: &Utf8Path,
) -> String {
    let mut out = String::from("\n");
    for (findings, is_new) in [(&changes.resolved, false), (&changes.appeared, true)] {
        let (style, label) = if is_new { (ERROR, "+ appeared") } else { (GOOD, "- resolved") };
        let actions = triage(findings.iter());
        for action in actions.iter().take(SHOWN) {
            out += &format!("{style}{label}{style:#}  {}\n", heading(action, cwd));
            if is_new {
                out += &advice(report, action);
            }
        }
        if actions.len() > SHOWN {
            out += &format!("{style}{label}{style:#}  and {} more\n", actions.len() - SHOWN);
        }
    }
    if !changes.unknown.is_empty() {
        let findings = count(changes.unknown.len(), "finding");
        out += &format!(
            "{WARNING}? unknown{WARNING:#}   {findings} in suites that cannot be analysed now\n"
        );
    }
    let (appeared, resolved) = (changes.appeared.len(), changes.resolved.len());
    let milliseconds = took.as_secs_f64() * 1000.0;
    out + &format!(
        "{BOLD}{}{BOLD:#} {appeared} appeared, {resolved} resolved, {} analysed. {DIM}Updated in {milliseconds:.1} ms.{DIM:#}\n",
        totals(report),
        count(report.run_count, "run"),
    )
}

fn heading(Action { located, folded_steps }: &Action<'_>, cwd: &Utf8Path) -> String {
    let (path, finding) = (paths::display(cwd, &located.path), &located.finding);
    let style = if finding.kind.is_gap() { ERROR } else { WARNING };
    let folded = if *folded_steps > 0 {
        format!(" (and its {})", count(*folded_steps, "step"))
    } else {
        String::new()
    };
    let (path, line, subject) =
        (printable(&path), located.position.line, printable(finding.subject()));
    format!(
        "{path}:{line}  {style}{}{style:#}  {BOLD}{subject}{BOLD:#}{folded}",
        finding.kind.name()
    )
}

fn advice(report: &Report, action: &Action<'_>) -> String {
    let finding = &action.located.finding;
    let (reason, remedy) = (finding.reason(report.last_event), finding.remedy());
    format!("     {}\n     {DIM}{}{DIM:#}\n", printable(&reason), printable(&remedy))
}
