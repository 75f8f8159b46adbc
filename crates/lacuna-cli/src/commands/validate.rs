//! `lacuna validate`.

use clap::Args;
use lacuna_project::{Error, Project, Workspace};
use lacuna_render::validate as render;
use lacuna_suite::{SUFFIX, suites, validate_while_reading, validation, validation_json};

use super::session;
use crate::args::SuiteArgs;
use crate::exit::Exit;
use crate::{logging, terminal};

#[derive(Args)]
pub(crate) struct ValidateArgs {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    suites: SuiteArgs,
}

pub(crate) fn run(args: &ValidateArgs) -> Result<Exit, Error> {
    let flags = args.suites.flags()?;
    let project = session::load(|mut db, lifetime, progress| {
        validate_while_reading(&mut db);
        Project::discover(db, flags, lifetime, progress)
    })?;
    warn_of_skipped_files(&project);

    let db = project.db();
    let files = suites(db);
    let validations: Vec<_> = files.iter().map(|&file| validation(db, file)).collect();
    let suites = files.iter().zip(validations.iter().copied());
    if args.json {
        let suites = suites.map(|(file, validation)| (file.path(db).as_str(), validation));
        terminal::print_line(&validation_json(suites))?;
    } else {
        let mut text = String::new();
        for (file, validation) in suites {
            text += &render::suite(db, *file, &project.inputs().display(file.path(db)), validation);
        }
        terminal::print_styled(&(text + &render::summary(&validations)))?;
    }
    let is_valid = validations.iter().all(|validation| validation.is_valid());
    Ok(if is_valid { Exit::Analysed } else { Exit::InvalidSuite })
}

fn warn_of_skipped_files(project: &Project) {
    if let Some(no_suites) = project.fault() {
        return tracing::warn!("{no_suites}");
    }
    // What the planner has to say of a suite itself, validation says better.
    let mut warnings = project.warnings();
    warnings.retain(|it| it.path.as_ref().is_some_and(|path| !path.as_str().ends_with(SUFFIX)));
    logging::warn(&warnings, project.cwd());
}
