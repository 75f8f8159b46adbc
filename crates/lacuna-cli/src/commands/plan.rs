//! `lacuna plan`.

use std::sync::Arc;
use std::time::Duration;

use camino::Utf8PathBuf;
use clap::Args;
use lacuna_db::Standing;
use lacuna_db::wire::Layout;
use lacuna_host::{Error, Project};
use lacuna_plan::{Located, Report, locate, to_json};
use lacuna_render::plan as render;

use super::output_file::OutputFile;
use super::session::{self, View};
use crate::args::{InputArgs, WatchArgs};
use crate::exit::Exit;
use crate::terminal::{self, Reader};

#[derive(Args)]
pub(crate) struct PlanArgs {
    /// Print the v1 JSON report in place of the summary
    #[arg(long)]
    json: bool,

    /// Also write the JSON report to this file
    #[arg(long, value_name = "FILE")]
    output: Option<String>,

    /// Exit 5 if there is a coverage gap
    #[arg(long)]
    fail_on_gap: bool,

    #[command(flatten)]
    watch: WatchArgs,

    #[command(flatten)]
    inputs: InputArgs,
}

pub(crate) fn run(args: &PlanArgs) -> Result<Exit, Error> {
    let flags = args.inputs.flags()?;
    let snapshot = |project: &Project| {
        let report = project.plan()?;
        let shown = if args.json { &[][..] } else { &report.findings };
        Ok(Snapshot {
            located: shown.iter().map(|finding| locate(project.db(), finding)).collect(),
            report,
        })
    };
    let output = OutputFile::new(args.output.as_deref(), &flags)?;
    let view =
        PlanView { args, cwd: flags.cwd.clone(), output, last_json: String::new(), standing: None };
    session::run(args.watch.trigger(), session::project(flags), snapshot, view)
}

#[derive(PartialEq)]
struct Snapshot {
    report: Arc<Report>,
    /// Empty under `--json`.
    located: Vec<Located>,
}

struct PlanView<'a> {
    args: &'a PlanArgs,
    cwd: Utf8PathBuf,
    output: Option<OutputFile>,
    last_json: String,
    standing: Option<Standing<Located>>,
}

impl View for PlanView<'_> {
    type Snapshot = Snapshot;

    fn show(&mut self, snapshot: &Snapshot, took: Option<Duration>) -> Result<Reader, Error> {
        match took {
            None => self.show_once(snapshot),
            Some(took) => self.show_update(snapshot, took),
        }
    }

    fn exit(&self, snapshot: &Snapshot) -> Exit {
        if self.args.fail_on_gap && snapshot.report.gap_count() > 0 {
            Exit::GateFailed
        } else {
            Exit::Analysed
        }
    }
}

impl PlanView<'_> {
    fn show_once(&self, snapshot: &Snapshot) -> Result<Reader, Error> {
        if self.args.json || self.output.is_some() {
            let json = to_json(&snapshot.report, Layout::Indented);
            self.output.iter().try_for_each(|output| output.write(&json))?;
            if self.args.json {
                return terminal::print_line(&json);
            }
        }
        let mut text = self.overview(snapshot);
        if self.exit(snapshot) == Exit::GateFailed {
            text += &format!(
                "\n--fail-on-gap: {} gap finding(s) present - exiting 5.\n",
                snapshot.report.gap_count()
            );
        }
        terminal::print_styled(&text)
    }

    fn show_update(&mut self, snapshot: &Snapshot, took: Duration) -> Result<Reader, Error> {
        let Snapshot { report, located } = snapshot;
        let json = to_json(report, Layout::OneLine);
        let Some(standing) = &mut self.standing else {
            self.write_output(report)?;
            let reader = if self.args.json {
                terminal::print_line(&json)
            } else {
                terminal::print_styled(
                    &(self.overview(snapshot) + "\nWatching for changes. Ctrl-C stops.\n"),
                )
            };
            (self.standing, self.last_json) = (Some(Standing(located.clone())), json);
            return reader;
        };
        // Even an edit that only moves lines, so that what is resolved later has its last place.
        let changes = standing.advance(located, report.hiding());
        if json == self.last_json {
            return Ok(Reader::Present);
        }
        // The file first, so that whoever sees the line finds the file up to date.
        let written = self.write_output(report);
        let reader = if self.args.json {
            terminal::print_line(&json)
        } else {
            terminal::print_styled(&render::changes(report, &changes, took, &self.cwd))
        };
        self.last_json = json;
        written.and(reader)
    }

    fn write_output(&self, report: &Report) -> Result<(), Error> {
        self.output.iter().try_for_each(|output| output.write(&to_json(report, Layout::Indented)))
    }

    fn overview(&self, Snapshot { report, located }: &Snapshot) -> String {
        render::summary(report) + &render::first_actions(report, located, &self.cwd)
    }
}
