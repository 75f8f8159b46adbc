//! `lacuna sensitivity`.

use camino::Utf8PathBuf;
use clap::{Args, ValueHint};
use lacuna_db::wire::{self, Layout};
use lacuna_project::{Error, Flags, absolute};

use super::session;
use crate::args::{CatalogueArgs, RunnerArgs};
use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
pub(crate) struct SensitivityArgs {
    /// The suite's file. It is run two to four times
    #[arg(value_hint = ValueHint::FilePath)]
    suite: Utf8PathBuf,

    #[command(flatten)]
    runner: RunnerArgs,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    catalogues: CatalogueArgs,
}

pub(crate) fn run(args: &SensitivityArgs) -> Result<Exit, Error> {
    let flags = args.catalogues.flags()?;
    let suites = Some(absolute(&flags.cwd, &args.suite)?);
    let project =
        session::load(session::project(Flags { suites, events: Some(Vec::new()), ..flags }))?;
    let (db, inputs, file) = (project.db(), project.inputs(), project.suite_file(&args.suite)?);
    let runner = args.runner.runner(inputs)?;
    terminal::on_interrupt(lacuna_project::interrupt)?;
    let finished = project.check_sensitivity(file.path(db), &runner, |control| match control {
        None => terminal::note("Running the suite as it is."),
        Some(control) => terminal::note(&format!("Running a copy with {control} made false.")),
    })?;
    terminal::print_styled(&match args.json {
        true => {
            wire::to_string(&lacuna_rules::wire::sensitivity(db, file, &finished), Layout::Indented)
                + "\n"
        }
        false => lacuna_render::rules::sensitivity(&inputs.display(file.path(db)), &finished),
    })?;
    Ok(Exit::Analysed)
}
