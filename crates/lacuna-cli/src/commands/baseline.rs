//! `lacuna baseline`.

use clap::Subcommand;
use lacuna_check::{BASELINE_FILE, stored_baseline};
use lacuna_db::text::printable;
use lacuna_history::History;
use lacuna_project::{Error, write_atomically};

use super::session;
use crate::args::CheckInputArgs;
use crate::exit::Exit;
use crate::terminal;

#[derive(Subcommand)]
pub(crate) enum BaselineCommand {
    /// Record today's findings in lacuna-baseline.yaml, and drop those that are fixed
    Update(CheckInputArgs),
    /// Drop the entries that no longer apply, and add none
    Prune(CheckInputArgs),
}

pub(crate) fn run(command: &BaselineCommand) -> Result<Exit, Error> {
    let (BaselineCommand::Update(args) | BaselineCommand::Prune(args)) = command;
    let (project, report) = session::checked(args.flags()?)?;
    let (db, inputs) = (project.db(), project.inputs());
    let path = inputs.root.join(BASELINE_FILE);
    let failed = |cause: String| Error::Write { path: inputs.display(&path), cause };
    // Every suite would look never run, and every health finding fixed.
    if let Some(problem) =
        History::of(db).problems(db).iter().find(|problem| problem.loses_history())
    {
        return Err(failed(format!(
            "the findings are incomplete ({})",
            problem.warning().render(&inputs.cwd)
        )));
    }

    let before = stored_baseline(db).clone().unwrap_or_default();
    let after = match command {
        BaselineCommand::Update(_) => before.updated(&report),
        BaselineCommand::Prune(_) => before.pruned(&report),
    };
    if after != before || (matches!(command, BaselineCommand::Update(_)) && !path.exists()) {
        write_atomically(&path, after.to_yaml().as_bytes())
            .map_err(|error| failed(error.to_string()))?;
    }
    let (added, removed) =
        (after.0.difference(&before.0).count(), before.0.difference(&after.0).count());
    let shown = inputs.display(&path);
    terminal::print_line(&format!(
        "{}: {added} added, {removed} removed, {} in all.",
        printable(&shown),
        after.0.len()
    ))?;
    Ok(Exit::Analysed)
}
