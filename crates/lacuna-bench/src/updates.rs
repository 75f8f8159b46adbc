//! What a change costs each command that watches, beside what its start cost.

use std::fs;

use anyhow::Result;
use fastrand::Rng;
use lacuna::{Engine, PlanRequest};

use crate::changes::{Change, Changer, new_step};
use crate::cold::{self, Cold};
use crate::watcher::{FrontEnd, Watcher};
use crate::workload::Workload;
use crate::{Tools, median, process};

const ROUNDS: usize = 15;
const EDITS: usize = 20_000;
const COMMANDS: [(&[&str], FrontEnd); 4] = [
    (&["plan", "--watch"], FrontEnd::Terminal),
    (&["check", "--watch"], FrontEnd::Terminal),
    (&["serve"], FrontEnd::Daemon),
    (&["lsp"], FrontEnd::LanguageServer),
];

struct Medians {
    cold: f64,
    /// CPU seconds, and seconds to the answer, for each of [`Change::ALL`].
    changes: Vec<[f64; 2]>,
}

/// `large` has ten times the suites of `small`, and as much history.
pub(crate) fn table(tools: &Tools, small: &Cold, large: &Cold) -> Result<String> {
    let mut table = "| Command | Change | CPU | ÷ cold | ÷ the same with a tenth of the suites | To the answer |\n".to_owned();
    table += "|---|---|--:|--:|--:|--:|\n";
    for (arguments, front_end) in COMMANDS {
        let few = measure(tools, small, arguments, front_end)?;
        let Medians { cold, changes } = measure(tools, large, arguments, front_end)?;
        table += &format!(
            "| `{}` | Start | {cold:.2} s | | {:.1} | |\n",
            arguments.join(" "),
            cold / few.cold
        );
        for (((_, label), [cpu, seconds]), [few, _]) in
            Change::ALL.iter().zip(changes).zip(few.changes)
        {
            let (milliseconds, share, growth, wait) =
                (cpu * 1e3, cold / cpu, cpu / few, seconds * 1e3);
            table += &format!(
                "| | {label} | {milliseconds:.2} ms | 1/{share:.0} | {growth:.1} | {wait:.0} ms |\n"
            );
        }
    }
    Ok(table)
}

fn measure(tools: &Tools, cold: &Cold, arguments: &[&str], front_end: FrontEnd) -> Result<Medians> {
    let mut changer = Changer::new(cold, ROUNDS)?;
    let mut watcher = Watcher::start(cold::lacuna(tools, &cold.workload, arguments), front_end)?;
    let mut changes = Vec::new();
    for (change, _) in Change::ALL {
        let (mut cpu, mut seconds) = (Vec::new(), Vec::new());
        for round in 0..ROUNDS {
            let cost = watcher.cost(|watcher| match (change, front_end) {
                (Change::Edit, FrontEnd::LanguageServer) => {
                    let suite = changer.next_suite();
                    watcher.type_into(&suite, fs::read_to_string(&suite)? + &new_step(round))
                }
                _ => changer.make(change, round),
            })?;
            cpu.push(cost.cpu_seconds);
            seconds.push(cost.seconds);
        }
        changes.push([median(cpu), median(seconds)]);
    }
    Ok(Medians { cold: watcher.cold, changes })
}

/// Whether a long session leaks. It goes through the library, which can edit faster than a disk.
pub(crate) fn memory(cold: &Cold) -> Result<String> {
    let workload = &cold.workload;
    let mut engine = Engine::new(&PlanRequest::new(workload.suites()).events(workload.history()))?;
    let (suites, mut rng, mut early) =
        (Workload::files(&workload.suites())?, Rng::with_seed(2), 0.0);
    for number in 1..=EDITS {
        let suite = &suites[rng.usize(..suites.len())];
        engine.set_file(suite, &(fs::read_to_string(suite)? + &new_step(number)))?;
        engine.plan()?;
        // Undone, so that the project does not fill up with new findings.
        engine.reload(suite)?;
        engine.plan()?;
        if number == EDITS / 4 {
            early = process::resident_bytes()?;
        }
    }
    Ok(format!(
        "Memory after {EDITS} edits ÷ after {}: {:.2}",
        EDITS / 4,
        process::resident_bytes()? / early
    ))
}
