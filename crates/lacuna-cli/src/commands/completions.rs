//! `lacuna completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use lacuna_project::Error;

use crate::args::Cli;
use crate::exit::Exit;
use crate::terminal;

pub(crate) fn run(shell: Shell) -> Result<Exit, Error> {
    // Not straight to stdout, where clap_complete would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lacuna", &mut script);
    terminal::print_line(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Exit::Analysed)
}
