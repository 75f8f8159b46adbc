//! `lacuna flows` as a whole process, on a generated story and on any others.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::{median, process};

const STATES: usize = 1_000;
const STATES_A_FILE: usize = 50;
/// Each has a guarded arm and a default one.
const INTENTS: usize = 4;
const TURNS: usize = 5;

pub(crate) fn table(
    lacuna: &Path,
    folder: &Path,
    others: &[PathBuf],
    rounds: u32,
) -> Result<String> {
    let generated = generate(&folder.join("story"))?;
    let json = folder.join("story/report.json");
    let mut table = "| Story | Branches | Fixtures | `flows` | `--exact` |\n".to_owned();
    table += "|---|--:|--:|--:|--:|\n";
    for story in [&generated].into_iter().chain(others) {
        let (mut times, mut report) = (String::new(), Value::Null);
        for flags in [&[][..], &["--exact"]] {
            let mut command = Command::new(lacuna);
            command.arg("flows").arg(story).arg("--json").arg(&json).args(flags);
            // The first run fills the page cache.
            let runs = (0..=rounds).map(|_| Ok(process::run(&command)?.seconds));
            let seconds = runs.collect::<Result<Vec<_>>>()?.split_off(1);
            times += &format!(" {:.0} ms |", median(seconds) * 1000.0);

            report = serde_json::from_slice(&fs::read(&json)?)?;
            let tally = &report["branch_coverage"];
            let is_right = tally["covered"] == STATES && tally["total"] == STATES * INTENTS * 2;
            ensure!(*story != generated || is_right, "{flags:?} gave {tally}");
        }
        table += &format!(
            "| {} | {} | {} |{times}\n",
            report["app"].as_str().unwrap_or_default(),
            report["branch_coverage"]["total"],
            report["flow_files"].as_array().map_or(0, Vec::len),
        );
    }
    Ok(table)
}

/// A ring of states. The fixtures take one branch of each.
fn generate(root: &Path) -> Result<PathBuf> {
    let write = |path: String, text: String| {
        let path = root.join(path);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(&path, text).map(|()| path)
    };
    for first in (0..STATES).step_by(STATES_A_FILE) {
        let states: String = (first..first + STATES_A_FILE).map(state).collect();
        write(format!("rooms/{first}.yaml"), format!("states:\n{states}"))?;
    }
    for first in (0..STATES).step_by(TURNS) {
        let turn = |from: usize| {
            let (intent, next) = (from % INTENTS, (from + 1) % STATES);
            format!("  - intent: {{name: go{intent}}}\n    expect_state: s{next}\n")
        };
        let turns: String = (first..first + TURNS).map(turn).collect();
        let fixture = format!("test_kind: flow\ninitial_state: s{first}\nturns:\n{turns}");
        write(format!("flows/{first}.yaml"), fixture)?;
    }
    let intents: String = (0..INTENTS).map(|n| format!("  go{n}: {{title: Go}}\n")).collect();
    let manifest = format!(
        "app: {{id: generated, version: 1.0.0}}\nroot: s0\ninclude: [rooms/*.yaml]\n\
         world:\n  steps: {{type: int, default: 0}}\nintents:\n{intents}"
    );
    Ok(write("app.yaml".into(), manifest)?)
}

fn state(number: usize) -> String {
    let next = (number + 1) % STATES;
    let arc = |intent: usize| {
        format!(
            "      go{intent}:
        - when: world.steps < 100
          target: s{next}
          effects:
            - increment: {{steps: 1}}
        - default: true
          target: .
          effects:
            - say: That is far enough.
"
        )
    };
    let arcs: String = (0..INTENTS).map(arc).collect();
    format!(
        "  s{number}:\n    view: Room {number}\n    on_enter:\n      - say: Welcome.\n    on:\n{arcs}"
    )
}
