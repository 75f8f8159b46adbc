//! The command line. Doc comments here are the help text.

mod inputs;

use clap::{ArgAction, Args, Parser, Subcommand};

pub(crate) use self::inputs::{CatalogueArgs, InputArgs, WatchArgs};

/// What should I test next?
///
/// Compares what a project declares with the evidence of its runs, and reports the gaps and the
/// unhealthy tests.
#[derive(Parser)]
#[command(name = "lacuna", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,

    /// Say more on stderr: every warning, and timings. Twice for each read
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 100)]
    pub(crate) verbose: u8,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Report coverage gaps and unhealthy steps, as `vouchfx plan` does
    Plan(PlanArgs),
    /// List the step types
    List(ListArgs),
}

#[derive(Args)]
pub(crate) struct PlanArgs {
    /// Print the v1 JSON report in place of the summary
    #[arg(long)]
    pub(crate) json: bool,

    /// Also write the JSON report to this file
    #[arg(long, value_name = "FILE")]
    pub(crate) output: Option<String>,

    /// Exit 5 if there is a coverage gap
    #[arg(long)]
    pub(crate) fail_on_gap: bool,

    #[command(flatten)]
    pub(crate) watch: WatchArgs,

    #[command(flatten)]
    pub(crate) inputs: InputArgs,
}

#[derive(Args)]
pub(crate) struct ListArgs {
    /// Print the catalogue as JSON
    #[arg(long)]
    pub(crate) json: bool,

    #[command(flatten)]
    pub(crate) catalogues: CatalogueArgs,
}
