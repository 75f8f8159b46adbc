//! The room in which a story can be edited, which kitsoki adds to every story.

use crate::{Arm, Effect, Intent, Place, Slot, State, Story, Value, WorldEntry, map};

pub const AUTHORING_STATE: &str = "story_authoring";
/// Every state that is not terminal takes this intent. Its arm is kept once, in the room.
pub const AUTHORING_INTENT: &str = "author_story";
/// The slot in which that arm expects the state that took the intent.
pub const AUTHORING_ORIGIN: &str = "story_authoring_origin";

const REQUEST: &str = "story_authoring_request";
const NOTE: &str = "story_authoring_note";
const RETURN_STATE: &str = "story_authoring_return_state";
const CAPTURE: &str = "story_authoring_capture";

/// What the story itself declares under the same names wins.
pub(super) fn add_room(story: &mut Story, place: Place) {
    for (key, default) in [(REQUEST, "".into()), (NOTE, map([]).into()), (RETURN_STATE, "".into())]
    {
        story.world.entry(key.into()).or_insert(WorldEntry { default, ..WorldEntry::default() });
    }
    let request = Slot { kind: "string".into(), required: true, ..Slot::default() };
    for (name, intent) in [
        (AUTHORING_INTENT, Intent { hidden: true, ..Intent::default() }),
        (CAPTURE, Intent { slots: [("request".into(), request)].into(), hidden: false }),
    ] {
        story.intents.entry(name.into()).or_insert(intent);
    }

    let arm = |target: &str| Arm { target: target.into(), place, ..Arm::default() };
    let asking = |request: &str| {
        let set = map([(REQUEST, request.into()), (NOTE, map([]).into())]);
        Arm { effects: vec![Effect { set, place, ..Effect::default() }], ..arm(AUTHORING_STATE) }
    };
    let task = Effect {
        when: format!("world.{REQUEST} != ''"),
        invoke: "host.agent.task".into(),
        once: true,
        with: map([
            ("agent", "story-author".into()),
            ("working_dir", story.directory.as_str().into()),
        ]),
        bind: map([(NOTE, "submitted".into())]),
        on_error: AUTHORING_STATE.into(),
        place,
        ..Effect::default()
    };
    let on = [
        (CAPTURE.into(), vec![asking("{{ slots.request }}")]),
        ("clear_story_authoring".into(), vec![asking("")]),
        ("return_to_story".into(), vec![arm(&format!("{{{{ world.{RETURN_STATE} }}}}"))]),
    ];
    let room = State { on: on.into(), on_enter: vec![task], place, ..State::default() };
    let room = story.states.entry(AUTHORING_STATE.into()).or_insert(room);

    let mut way_in = asking("{{ slots.proposal ?? '' }}");
    let origin = Value::from(format!("{{{{ slots.{AUTHORING_ORIGIN} }}}}"));
    way_in.effects[0].set.insert(RETURN_STATE.into(), origin);
    room.on.entry(AUTHORING_INTENT.into()).or_insert(vec![way_in]);
}
