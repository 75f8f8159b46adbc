//! The `starlark_scripts` of the JSON report.

use lacuna_replay::Site;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Names, is_default};
use crate::FixtureFile;
use crate::scripts::{Reached, Script};

#[derive(Serialize, JsonSchema)]
pub(super) struct WireScript<'a> {
    script: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    statements: Vec<WireStatement<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    branches: Vec<WireCondition<'a>>,
    #[serde(skip_serializing_if = "Names::is_empty")]
    flow_files: Names<'a>,
}

#[derive(Serialize, JsonSchema)]
struct WireSite<'a> {
    id: String,
    line: u32,
    column: u32,
    kind: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct WireStatement<'a> {
    #[serde(flatten)]
    site: WireSite<'a>,
    covered: bool,
    #[serde(skip_serializing_if = "is_default")]
    hits: u64,
    #[serde(skip_serializing_if = "Names::is_empty")]
    flow_files: Names<'a>,
}

#[derive(Serialize, JsonSchema)]
struct WireCondition<'a> {
    #[serde(flatten)]
    site: WireSite<'a>,
    #[serde(skip_serializing_if = "is_default")]
    true_hits: u64,
    #[serde(skip_serializing_if = "is_default")]
    false_hits: u64,
    #[serde(skip_serializing_if = "Names::is_empty")]
    true_files: Names<'a>,
    #[serde(skip_serializing_if = "Names::is_empty")]
    false_files: Names<'a>,
}

impl<'a> WireScript<'a> {
    pub(super) fn new(script: &'a Script, all: &'a [FixtureFile]) -> Self {
        let site = |noun: &str, site: &'a Site| WireSite {
            id: format!("{}:{noun}:{}:{}", script.path, site.line, site.column),
            line: site.line,
            column: site.column,
            kind: site.kind,
            function: site.function.as_deref(),
        };
        let statement = |(at, reached): &'a (Site, Reached)| WireStatement {
            site: site("stmt", at),
            covered: reached.hits > 0,
            hits: reached.hits,
            flow_files: Names(all, &reached.files),
        };
        let condition = |(at, [held, failed]): &'a (Site, [Reached; 2])| WireCondition {
            site: site("branch", at),
            true_hits: held.hits,
            false_hits: failed.hits,
            true_files: Names(all, &held.files),
            false_files: Names(all, &failed.files),
        };
        let mut wire = Self {
            script: script.path.as_str(),
            statements: script.statements.iter().map(statement).collect(),
            branches: script.conditions.iter().map(condition).collect(),
            flow_files: Names(all, &script.files),
        };
        wire.statements.sort_by(|left, right| left.site.id.cmp(&right.site.id));
        wire.branches.sort_by(|left, right| left.site.id.cmp(&right.site.id));
        wire
    }
}
