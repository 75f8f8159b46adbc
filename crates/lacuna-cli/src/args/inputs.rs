//! The arguments that say what to analyse, and when.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use clap::{Args, ValueHint};
use lacuna_host::{
    DEFAULT_MAX_HISTORY_SIZE, Error, Events, Inputs, Trigger, absolute, current_dir,
};
use lacuna_plan::Thresholds;

#[derive(Args)]
pub(crate) struct InputArgs {
    /// A folder of .e2e.yaml suites, or one suite [default: .]
    #[arg(value_hint = ValueHint::AnyPath)]
    path: Option<Utf8PathBuf>,

    /// Run history: a file, a folder, or - for stdin. May be repeated
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath, help_heading = "Inputs")]
    events: Vec<String>,

    #[command(flatten, next_help_heading = "Inputs")]
    catalogues: CatalogueArgs,

    /// The largest history file to read, such as 500MiB, or 0 for no limit [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Inputs")]
    max_history_size: Option<u64>,

    #[command(flatten, next_help_heading = "Thresholds")]
    thresholds: ThresholdArgs,
}

#[derive(Args)]
pub(crate) struct CatalogueArgs {
    /// Add the step types of a `list --json` document. May be repeated
    #[arg(long, value_name = "FILE")]
    catalogue: Vec<Utf8PathBuf>,
}

#[derive(Args)]
struct ThresholdArgs {
    /// Stale: last seen more than N days before the newest event [default: 30]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    stale_days: Option<i64>,

    /// Flaky: both passed and failed, in N or more runs [default: 2]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    flaky_min_runs: Option<i64>,

    /// Fragile: N or more environment errors [default: 2]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    fragile_min_env_errors: Option<i64>,

    /// Inconclusive-prone: N or more inconclusive verdicts [default: 2]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    inconclusive_min: Option<i64>,
}

#[derive(Args)]
pub(crate) struct WatchArgs {
    /// Keep running, and report again whenever an input changes
    #[arg(long)]
    watch: bool,

    /// Watch by looking at the disk every MS milliseconds, for mounts without file events
    #[arg(
        long,
        value_name = "MS",
        requires = "watch",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "500",
        value_parser = clap::value_parser!(u64).range(1..=3_600_000),
    )]
    poll: Option<u64>,
}

impl InputArgs {
    pub(crate) fn resolve(&self) -> Result<Inputs, Error> {
        let given = &self.thresholds;
        let thresholds = Thresholds::new([
            given.stale_days,
            given.flaky_min_runs,
            given.fragile_min_env_errors,
            given.inconclusive_min,
        ])
        .map_err(|error| Error::Environment(format!("--{error}")))?;
        let cwd = current_dir()?;
        let mut events = Vec::new();
        for path in &self.events {
            match path.trim() {
                // An unset variable in a script. vouchfx takes it for no history.
                "" => tracing::warn!("--events is blank, so it gives no history"),
                "-" => events.push(Events::Stdin),
                _ => events.push(Events::Path(absolute(&cwd, path)?)),
            }
        }
        Ok(Inputs {
            events,
            catalogues: self.catalogues.resolve(&cwd)?,
            thresholds,
            max_history_size: self.max_history_size.unwrap_or(DEFAULT_MAX_HISTORY_SIZE),
            ..Inputs::new(&cwd, absolute(&cwd, self.path.as_deref().unwrap_or(".".into()))?)
        })
    }
}

impl CatalogueArgs {
    pub(crate) fn resolve(&self, cwd: &Utf8Path) -> Result<Vec<Utf8PathBuf>, Error> {
        self.catalogue.iter().map(|path| absolute(cwd, path)).collect()
    }
}

impl WatchArgs {
    /// `None` for a one-shot run.
    pub(crate) fn trigger(&self) -> Option<Trigger> {
        self.watch.then(|| {
            self.poll.map_or(Trigger::Events, |ms| Trigger::Poll(Duration::from_millis(ms)))
        })
    }
}

fn parse_size(text: &str) -> Result<u64, String> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit: Option<u64> = match text[digits.len()..].to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        _ => None,
    };
    match digits.trim().parse::<u64>().ok().zip(unit) {
        Some((0, _)) => Ok(u64::MAX),
        Some((number, unit)) => Ok(number.saturating_mul(unit)),
        None => Err("expected a number of bytes, or a size such as 500MiB or 2GB".to_owned()),
    }
}
