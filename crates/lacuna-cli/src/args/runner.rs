//! The arguments that say how to run a suite.

use std::time::Duration;

use clap::Args;
use lacuna_project::{DEFAULT_RUNNER, Error, Inputs, Runner};

#[derive(Args)]
pub(crate) struct RunnerArgs {
    /// The command that runs a suite. No shell sees it [default: from lacuna.yaml, else 'vouchfx run {suite} --events {events}']
    #[arg(long, help_heading = "Running suites", value_name = "COMMAND")]
    runner: Option<String>,

    /// Stop a run that takes longer than this
    #[arg(long, help_heading = "Running suites", value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl RunnerArgs {
    pub(crate) fn runner(&self, inputs: &Inputs) -> Result<Runner, Error> {
        let (command, folder) = match (&self.runner, &inputs.options.runner) {
            (Some(given), _) => (given.as_str(), &inputs.cwd),
            (None, configured) => (configured.as_deref().unwrap_or(DEFAULT_RUNNER), &inputs.root),
        };
        Runner::new(command, folder, Duration::from_secs(self.timeout.into()))
    }
}
