//! Lists a project's gaps, then shows what a draft suite would add, without writing it.
//!
//! `cargo run -p lacuna --example gaps -- fixtures/shop/suites fixtures/shop/history`

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;

use lacuna::{Engine, PlanRequest};

const DRAFT: &str = "
environment:
  services:
    search-api: { image: example/search:1.0 }
steps:
  - { id: search, type: http.rest, target: search-api, method: GET, path: /search }
";

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let suites = paths.next().ok_or("usage: gaps SUITE_FOLDER [HISTORY...]")?;
    let mut engine = Engine::new(&paths.fold(PlanRequest::new(&suites), PlanRequest::events))?;

    let mut out = io::stdout();
    let report = engine.plan()?;
    for warning in report.warnings() {
        writeln!(out, "warning: {warning}")?;
    }
    for gap in report.findings().filter(|finding| finding.is_gap()) {
        writeln!(out, "{:30} {}", gap.kind(), gap.detail())?;
    }

    engine.set_file(suites.join("draft.e2e.yaml"), DRAFT)?;
    let with_draft = engine.plan()?.gap_count();
    writeln!(out, "{} gaps now, {with_draft} with a draft that has not run", report.gap_count())?;
    Ok(())
}
