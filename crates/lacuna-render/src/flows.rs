//! Story coverage as text. Misses come after hits, and the verdict comes last.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use camino::Utf8Path;
use lacuna_db::paths;
use lacuna_db::text::printable;
use lacuna_flows::{Problem, Report, Row, Table, Tally};

use crate::style::{BOLD, DIM, ERROR, GOOD, WARNING};
use crate::update::{Mark, Update};

/// A report with what was worked out from it.
#[derive(PartialEq)]
pub struct Coverage {
    pub report: Report,
    pub rows: Vec<Row>,
    /// The gates that fail.
    pub failures: Vec<String>,
}

pub fn report(coverage: &Coverage, cwd: &Utf8Path) -> String {
    let mut out = Writer::new(cwd);
    for rows in coverage.rows.chunk_by(|left, right| left.table == right.table) {
        out.text += &format!("{BOLD}{}{BOLD:#}\n", title(rows[0].table));
        let (hits, misses): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.advice.is_none());
        hits.into_iter().chain(misses).for_each(|row| out.row(row));
        out.text.push('\n');
    }
    if !coverage.report.problems.is_empty() {
        out.text += &format!("{BOLD}Problems{BOLD:#}\n");
        coverage.report.problems.iter().for_each(|problem| out.problem(problem));
        out.text.push('\n');
    }
    out.text + &totals(coverage)
}

/// One update of `--watch`: the sites whose coverage is new. `None` if only lines have moved.
pub fn update(before: &Coverage, after: &Coverage, cwd: &Utf8Path) -> Option<Update> {
    fn standing(row: &Row) -> (Table, &Utf8Path, &str, bool) {
        (row.table, &row.path, &row.name, row.advice.is_none())
    }
    let known: BTreeSet<_> = before.rows.iter().map(standing).collect();
    let moved = after.rows.iter().filter(|row| !known.contains(&standing(row)));
    let (hit, missed): (Vec<_>, Vec<_>) = moved.partition(|row| row.advice.is_none());
    let known: BTreeSet<_> = before.report.problems.iter().map(|it| &it.message).collect();
    let problems: Vec<_> =
        after.report.problems.iter().filter(|it| !known.contains(&it.message)).collect();
    let row = |row: &&Row| Writer::text_of(cwd, |out| out.row(row));
    Update::new(totals(after))
        .list(Mark::Resolved, &hit, row)
        .list(Mark::Appeared, &missed, row)
        .list(Mark::Appeared, &problems, |it| Writer::text_of(cwd, |out| out.problem(it)))
        .unless_as(&totals(before))
}

fn title(table: Table) -> &'static str {
    match table {
        Table::Branches => "Branches",
        Table::Effects => "Effects",
        Table::Assertions => "Host-call assertions",
        Table::Parameters => "Enum parameters",
        Table::Statements => "Starlark statements",
        Table::Outcomes => "Starlark branches",
    }
}

fn totals(Coverage { report, failures, .. }: &Coverage) -> String {
    let mut out = String::new();
    let ran_scripts = report.mode.runs_fixtures() && report.statement_tally().total > 0;
    for (table, tally, is_shown) in [
        (Table::Branches, report.branch_tally(), true),
        (Table::Effects, report.effect_tally(), true),
        (Table::Assertions, report.assertion_tally(), report.assertion_tally().total > 0),
        (Table::Statements, report.statement_tally(), ran_scripts),
        (Table::Outcomes, report.outcome_tally(), ran_scripts),
    ] {
        if is_shown {
            let Tally { covered, total } = tally;
            // Rounded down, so that 100% means all.
            let percent = (tally.percent() * 10.0 + 1e-9).floor() / 10.0;
            out += &format!("{:<22}{covered}/{total} ({percent:.1}%)\n", title(table));
        }
    }
    if !report.problems.is_empty() {
        out += &format!("{:<22}{}\n", "Problems", report.problems.len());
    }
    if !report.mode.exact {
        out += &format!("{DIM}As the fixtures claim. --exact credits only what fires.{DIM:#}\n");
    }
    out.extend(failures.iter().map(|failure| format!("{ERROR}Gate{ERROR:#} {failure}\n")));
    let (style, verdict) = if failures.is_empty() { (GOOD, "PASS") } else { (ERROR, "FAIL") };
    out + &format!("{style}{verdict}{style:#}\n")
}

struct Writer<'a> {
    text: String,
    cwd: &'a Utf8Path,
    /// Each path as it is shown.
    paths: HashMap<&'a str, String>,
}

impl<'a> Writer<'a> {
    fn text_of(cwd: &'a Utf8Path, write: impl FnOnce(&mut Self)) -> String {
        let mut out = Self::new(cwd);
        write(&mut out);
        out.text
    }

    fn new(cwd: &'a Utf8Path) -> Self {
        Self { text: String::new(), cwd, paths: HashMap::new() }
    }

    fn place(&mut self, path: &'a Utf8Path, line: u32) {
        let show = || printable(&paths::display(self.cwd, path)).into_owned();
        _ = write!(self.text, "{}:{line}", self.paths.entry(path.as_str()).or_insert_with(show));
    }

    fn row(&mut self, row: &'a Row) {
        let (style, verdict) = if row.advice.is_none() { (GOOD, "HIT ") } else { (ERROR, "MISS") };
        _ = write!(self.text, "  {style}{verdict}{style:#}  ");
        self.place(&row.path, row.position.line);
        _ = write!(self.text, "  {}", printable(&row.name));
        if !row.detail.is_empty() {
            _ = write!(self.text, " {}", printable(&row.detail));
        }
        if let Some(advice) = &row.advice {
            _ = write!(self.text, "\n        {DIM}{}{DIM:#}", printable(advice));
        }
        self.text.push('\n');
    }

    fn problem(&mut self, problem: &'a Problem) {
        _ = write!(self.text, "  {WARNING}{}{WARNING:#}", printable(&problem.message));
        if let Some((path, position)) = &problem.place {
            self.text += "\n        at ";
            self.place(path, position.line);
        }
        self.text.push('\n');
    }
}
