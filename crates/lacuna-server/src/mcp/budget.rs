//! Which findings `plan_coverage` keeps when it cannot give them all, as vouchfx-mcp chooses them.

use serde_json::{Value, json};

use super::Failure;
use super::bounds::{MAX_BYTES, bounded};

const MAX_REQUESTED: i64 = 150;
/// What is left beside the counts.
const ROOM: usize = MAX_BYTES - 1000;

pub(super) fn requested(max_findings: Option<i64>) -> Result<usize, Failure> {
    match max_findings {
        None => Ok(usize::MAX),
        Some(most @ 1..=MAX_REQUESTED) => Ok(most as usize),
        Some(_) => {
            let message = format!("`maxFindings` must be from 1 to {MAX_REQUESTED}");
            Err(Failure(Failure::BAD_ARGUMENT, message))
        }
    }
}

/// The report with at most `most` findings, and fewer if it would be too large. Those that are kept
/// stay in their order.
pub(super) fn fitted(mut report: Value, most: usize) -> Value {
    let Value::Array(all) = report["findings"].take() else { return report };
    let mut ranked: Vec<_> = (0..all.len()).collect();
    ranked.sort_by_key(|&index| band(all[index]["kind"].as_str().unwrap_or_default()));
    // The findings get at least half the room, and the inventory what they leave.
    let size = |value: &Value| value.to_string().len() + 1;
    let mut room = ROOM.saturating_sub(size(&report)).max(ROOM / 2);
    let fits =
        |&index: &usize| room.checked_sub(size(&all[index])).map(|left| room = left).is_some();
    let mut kept: Vec<_> = ranked.into_iter().take(most).take_while(fits).collect();
    kept.sort_unstable();

    let mut report = bounded(report, ROOM - kept.iter().map(|&it| size(&all[it])).sum::<usize>());
    if kept.len() < all.len() {
        let note = json!({"pointer": "/findings", "shown": kept.len(), "total": all.len()});
        let earlier = report["truncated"].as_array().into_iter().flatten().cloned();
        report["truncated"] = earlier.chain([note]).collect();
    }
    report["findings"] = kept.iter().map(|&index| all[index].clone()).collect();
    report["omittedFindingCount"] = (all.len() - kept.len()).into();
    report["responseTruncated"] = report.get("truncated").is_some().into();
    report
}

/// Lower is kept longer. A history that is missing floods a report with the last two.
fn band(kind: &str) -> u8 {
    match kind {
        "suite-identity-ambiguous" => 0,
        "step-fragile" | "step-flaky" | "step-inconclusive-prone" => 1,
        "step-stale" => 2,
        "suite-never-run" => 4,
        "step-never-exercised" => 5,
        _ => 3,
    }
}
