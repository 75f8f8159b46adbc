//! `lacuna list`.

use lacuna_host::{Error, current_dir, load_catalogue};

use crate::args::ListArgs;
use crate::exit::Exit;
use crate::terminal;

pub(crate) fn run(args: &ListArgs) -> Result<Exit, Error> {
    let cwd = current_dir()?;
    let catalogue = load_catalogue(&cwd, args.catalogues.resolve(&cwd)?)?;
    if args.json {
        terminal::print_line(&catalogue.to_json())?;
    } else {
        terminal::print_styled(&lacuna_render::catalogue::text(&catalogue))?;
    }
    Ok(Exit::Analysed)
}
