//! The JSON of `rules edge-cases`.

use serde::Serialize;

use super::{Built, Dataset, Row, Slot};

/// `open` are the slots that have no row, and why.
pub fn document<'a>(
    [suite, dataset_file]: [String; 2],
    held: bool,
    dataset: &'a Dataset,
    built: &'a Built,
    open: &'a [(Slot, &'static str)],
) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Document<'a> {
        schema_version: u32,
        suite: String,
        dataset: String,
        held: bool,
        rows: Vec<WireRow<'a>>,
        empty_slots: Vec<EmptySlot>,
    }
    #[derive(Serialize)]
    struct WireRow<'a> {
        #[serde(flatten)]
        row: &'a Row,
        step: Option<&'a String>,
        dropped: Option<&'a &'static str>,
    }
    #[derive(Serialize)]
    struct EmptySlot {
        slot: Slot,
        reason: &'static str,
    }
    let rows = dataset.rows.iter().zip(&built.steps);
    let rows = rows
        .map(|(row, it)| WireRow { row, step: it.as_ref().ok(), dropped: it.as_ref().err() })
        .collect();
    let empty_slots = open.iter().map(|&(slot, reason)| EmptySlot { slot, reason }).collect();
    Document { schema_version: 1, suite, dataset: dataset_file, held, rows, empty_slots }
}
