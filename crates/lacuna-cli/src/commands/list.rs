//! `lacuna list`.

use clap::Args;
use lacuna_project::Error;

use crate::args::CatalogueArgs;
use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
pub(crate) struct ListArgs {
    /// Print the catalogue as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    catalogues: CatalogueArgs,
}

pub(crate) fn run(args: &ListArgs) -> Result<Exit, Error> {
    let catalogue = args.catalogues.flags()?.catalogue()?;
    if args.json {
        terminal::print_line(&catalogue.to_json())?;
    } else {
        terminal::print_styled(&lacuna_render::catalogue::text(&catalogue))?;
    }
    Ok(Exit::Analysed)
}
