//! What a change costs once everything is loaded: in process, and through `--watch`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use lacuna::{Engine, PlanRequest};

use crate::cold::{self, Cold};
use crate::workload::{self, Workload};
use crate::{Tools, daemon, median, process};

const EDITS: usize = 20_000;
const APPENDS: usize = 20_000;
pub(crate) const WATCHED_WRITES: usize = 40;

pub(crate) fn table(tools: &Tools, base: &Cold) -> Result<String> {
    let suites = Workload::files(&base.workload.suites())?;
    let mut engine =
        Engine::new(&PlanRequest::new(base.workload.suites()).events(base.workload.history()))?;
    let (edits, memory) = edit(&mut engine, &suites)?;
    let appends = append(&mut engine, base)?;
    let (watched_edits, watched_appends) = watch(tools, base, &suites[0])?;

    let [alone, crowded] = daemon::polls(tools, base, &suites[0])?;
    let crowd = format!("The same, beside {} parked polls and a stalled client", daemon::PARKED);

    let mut table =
        "| Change | Median | 99th percentile | Median ÷ cold |\n|---|--:|--:|--:|\n".to_owned();
    for (label, mut samples) in [
        ("Suite edit, in process", edits),
        ("Appended line, in process", appends),
        ("Suite saved, to the `--watch --json` line", watched_edits),
        ("Line appended, to the `--watch --json` line", watched_appends),
        ("Suite saved, to the daemon's answer", alone),
        (&crowd, crowded),
    ] {
        samples.sort_by(f64::total_cmp);
        let (slow, typical) = (samples[samples.len() * 99 / 100], median(samples));
        table += &format!(
            "| {label} | {:.2} ms | {:.2} ms | 1/{:.0} |\n",
            typical * 1e3,
            slow * 1e3,
            base.plan.seconds / typical
        );
    }
    Ok(table + &format!("\nMemory after {EDITS} edits ÷ after {}: {memory:.2}", EDITS / 4))
}

pub(crate) fn timed(action: impl FnOnce() -> Result<()>) -> Result<f64> {
    let began = Instant::now();
    action()?;
    Ok(began.elapsed().as_secs_f64())
}

/// A text that no edit has made before, and that has a finding no other has.
pub(crate) fn edited(text: &str, number: usize) -> String {
    format!("{text}  - {{id: new-{number}, type: script.csharp, code: return;}}\n")
}

/// The time of each edit, and the growth of memory over the last three quarters.
fn edit(engine: &mut Engine, suites: &[PathBuf]) -> Result<(Vec<f64>, f64)> {
    let mut rng = Rng::with_seed(2);
    let (mut samples, mut early) = (Vec::with_capacity(EDITS), 0.0);
    for number in 1..=EDITS {
        let suite = &suites[rng.usize(..suites.len())];
        let text = edited(&fs::read_to_string(suite)?, number);
        samples.push(timed(|| {
            engine.set_file(suite, &text)?;
            Ok(engine.plan().map(drop)?)
        })?);
        // Undone, so that the project does not fill up with new findings.
        engine.reload(suite)?;
        engine.plan()?;
        if number == EDITS / 4 {
            early = process::resident_bytes()?;
        }
    }
    Ok((samples, process::resident_bytes()? / early))
}

/// New runs of the workload's scenarios, line by line.
fn new_lines(base: &Cold) -> Result<impl Iterator<Item = String>> {
    let inventory = &base.report["inventory"];
    let mut time: Timestamp = inventory["lastEventTs"].as_str().context("no events")?.parse()?;
    let suites = inventory["suites"].as_array().context("no suites")?.iter();
    let mut rng = Rng::with_seed(3);
    let steps = ["sign-in", "add-item", "pay", "bank-replies", "order-is-paid"]
        .map(|id| (id, "http.rest", "PASS"));
    let events =
        suites.filter_map(|suite| suite["scenarioId"].as_str()).cycle().flat_map(move |scenario| {
            let id = rng.u128(..);
            workload::run(&mut rng, scenario, &steps).into_iter().map(move |event| (id, event))
        });
    Ok(events.map(move |(run, event)| {
        time += SignedDuration::from_millis(1);
        workload::line(time, run, &event)
    }))
}

fn append(engine: &mut Engine, base: &Cold) -> Result<Vec<f64>> {
    let history = Restored::last_history(base)?;
    let runs = engine.plan()?.run_count();
    let sample = |line: String| {
        history.append(&line)?;
        timed(|| {
            engine.reload(&history.path)?;
            Ok(engine.plan().map(drop)?)
        })
    };
    let samples = new_lines(base)?.take(APPENDS).map(sample).collect();
    ensure!(engine.plan()?.run_count() > runs, "the appended lines were not seen");
    samples
}

fn watch(tools: &Tools, base: &Cold, suite: &Path) -> Result<(Vec<f64>, Vec<f64>)> {
    let (history, suite) = (Restored::last_history(base)?, Restored::new(suite)?);
    let mut command = cold::lacuna(tools, &base.workload, &["plan", "--json", "--watch"]);
    let mut child = Stopped(command.stdout(Stdio::piped()).spawn()?);
    let mut lines =
        BufReader::with_capacity(1 << 20, child.0.stdout.take().context("no stdout")?).lines();
    lines.next().context("no first report")??;
    let mut sample = |write: &dyn Fn() -> Result<()>| {
        std::thread::sleep(Duration::from_millis(50));
        timed(|| {
            write()?;
            Ok(lines.next().context("no report")?.map(drop)?)
        })
    };
    let save = |number| sample(&|| suite.append(&edited("", number)));
    let edits = (0..WATCHED_WRITES).map(save).collect::<Result<_>>()?;
    let appends =
        new_lines(base)?.take(WATCHED_WRITES).map(|line| sample(&|| history.append(&line)));
    Ok((edits, appends.collect::<Result<_>>()?))
}

/// A file of the workload, cut back to its size afterwards.
pub(crate) struct Restored {
    path: PathBuf,
    size: u64,
}

impl Restored {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), size: path.metadata()?.len() })
    }

    fn last_history(base: &Cold) -> Result<Self> {
        Self::new(Workload::files(&base.workload.history())?.last().context("no history")?)
    }

    pub(crate) fn append(&self, text: &str) -> Result<()> {
        Ok(fs::File::options().append(true).open(&self.path)?.write_all(text.as_bytes())?)
    }
}

impl Drop for Restored {
    fn drop(&mut self) {
        _ = fs::File::options()
            .write(true)
            .open(&self.path)
            .and_then(|file| file.set_len(self.size));
    }
}

pub(crate) struct Stopped(pub(crate) Child);

impl Drop for Stopped {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
