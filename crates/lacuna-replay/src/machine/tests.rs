use crate::testing::{check, run};

/// The outcome is the arms that fired, as `state#intent[index]`.
#[track_caller]
fn fires_with(app: &str, flow: &str, others: &[(&str, &str)], wanted: &str) {
    let (story, trace) = run(app, flow, others);
    let fired = trace.map(|trace| {
        let mut ids = Vec::new();
        for (path, state) in &story.states {
            for (intent, arms) in &state.on {
                let won =
                    arms.iter().enumerate().filter(|(_, arm)| trace.branches.contains(&arm.key));
                ids.extend(won.map(|(index, _)| format!("{path}#{intent}[{index}]")));
            }
        }
        ids.join(" ")
    });
    check(flow, fired, wanted);
}

#[track_caller]
fn fires(app: &str, cases: &[(&str, &str)]) {
    cases.iter().for_each(|(flow, wanted)| fires_with(app, flow, &[], wanted));
}

const TILL: &str = "
world: {coins: {type: int, default: 3}}
intents:
  pay: {slots: {price: {type: int, default: 2}, by: {type: enum, values: [card, cash]}}}
  tip: {slots: {amount: {type: int, required: true}}}
states:
  a:
    on:
      pay:
        - when: world.coins >= slots.price
          target: b
          effects: [{set: {coins: '{{ world.coins - slots.price }}', had: '{{ world.coins }}'}}]
        - {default: true, target: b}
      tip: [{when: slots.amount > 0, target: .}]
  b: {terminal: true}
";

#[test]
fn only_the_arm_that_wins_is_credited() {
    fires(
        TILL,
        &[
            ("turns: [{intent: {name: pay}, expect_world: {coins: 1, had: 3}}]", "a#pay[0]"),
            ("turns: [{intent: {name: pay, slots: {price: 9}}, expect_state: b}]", "a#pay[1]"),
            ("turns: [{intent: {name: pay}, world_override: {coins: 0}}]", "a#pay[1]"),
        ],
    );
}

#[test]
fn an_unmet_expectation_credits_nothing() {
    fires(
        TILL,
        &[
            ("turns: [{intent: {name: pay}, expect_state: a}]", "failed: the story is in `b`"),
            ("turns: [{intent: {name: pay}, expect_state_in: [a, c]}]", "failed: expected a or c"),
            (
                "turns: [{intent: {name: pay}, expect_world: {coins: 3}}]",
                "failed: to be `3`, not `1`",
            ),
            (
                "turns: [{intent: {name: pay}, expect_world_unchanged: true}]",
                "failed: world changed",
            ),
            (
                "turns: [{intent: {name: pay}, expect_error: {code: X}}]",
                "failed: expected an error",
            ),
            ("expect_terminal: true", "failed: ends in `a`"),
        ],
    );
}

#[test]
fn a_rejection_must_be_expected_and_fires_nothing() {
    fires(
        TILL,
        &[
            ("turns: [{intent: {name: sing}}]", "failed: INTENT_NOT_ALLOWED_IN_STATE"),
            ("turns: [{intent: {name: tip}}]", "failed: MISSING_SLOTS"),
            ("turns: [{intent: {name: pay, slots: {by: iou}}}]", "failed: INVALID_SLOT_VALUE"),
            (
                "turns: [{intent: {name: tip, slots: {amount: 0}}, expect_error: {code: GUARD_FAILED}}]",
                "",
            ),
            (
                "turns: [{intent: {name: tip}, expect_error: {code: GUARD_FAILED}}]",
                "failed: MISSING",
            ),
        ],
    );
}

#[test]
fn parents_and_wildcards_take_intents_and_only_new_states_are_entered() {
    let app = "
states:
  a: {on: {'*': [{target: house}]}}
  house:
    type: compound
    initial: hall
    on_enter: [{increment: {visits: 1}}]
    on: {leave: [{target: a}]}
    states:
      hall: {on: {up: [{target: ../attic}]}}
      attic:
        on_enter: [{increment: {dust: 1}}]
        on: {stay: [{target: .}], again: [{target: house/attic}]}
";
    let flow = "
turns:
  - {intent: {name: knock}, expect_state: house.hall}
  - {intent: {name: up}}
  - {intent: {name: stay}, expect_world: {visits: 1, dust: 1}}
  - {intent: {name: again}, expect_world: {visits: 1, dust: 2}}
  - {intent: {name: leave}, expect_state: a}
";
    let all = "a#*[0] house#leave[0] house.attic#again[0] house.attic#stay[0] house.hall#up[0]";
    fires(app, &[(flow, all)]);
}

const FETCH: &str = "
states:
  a: {on: {go: [{target: b}]}}
  b:
    on_enter:
      - {invoke: host.db.get, id: first, bind: {key: 'rows[0].key'}, on_error: broken}
      - {invoke: host.db.put, with: {key: '{{ world.key }}'}, once: true, bind: {saved: ok}}
      - {when: world.key == 'k', emit_intent: found}
    on: {found: [{target: done}]}
  broken: {}
  done: {}
";

#[test]
fn stubs_bind_and_then_intents_are_emitted() {
    let stub = "host_handlers: {host.db: {by_call: {first: {data: {rows: [{key: k}]}}}}}\n";
    let go = |more: &str| format!("{stub}turns: [{{intent: {{name: go}}, {more}}}]");
    fires(
        FETCH,
        &[
            (
                &go("expect_host_calls: [{handler: host.db.put, args: {key: k}}]"),
                "a#go[0] b#found[0]",
            ),
            (&go("expect_no_host_calls: [host.db.put]"), "failed: expected no call"),
            (
                &go("world_override: {saved: x}, expect_no_host_calls: [host.db.put]"),
                "a#go[0] b#found[0]",
            ),
            (
                "host_handlers: {host.db: {by_op: {get: {error: down}}}}
turns: [{intent: {name: go}, expect_state: broken, expect_world: {last_error: down}}]",
                "a#go[0]",
            ),
        ],
    );
}

#[test]
fn a_call_that_nothing_answers_is_not_run() {
    fires(
        FETCH,
        &[
            (
                "use_orchestrator: true\nturns: [{intent: {name: go}}]",
                "not run: host.db.get has no stub",
            ),
            ("host_bindings: {db: host.db}", "not run: real handlers"),
            ("host_cassette: gone.yaml", "not run: cannot load the cassette gone.yaml"),
        ],
    );
}

#[test]
fn an_invoke_is_credited_only_when_dispatched() {
    let (_, trace) = run(FETCH, "turns: [{intent: {name: go}, expect_state: b}]", &[]);
    let trace = trace.unwrap();
    assert_eq!((trace.branches.len(), trace.effects.len(), trace.calls.len()), (1, 0, 0));
}

#[test]
fn an_episode_is_used_once_unless_it_says_otherwise() {
    let flow = "host_cassette: tape.yaml\nturns: [{intent: {name: go}}]";
    let tape = "kind: host_cassette
episodes:
  - match: {handler: host.db}
    response: {data: {rows: [{key: k}]}}";
    fires_with(FETCH, flow, &[("/s/tape.yaml", tape)], "not run: no episode left");
    let tape = format!("{tape}\n    replay: any");
    fires_with(FETCH, flow, &[("/s/tape.yaml", &tape)], "a#go[0] b#found[0]");
}

#[test]
fn loops_end() {
    let app = "
states:
  a: {on: {echo: [{effects: [{emit_intent: echo}]}], go: [{target: b}]}}
  b: {on_enter: [{invoke: host.x, on_error: c}]}
  c: {on_enter: [{invoke: host.x, on_error: b}]}
";
    fires(
        app,
        &[
            ("turns: [{intent: {name: echo}}]", "failed: chain over 8 deep"),
            (
                "host_handlers: {host.x: {error: no}}\nturns: [{intent: {name: go}}]",
                "failed: rounds",
            ),
        ],
    );
}

#[test]
fn a_doubt_credits_what_every_passing_reading_shares() {
    let app = "
world: {n: {type: int}}
states:
  a: {on: {go: [{target: b, effects: [{set: {n: '5'}}]}]}}
  b: {on: {go: [{when: world.n == 5, target: a}, {target: b}]}}
";
    fires(
        app,
        &[
            ("turns: [{intent: {name: go}}, {intent: {name: go}}]", "a#go[0]"),
            (
                "turns: [{intent: {name: go}}, {intent: {name: go}, expect_state: b}]",
                "a#go[0] b#go[1]",
            ),
        ],
    );
}

#[test]
fn regions_hear_each_others_events() {
    let app = "
states:
  a: {on: {go: [{target: p}]}}
  p:
    type: parallel
    states:
      bell: {initial: still, states: {still: {on: {opened: [{target: ../rung}]}}, rung: {}}}
      door: {initial: shut, states: {shut: {on: {push: [{target: ../open, effects: [{emit: opened}]}]}}, open: {}}}
";
    let flow = "turns: [{intent: {name: go}}, {intent: {name: push}, expect_state: 'p#p.bell.rung|p.door.open'}]";
    fires(app, &[(flow, "a#go[0] p.bell.still#opened[0] p.door.shut#push[0]")]);
}

#[test]
fn a_job_ends_when_the_clock_passes_its_delay() {
    let app = "
states:
  a:
    timeout: {after: 1d, target: a}
    on:
      go:
        - effects:
            - {invoke: host.x, background: true, on_complete: [{set: {got: '{{ world.last_job_result.n }}'}}]}
";
    let flow = "
host_handlers: {host.x: {data: {n: 4}, delay: 1m30s}}
turns:
  - {intent: {name: go}, advance_clock: 1m, expect_world: {got: null}}
  - {advance_clock: 30s, expect_world: {got: 4}}
";
    fires(app, &[(flow, "a#go[0]"), ("turns: [{advance_clock: 24h}]", "not run: `timeout`")]);
}

#[test]
fn free_text_needs_a_recording() {
    let entries =
        "entries: [{state: a, input: here you go, intent: {name: pay, slots: {price: 9}}}]";
    let files = [("/s/said.yaml", entries)];
    fires_with(TILL, "recording: said.yaml\nturns: [{input: here you go}]", &files, "a#pay[1]");
    fires_with(TILL, "recording: said.yaml\nturns: [{input: hello}]", &files, "not run: `input`");
}

#[test]
fn an_imported_intent_answers_to_its_own_name() {
    let child = "app: {id: c}\nroot: x\nintents: {ring: {}, open: {}}
states: {x: {on: {ring: [{effects: [{emit_intent: open}]}], open: [{target: y}]}}, y: {}}";
    let app = "imports: {c: {source: c.yaml}}\nstates: {a: {on: {go: [{target: c}]}}}";
    let flow = "turns: [{intent: {name: go}}, {intent: {name: ring}, expect_state: c.y}]";
    fires_with(app, flow, &[("/s/c.yaml", child)], "a#go[0] c.x#c__open[0] c.x#c__ring[0]");
}

#[test]
fn an_unknown_value_stops_the_run_only_where_it_decides_something() {
    let app = "
states:
  a: {on: {go: [{target: b, effects: [{set: {tag: 'run {{ world.session_id }}'}}]}]}}
  b: {on: {go: [{when: world.tag == 'x', target: a}]}}
";
    fires(
        app,
        &[
            ("turns: [{intent: {name: go}}]", "a#go[0]"),
            ("turns: [{intent: {name: go}}, {intent: {name: go}}]", "not run: only kitsoki knows"),
        ],
    );
}

#[test]
fn an_emitted_intent_does_not_enter_its_own_state_again() {
    let app = "
states:
  a: {on: {go: [{target: b}]}}
  b: {on_enter: [{increment: {n: 1}}, {emit_intent: note}], on: {note: [{target: b}]}}
";
    fires(app, &[("turns: [{intent: {name: go}, expect_world: {n: 1}}]", "a#go[0] b#note[0]")]);
}

#[test]
fn only_what_an_operation_commits_is_known_after_it() {
    let app = "
world: {n: {type: int, default: 0}}
states:
  a: {on: {go: [{target: b}], read: [{when: world.n == 1, target: .}]}}
  b:
    operation: {scope: draft}
    on_enter: [{increment: {n: 1}}]
    on:
      drop: [{target: a}]
      keep: [{target: a, effects: [{commit_operation: {world: {n: '{{ world.n }}'}}}]}]
";
    let flow = |exit| {
        format!(
            "turns: [{{intent: {{name: go}}}}, {{intent: {{name: {exit}}}}}, {{intent: {{name: read}}}}]"
        )
    };
    fires(
        app,
        &[
            (&flow("keep"), "a#go[0] a#read[0] b#keep[0]"),
            (&flow("drop"), "not run: only kitsoki knows"),
        ],
    );
}
