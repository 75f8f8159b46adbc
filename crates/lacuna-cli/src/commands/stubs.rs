//! `lacuna stubs`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use clap::{Args, ValueEnum, ValueHint};
use lacuna_db::wire::Layout;
use lacuna_db::{Database, FileKind, Warning, paths};
use lacuna_host::{
    Error, SourceOptions, Sources, Workspace, absolute, current_dir, read_gap_report,
};
use lacuna_render::stubs as render;
use lacuna_stubs::literate_ai::{self, GapReport};
use lacuna_stubs::{Cause, GATE_CODE, Report, is_source};

use super::session::{self, View};
use crate::args::WatchArgs;
use crate::exit::Exit;
use crate::terminal::{self, Reader};

#[derive(Args)]
pub(crate) struct StubsArgs {
    /// A folder of source code, or one file [default: .]
    #[arg(value_hint = ValueHint::AnyPath)]
    path: Option<Utf8PathBuf>,

    /// Print the findings as JSON. Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Block every "not implemented" in product code, as befits freshly generated code
    #[arg(long)]
    strict: bool,

    /// Scan what .gitignore files exclude, too
    #[arg(long)]
    no_ignore: bool,

    #[command(flatten)]
    watch: WatchArgs,

    /// The entrypoint_count of --format literate-ai [default: 0]
    #[arg(long, value_name = "N", help_heading = "Workers")]
    entrypoints: Option<usize>,

    /// Scan nothing, and gate on a literate-ai report or a result that carries one. - is stdin
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with_all = ["path", "strict", "no_ignore", "watch", "entrypoints"],
        help_heading = "Workers",
    )]
    from_report: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    LiterateAi,
}

pub(crate) fn run(args: &StubsArgs) -> Result<Exit, Error> {
    let format = if args.json { Format::Json } else { args.format };
    if let Some(path) = &args.from_report {
        return gate_on_report(path, format);
    }
    if args.entrypoints.is_some() && format != Format::LiterateAi {
        return Err(Error::Environment("--entrypoints needs --format literate-ai".to_owned()));
    }
    let cwd = current_dir()?;
    let root = absolute(&cwd, args.path.as_deref().unwrap_or(".".into()))?;
    let entrypoints = args.entrypoints.unwrap_or(0);
    let view =
        StubsView { format, entrypoints, cwd: cwd.clone(), shown: None, line: String::new() };
    session::run(
        args.watch.trigger(),
        |db, _, _| Ok(Scan::open(db, args, format, cwd, root)),
        Scan::report,
        view,
    )
}

fn gate_on_report(path: &Utf8Path, format: Format) -> Result<Exit, Error> {
    let report = read_gap_report(path)?;
    let report = report.as_ref();
    match format {
        Format::Text => terminal::print_styled(&render::received(report)),
        Format::Json => terminal::print_line(&literate_ai::to_lacuna_json(report)),
        Format::LiterateAi => terminal::print_line(&literate_ai::to_json(report, Layout::Indented)),
    }?;
    Ok(gate(report.is_some_and(GapReport::is_blocked), format))
}

fn gate(is_blocked: bool, format: Format) -> Exit {
    if !is_blocked {
        return Exit::Analysed;
    }
    // The other formats carry the code themselves.
    if format == Format::LiterateAi {
        tracing::error!("{GATE_CODE}: the report has a fail-closed gap");
    }
    Exit::GateFailed
}

struct Scan {
    db: Database,
    sources: Sources,
    root: Utf8PathBuf,
    cwd: Utf8PathBuf,
    format: Format,
}

impl Scan {
    fn open(
        mut db: Database,
        args: &StubsArgs,
        format: Format,
        cwd: Utf8PathBuf,
        root: Utf8PathBuf,
    ) -> Self {
        let started = Instant::now();
        let is_folder = db.system().stat(&root).is_ok_and(|stat| stat.kind == FileKind::Directory);
        let base =
            root.parent().filter(|_| !is_folder && is_source(root.as_str())).unwrap_or(&root);
        let options = SourceOptions {
            base: base.into(),
            strict: args.strict,
            use_gitignore: !args.no_ignore,
        };
        let sources = Sources::scan(&mut db, std::slice::from_ref(&root), options);
        tracing::info!("read the sources in {:.1?}", started.elapsed());

        let started = Instant::now();
        sources.prime(&db);
        tracing::info!("analysed in {:.1?}", started.elapsed());
        Self { db, sources, root, cwd, format }
    }

    /// A mistyped path must not pass a gate. Only a worker has a way to say so: `null`.
    fn report(&self) -> Result<Arc<Report>, Error> {
        let report = lacuna_stubs::report(&self.db);
        match report.unscanned.first().map(|place| &place.cause) {
            Some(cause @ (Cause::RootMissing | Cause::RootNotSource))
                if self.format != Format::LiterateAi =>
            {
                Err(Error::Environment(format!(
                    "{}: {cause}",
                    paths::display(&self.cwd, &self.root)
                )))
            }
            _ => Ok(report.clone()),
        }
    }
}

impl Workspace for Scan {
    fn refresh(&mut self, paths: &[Utf8PathBuf]) {
        paths.iter().for_each(|path| self.db.refresh_files(path));
        if self.sources.refresh(&mut self.db, paths) || paths.len() > 1 {
            self.sources.prime(&self.db);
        }
    }

    fn rescan(&mut self) {
        self.db.refresh_all_files();
        self.sources.rescan(&mut self.db);
        self.sources.prime(&self.db);
    }

    fn cwd(&self) -> &Utf8Path {
        &self.cwd
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.sources.warnings();
        // That format has no place for them.
        if self.format == Format::LiterateAi {
            warnings.extend(lacuna_stubs::report(&self.db).unscanned.iter().map(|place| {
                Warning::new(&place.path, format!("{}: {}", place.cause.extent(), place.cause))
            }));
        }
        warnings
    }
}

struct StubsView {
    format: Format,
    entrypoints: usize,
    cwd: Utf8PathBuf,
    /// The report before this one, while watching as text.
    shown: Option<Arc<Report>>,
    /// The last document that was printed.
    line: String,
}

impl View for StubsView {
    type Snapshot = Arc<Report>;

    fn show(&mut self, report: &Arc<Report>, took: Option<Duration>) -> Result<Reader, Error> {
        let layout = if took.is_some() { Layout::OneLine } else { Layout::Indented };
        let json = match self.format {
            Format::Text => return terminal::print_styled(&self.text(report, took)),
            Format::Json => lacuna_stubs::to_json(report, layout),
            Format::LiterateAi => {
                let (written, notes) = GapReport::new(report, self.entrypoints);
                notes.iter().for_each(|note| tracing::warn!("{note}"));
                literate_ai::to_json(written.as_ref(), layout)
            }
        };
        if json == self.line {
            return Ok(Reader::Present);
        }
        self.line = json;
        terminal::print_line(&self.line)
    }

    fn exit(&self, report: &Arc<Report>) -> Exit {
        gate(report.is_blocked(), self.format)
    }
}

impl StubsView {
    fn text(&mut self, report: &Arc<Report>, took: Option<Duration>) -> String {
        match (self.shown.replace(report.clone()), took) {
            (Some(before), Some(took)) => {
                render::changes(&before, report, took, &self.cwd).unwrap_or_default()
            }
            (None, Some(_)) => {
                render::report(report, &self.cwd) + "\nWatching for changes. Ctrl-C stops.\n"
            }
            (_, None) => render::report(report, &self.cwd),
        }
    }
}
