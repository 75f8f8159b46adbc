//! Timing a whole process.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub(crate) struct Finished {
    pub(crate) seconds: f64,
    pub(crate) peak_bytes: f64,
    pub(crate) stdout: Vec<u8>,
}

/// The first argument that makes this program a go-between.
pub(crate) const GO_BETWEEN: &str = "--time-child";

/// Runs a command through a fresh copy of this program, since a child's peak memory starts
/// from its parent's.
pub(crate) fn run(command: &Command) -> Result<Finished> {
    let mut go_between = Command::new(std::env::current_exe()?);
    go_between.arg(GO_BETWEEN).arg(command.get_program()).args(command.get_args());
    go_between.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    let output = go_between.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    let (stdout, figures) =
        str::from_utf8(&output.stdout)?.rsplit_once('\n').context("no figures")?;
    let (seconds, peak_bytes) = serde_json::from_str(figures)?;
    Ok(Finished { seconds, peak_bytes, stdout: stdout.into() })
}

/// Runs a program, then adds a line of figures to its output.
pub(crate) fn go_between(mut arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let began = Instant::now();
    let usage =
        Command::new(arguments.next().context("no program")?).args(arguments).spawn()?.wait4()?;
    // The workloads have gaps on purpose.
    ensure!(matches!(usage.status.code(), Some(0 | 5)), "{}", usage.status);
    Ok(write!(io::stdout(), "\n[{},{}]", began.elapsed().as_secs_f64(), usage.rusage.maxrss)?)
}

pub(crate) fn resident_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}
