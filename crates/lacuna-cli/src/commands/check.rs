//! `lacuna check`.

use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use lacuna_check::{Entry, Report};
use lacuna_db::Standing;
use lacuna_db::wire::Layout;
use lacuna_host::{Error, Project, Workspace, repository_root};
use lacuna_render::check as render;

use super::output_file::OutputFile;
use super::session::{self, View};
use crate::args::{CheckInputArgs, WatchArgs};
use crate::exit::Exit;
use crate::terminal::{self, Reader};

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// How to write the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// Write that format to this file. Stdout then gets text
    #[arg(long, value_name = "FILE")]
    output: Option<String>,

    #[command(flatten)]
    watch: WatchArgs,

    #[command(flatten)]
    inputs: CheckInputArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Gitlab,
    Markdown,
    Html,
}

pub(crate) fn run(args: &CheckArgs) -> Result<Exit, Error> {
    let (flags, trigger) = (args.inputs.flags()?, args.watch.trigger());
    let output = OutputFile::new(args.output.as_deref(), &flags)?;
    let format = if args.json { Format::Json } else { args.format };
    let writes_file = output.is_some();
    let shows_text = format == Format::Text || writes_file;
    let layout = if trigger.is_some() && !shows_text { Layout::OneLine } else { Layout::Indented };
    let snapshot = |project: &Project| {
        let report = project.check()?;
        let view = render::View { db: project.db(), report: &report, base: project.cwd() };
        let in_ci = || render::View { base: repository_root(&project.inputs().root), ..view };
        let text = shows_text.then(|| render::text(view));
        let document = match format {
            // Only a file needs the text a second time, without its colour.
            Format::Text if !writes_file => String::new(),
            Format::Text => terminal::unstyled(text.as_deref().unwrap_or_default().trim_end()),
            Format::Json => render::json(&report, layout),
            Format::Sarif => render::sarif(in_ci()),
            Format::Github => render::github(in_ci()),
            Format::Gitlab => render::gitlab(in_ci()),
            Format::Markdown => render::markdown(in_ci()),
            Format::Html => render::html(view, None),
        };
        Ok(Snapshot { report, text, document })
    };
    let view =
        CheckView { output, standing: None, last_document: None, last_totals: String::new() };
    session::run(trigger, session::project(flags), snapshot, view)
}

#[derive(PartialEq)]
struct Snapshot {
    report: Arc<Report>,
    /// What stdout gets, unless it gets the document.
    text: Option<String>,
    document: String,
}

struct CheckView {
    output: Option<OutputFile>,
    standing: Option<Standing<Entry>>,
    last_document: Option<String>,
    last_totals: String,
}

impl View for CheckView {
    type Snapshot = Snapshot;

    fn show(
        &mut self,
        Snapshot { report, text, document }: &Snapshot,
        took: Option<Duration>,
    ) -> Result<Reader, Error> {
        if self.last_document.as_ref() != Some(document) {
            self.output.iter().try_for_each(|output| output.write(&format!("{document}\n")))?;
            self.last_document = took.map(|_| document.clone());
            if text.is_none() {
                return terminal::print_line(document);
            }
        }
        let Some(text) = text else { return Ok(Reader::Present) };
        let Some(took) = took else { return terminal::print_styled(text) };
        let is_first = self.standing.is_none();
        let changes = self
            .standing
            .get_or_insert(Standing(Vec::new()))
            .advance(&report.entries, |it| report.hides(it));
        let totals_changed =
            std::mem::replace(&mut self.last_totals, render::totals(report)) != self.last_totals;
        if is_first {
            terminal::print_styled(&format!("{text}\nWatching for changes. Ctrl-C stops.\n"))
        } else if totals_changed || !changes.appeared.is_empty() || !changes.resolved.is_empty() {
            terminal::print_styled(&render::changes(report, &changes, took))
        } else {
            Ok(Reader::Present)
        }
    }

    fn exit(&self, snapshot: &Snapshot) -> Exit {
        if snapshot.report.fails() { Exit::GateFailed } else { Exit::Analysed }
    }
}
