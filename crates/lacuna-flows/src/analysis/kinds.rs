//! The kinds of finding that stories give.

use lacuna_db::{FindingKind, Severity};

pub(super) const NAME: &str = "flows";

pub(super) static ALL: &[&FindingKind] = &[
    &STORY_UNLOADABLE,
    &FIXTURE_UNREADABLE,
    &SCRIPT_UNREADABLE,
    &FIXTURE_FAILING,
    &FIXTURES_NOT_RUN,
    &STATE_GAP,
    &SCRIPT_GAP,
];

pub(super) static STORY_UNLOADABLE: FindingKind = FindingKind {
    name: "story-unloadable",
    analysis: NAME,
    severity: Severity::Error,
    rank: 5,
    title: "A story cannot be loaded",
    description: "A story that `stories` names is missing or faulty, so nothing is known of its coverage.",
    help: "Repair the story, or correct `stories` in lacuna.yaml.",
};

pub(super) static FIXTURE_UNREADABLE: FindingKind = FindingKind {
    name: "flow-fixture-unreadable",
    analysis: NAME,
    severity: Severity::Error,
    rank: 6,
    title: "A flow fixture cannot be read",
    description: "A file among a story's fixtures is not valid, so it covers nothing.",
    help: "Repair the file.",
};

pub(super) static SCRIPT_UNREADABLE: FindingKind = FindingKind {
    name: "flow-script-unreadable",
    analysis: NAME,
    severity: Severity::Warning,
    rank: 16,
    title: "A story's script cannot be measured",
    description: "A Starlark script is missing, does not parse, or is named by a template, so its gaps are unknown.",
    help: "Repair the script, or the `script` of the call.",
};

pub(super) static FIXTURE_FAILING: FindingKind = FindingKind {
    name: "flow-fixture-failing",
    analysis: NAME,
    severity: Severity::Warning,
    rank: 35,
    title: "A flow fixture fails",
    description: "When the fixture is run, the story does not do what it expects, so it covers nothing.",
    help: "Correct the story, or the fixture's expectation.",
};

pub(super) static FIXTURES_NOT_RUN: FindingKind = FindingKind {
    name: "flow-fixtures-not-run",
    analysis: NAME,
    severity: Severity::Note,
    rank: 17,
    title: "Flow fixtures were not run",
    description: "Fixtures need a cassette that they lack, or a feature that lacuna does not run. They cover nothing, so some gaps may be tested after all.",
    help: "Give each call a stub or a cassette.",
};

pub(super) static STATE_GAP: FindingKind = FindingKind {
    name: "flow-state-gap",
    analysis: NAME,
    severity: Severity::Warning,
    rank: 55,
    title: "A state is not fully exercised",
    description: "Branches or effects of a state do not fire in any flow fixture.",
    help: "Add a fixture turn for each of them.",
};

pub(super) static SCRIPT_GAP: FindingKind = FindingKind {
    name: "flow-script-gap",
    analysis: NAME,
    severity: Severity::Warning,
    rank: 56,
    title: "A script is not fully exercised",
    description: "Statements of a Starlark script, or outcomes of its conditions, are not reached in any flow fixture.",
    help: "Add fixtures whose inputs and cassettes reach them.",
};
