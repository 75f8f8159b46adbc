//! Everything in a story that a fixture can cover. It never reads a fixture.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::Utf8PathBuf;
use lacuna_db::{Db, File, paths};
use lacuna_story::{
    Arm, BranchKey, Effect, EffectKey, LoadError, Map, Place, STARLARK_RUN, Story, Value, story,
};

use crate::quirks;

#[derive(Debug, PartialEq)]
pub(crate) struct Ledger {
    pub(crate) story: Arc<Story>,
    /// In the order of their ids, as are the effects.
    pub(crate) branches: Vec<Branch>,
    pub(crate) effects: Vec<EffectSite>,
    pub(crate) scripts: BTreeSet<Utf8PathBuf>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Branch {
    pub(crate) key: BranchKey,
    pub(crate) id: String,
    pub(crate) arm: ArmPath,
    pub(crate) target: String,
    pub(crate) when: String,
    pub(crate) default: bool,
    pub(crate) place: Place,
}

/// The way to an arm in its story.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ArmPath {
    pub(crate) state: Arc<str>,
    pub(crate) intent: Arc<str>,
    pub(crate) index: usize,
}

impl ArmPath {
    /// The arm with those it competes with.
    pub(crate) fn rivals<'a>(&self, story: &'a Story) -> &'a [Arm] {
        &story.states[&*self.state].on[&*self.intent]
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct EffectSite {
    pub(crate) key: EffectKey,
    pub(crate) id: String,
    pub(crate) state: Arc<str>,
    /// `None` for `on_enter`.
    pub(crate) arm: Option<ArmPath>,
    /// `2`, or `2.on_complete.0`.
    pub(crate) index: String,
    pub(crate) kind: String,
    pub(crate) when: String,
    pub(crate) invoke: String,
    /// It is a job, or runs when one ends.
    pub(crate) is_background: bool,
    /// The `with` and `bind` of a `host.run`.
    pub(crate) host_run: Option<(Map, Map)>,
    pub(crate) script: Option<Utf8PathBuf>,
    pub(crate) place: Place,
}

#[salsa::tracked]
pub(crate) fn ledger(db: &dyn Db, manifest: File) -> Result<Arc<Ledger>, LoadError> {
    let story = story(db, manifest).as_ref().map_err(Clone::clone)?;
    let (mut branches, mut effects) = (Vec::new(), Vec::new());
    for (path, state) in &story.states {
        let path: Arc<str> = path.as_str().into();
        if quirks::counts_on_enter(&path) {
            Owner { story, state: &path, branch: None }.list(&state.on_enter, "", &mut effects);
        }
        for (intent, arms) in state.on.iter().filter(|(name, _)| quirks::counts_arc(&path, name)) {
            let intent: Arc<str> = intent.as_str().into();
            for (index, arm) in arms.iter().enumerate() {
                let branch = Branch {
                    key: arm.key,
                    id: format!("{path}#{intent}[{index}]"),
                    arm: ArmPath { state: path.clone(), intent: intent.clone(), index },
                    target: quirks::reported_target(&path, &arm.target),
                    when: arm.when.clone(),
                    default: arm.default,
                    place: arm.place,
                };
                let owner = Owner { story, state: &path, branch: Some(&branch) };
                owner.list(&arm.effects, "", &mut effects);
                branches.push(branch);
            }
        }
    }
    branches.sort_by(|left, right| left.id.cmp(&right.id));
    effects.sort_by(|left, right| left.id.cmp(&right.id));
    let scripts = effects.iter().filter_map(|effect| effect.script.clone()).collect();
    Ok(Arc::new(Ledger { story: story.clone(), branches, effects, scripts }))
}

/// What holds a list of effects: a branch, or else a state's `on_enter`.
struct Owner<'a> {
    story: &'a Story,
    state: &'a Arc<str>,
    branch: Option<&'a Branch>,
}

impl Owner<'_> {
    fn list(&self, effects: &[Effect], prefix: &str, sites: &mut Vec<EffectSite>) {
        for (index, effect) in effects.iter().enumerate() {
            let index = format!("{prefix}{index}");
            let children = [("on_complete", &effect.on_complete), ("effects", &effect.effects)];
            for (key, children) in children.into_iter().filter(|(_, list)| !list.is_empty()) {
                self.list(children, &format!("{index}.{key}."), sites);
            }
            sites.push(self.site(effect, index));
        }
    }

    fn site(&self, effect: &Effect, index: String) -> EffectSite {
        let script = effect.with.get("script").and_then(Value::as_str);
        let script = script.filter(|script| effect.invoke == STARLARK_RUN && !script.is_empty());
        EffectSite {
            key: effect.key,
            id: match self.branch {
                Some(branch) => format!("{}:transition.effects[{index}]", branch.id),
                None => quirks::on_enter_id(&index),
            },
            state: self.state.clone(),
            arm: self.branch.map(|branch| branch.arm.clone()),
            is_background: effect.background || index.contains("on_complete"),
            index,
            kind: kind(effect),
            when: effect.when.clone(),
            invoke: effect.invoke.clone(),
            host_run: (effect.invoke == "host.run")
                .then(|| (effect.with.clone(), effect.bind.clone())),
            script: script.map(|script| paths::resolve(&self.story.directory, script)),
            place: effect.place,
        }
    }
}

fn kind(effect: &Effect) -> String {
    let parts = [
        ("invoke", effect.invoke.is_empty()),
        ("set", effect.set.is_empty()),
        ("increment", effect.increment.is_empty()),
        ("say", effect.say.is_empty()),
        ("emit", effect.emit.is_empty()),
        ("emit_intent", effect.emit_intent.is_empty()),
        ("target", effect.target.is_empty()),
        ("on_complete", effect.on_complete.is_empty()),
        ("effects", effect.effects.is_empty()),
    ];
    let present: Vec<_> = parts.iter().filter(|(_, absent)| !absent).map(|part| part.0).collect();
    if present.is_empty() { "noop".to_owned() } else { present.join("+") }
}
