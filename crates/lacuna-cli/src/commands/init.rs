//! `lacuna init`.

use std::io::ErrorKind;

use clap::Args;
use lacuna_db::text::{count, printable};
use lacuna_project::{CONFIG_FILE, Error, Survey, current_dir, write_atomically, write_new};

use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
pub(crate) struct InitArgs {
    /// Replace a lacuna.yaml that is already here
    #[arg(long)]
    force: bool,
}

pub(crate) fn run(args: &InitArgs) -> Result<Exit, Error> {
    let root = current_dir()?;
    let path = root.join(CONFIG_FILE);
    let failed = |cause: String| Error::Write { path: CONFIG_FILE.into(), cause };
    let survey = Survey::of(&root);
    let write = if args.force { write_atomically } else { write_new };
    write(&path, survey.to_yaml().as_bytes()).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => failed("it exists; --force replaces it".into()),
        _ => failed(error.to_string()),
    })?;
    let history = match survey.events.join(", ").as_str() {
        "" => "no history yet; name its folder under `events`".to_owned(),
        events => format!("history in {events}"),
    };
    let found =
        format!("{} in {}, and {history}", count(survey.suite_count, "suite"), survey.suites);
    terminal::print_line(&format!(
        "Wrote {CONFIG_FILE}: {}.\nNext: lacuna check",
        printable(&found)
    ))?;
    Ok(Exit::Analysed)
}
