use lacuna_db::Database;
use lacuna_db::testing::MemorySystem;

use super::*;
use crate::{Effect, fixture_position, fixtures, host_cassette};

/// The first file is the manifest. Each `app.yaml` gets its `app` on the last line.
fn load(files: &[(&str, &str)]) -> std::result::Result<Arc<Story>, String> {
    let disk = MemorySystem::with_files(files);
    for (path, _) in files.iter().filter(|(path, _)| path.ends_with("app.yaml")) {
        disk.append(path, "\napp: {id: test}");
    }
    let db = Database::new(disk);
    let story = story(&db, db.file(files[0].0.into())).clone();
    story.map_err(|error| error.to_warning(&db).render("/".into()))
}

/// A line for each arm, and for each `on_enter`.
fn outline(files: &[(&str, &str)]) -> Vec<String> {
    fn effects(list: &[Effect]) -> String {
        let effect = |it: &Effect| {
            let maps = [&it.set, &it.increment, &it.with].into_iter().flatten();
            let maps = maps.map(|(key, value)| format!("{key}={value}"));
            let texts = [&it.when, &it.invoke, &it.emit_intent, &it.on_error].map(String::clone);
            let parts: Vec<_> = texts.into_iter().filter(|it| !it.is_empty()).chain(maps).collect();
            format!(" [{}{}{}]", parts.join(" "), effects(&it.on_complete), effects(&it.effects))
        };
        list.iter().map(effect).collect()
    }
    let mut lines = Vec::new();
    let story = load(files).unwrap();
    for (path, state) in story.states.iter().filter(|(path, _)| *path != AUTHORING_STATE) {
        if !state.on_enter.is_empty() {
            lines.push(format!("{path}:{}", effects(&state.on_enter)));
        }
        for (intent, arm) in
            state.on.iter().flat_map(|(name, arms)| arms.iter().map(move |it| (name, it)))
        {
            let when =
                if arm.when.is_empty() { String::new() } else { format!(" if {}", arm.when) };
            lines.push(format!("{path}#{intent} -> {}{when}{}", arm.target, effects(&arm.effects)));
        }
    }
    lines
}

#[test]
fn an_import_is_renamed_into_its_importer() {
    let parent = "
intents: {look: {}}
states: {home: {}}
imports:
  c:
    source: child
    world_in: {given: '{{ world.mine }}'}
    intents: {export: [look]}
    exits: {done: {to: home, set: {mine: '{{ world.n }}'}}}
    host_bindings: {out: host.print}
    overrides: {states: {old: {on: {go: [{target: .}]}}}}";
    let child = "
root: a
world: {n: 1, given: {default: 2}, bare: {}, last_error: x}
intents: {go: {}}
host_interfaces: {out: {default: host.log}}
states:
  old: {states: {gone: {on_enter: [{set: {n: 0}}]}}}
  a:
    on:
      go: [{target: '@exit:done', when: \"world.n > world.nn && available('go')\"}]
      look: [{effects: [{invoke: iface.out.say, on_error: old, with: {script: s.star}}]}]
    states:
      b: {on: {own: [{target: a, effects: [{set: {n: '{{ myworld.n }}', last_error: y}}]}]}}";
    assert_eq!(
        outline(&[("/app.yaml", parent), ("/child/app.yaml", child)]),
        [
            "c: [c__n=1] [c__given={{ world.mine }}]",
            "c.a#c__go -> home if world.c__n > world.nn && available('c__go') [mine={{ world.n }}]",
            "c.a#c__look ->  [host.print.say ../old script=/child/s.star]",
            "c.a.b#own -> ../../a [c__n={{ myworld.n }} last_error=y]",
            "c.old#c__go -> .",
        ]
    );
}

#[test]
fn a_binding_reaches_through_two_imports_and_may_be_a_script() {
    let story = load(&[
        ("/app.yaml", "imports: {o: {source: o, host_bindings: {out: {script: s.star}}}}"),
        ("/o/app.yaml", "imports: {i: {source: ../i/app.yaml}}"),
        (
            "/i/app.yaml",
            "intents: {go: {}}\nhost_interfaces: {out: {default: host.log}}
states: {a: {on: {go: [{effects: [{invoke: iface.out.say}]}]}}}",
        ),
    ])
    .unwrap();
    let state = &story.states["o.i.a"];
    let handler = "host.starlark_binding.876ca5af52aef986";
    assert_eq!(state.on["o__i__go"][0].effects[0].invoke, format!("{handler}.say"));
    assert_eq!(story.script_bindings[handler], "/s.star");
    assert_eq!([&state.intent_renames["go"], &state.intent_renames["i__go"]], ["o__i__go"; 2]);
}

#[test]
fn a_kitsoki_source_is_under_the_nearest_root() {
    let importer = ("/r/x/app.yaml", "imports: {c: {source: '@kitsoki/n'}}");
    let child = ("/r/stories/n/app.yaml", "states: {a: {}}");
    for marker in [("/r/.kitsoki-root", ""), ("/r/go.mod", "// x\nmodule kitsoki\n")] {
        assert!(load(&[importer, child, marker]).unwrap().states.contains_key("c.a"));
    }
    let error = load(&[importer, child, ("/r/go.mod", "module kitsoki2")]).unwrap_err();
    assert!(error.contains("set KITSOKI_REPO"), "{error}");
}

#[test]
fn phases_stamp_out_their_template() {
    let story = "
states: {two_executing: {}, ended: {}}
phase_templates:
  leg:
    parameters: {n: {default: 1}}
    states:
      '{id}_error': {}
      '{id}_executing':
        on_enter: [{set: {'k{{ tpl.n }}': '{{tpl.id}} {{ tpl.other }}'}, emit_intent: lost}]
        on: {go: [{target: '{{ phase.next.go }}', when: ok}]}
phases:
  template: leg
  graph:
    one: {n: 5, next: {go: two}, cycle_budgets: {go: 2}}
    two: {next: {redo: one}, cycle_budgets: {redo: 3}}
    z: {next: {go: ended}, on_enter: [{invoke: own}]}";
    assert_eq!(
        outline(&[("/app.yaml", story)]),
        [
            "one_executing: [k5=one {{ tpl.other }}]",
            "one_executing#go -> two_executing if (ok) && (world.cycle__one__go < 2) [cycle__one__go=1]",
            "one_executing#go -> one_error",
            "two_executing#redo -> one_executing if world.cycle__two__redo < 3 [cycle__two__redo=1]",
            "two_executing#redo -> two_error",
            "z_executing: [own]",
            "z_executing#go -> ended if ok",
        ]
    );
}

#[test]
fn a_workbench_takes_the_prefix_of_its_import_and_an_off_ramp_does_not() {
    let child = "agents: {me: {}}
states:
  w: {workbench: {capture_slot: ask, agent: me, prompt: p.md, acceptance_schema: s.json}}
  r: {agent_off_ramp: {capture_free_text: true}}";
    assert_eq!(
        outline(&[("/app.yaml", "imports: {c: {source: c}}"), ("/c/app.yaml", child)]),
        [
            "c.r#r_discuss -> c.r",
            "c.w: [world.c__ask != '' host.agent.task c.w acceptance=map[schema:/c/s.json] agent=c__me \
             context=map[args:map[request:{{ world.c__ask }}] prompt:/c/p.md] \
             working_dir={{ world.c__workdir }}]",
            "c.w#c__w_capture -> c.w [c__ask={{ slots.request }} c__w_note=map[]]",
        ]
    );
}

#[test]
fn free_text_falls_back_from_every_state_with_no_use_for_it() {
    let states = "
states:
  landing: {on: {x__work: [{effects: [{set: {a: 1}}]}]}}
  other: {on: {ask: [{}]}, default_intent: ask}
  p: {agent_off_ramp: false, states: {end: {terminal: true}}}
  ramp: {agent_off_ramp: true}";
    let arcs = |routing: &str| outline(&[("/app.yaml", &format!("{states}\n{routing}"))]);
    let (home, other) = ("landing#x__work ->  [a=1]", "other#ask -> ");
    assert_eq!(arcs(""), [home, other, "p#x__work -> landing [a=1]"]);
    assert_eq!(
        arcs("routing: {free_form_fallback: {state: other, intent: ask}}"),
        ["landing#ask -> other", home, other, "p#ask -> other"]
    );
    assert_eq!(arcs("routing: {free_form_fallback: {}}"), [home, other]);
}

#[test]
fn exits_become_states_and_nested_calls_keep_their_interface() {
    let story = "
exits: {done: {}}
host_interfaces: {i: {default: h}}
states:
  a:
    on_enter: [{on_complete: [{invoke: iface.i.x}], effects: [{invoke: iface.i.y}]}]
    on: {go: [{target: '@exit:done'}]}";
    assert_eq!(
        outline(&[("/app.yaml", story)]),
        ["a: [ [h.x] [iface.i.y]]", "a#go -> __exit__done"]
    );
}

#[test]
fn each_fault_names_its_file_line_and_cause() {
    for (manifest, expected) in [
        (
            "states:\n  desk: {on: {go: [{target: dusk}]}}",
            "app.yaml:2: `desk` has the target `dusk`, which is no state; did you mean `desk`?",
        ),
        (
            "exits: {x: {}}\nstates: {a: {on: {go: [{target: '@exit:y'}]}}}",
            "app.yaml:2: `a` leaves by `y`, which is not among `exits`",
        ),
        ("states: {a: {on: {go: {target: a}}}}", "app.yaml:1: `go` must be a list"),
        ("states: {a: {}}\ninclude: [room*]", "room.yaml:1: the state `a` is already declared"),
        ("include: ['[']", "app.yaml:1: include `[`: unclosed character class; missing ']'"),
        (
            "imports: {c: {source: c}}",
            "c/app.yaml:1: import cycle: app.yaml -> c/app.yaml -> app.yaml",
        ),
        (
            "imports: {c: {source: d}}",
            "app.yaml:1: cannot import `d`: it is neither a file nor a folder with an app.yaml",
        ),
        (
            "imports: {c: {source: 'git+x'}}",
            "app.yaml:1: git sources are not fetched; check the story out, and import it by path",
        ),
        ("phases: {template: t, graph: {a: {}}}", "app.yaml:1: there is no phase template `t`"),
        ("include: [none/*]", "app.yaml:1: the story has no states"),
    ] {
        let room = ("/room.yaml", "states: {a: {}}");
        let files = [("/app.yaml", manifest), room, ("/c/app.yaml", "imports: {p: {source: ..}}")];
        assert_eq!(load(&files).unwrap_err(), expected);
    }
}

#[test]
fn imports_that_double_at_each_level_meet_a_limit() {
    let level = |n: usize| {
        let imports = format!("imports: {{a: {{source: ../{0}}}, b: {{source: ../{0}}}}}", n + 1);
        let text = if n < 30 { imports } else { format!("x: {}", "x".repeat(500_000)) };
        (format!("/{n}/app.yaml"), text)
    };
    let files: Vec<_> = (0..=30).map(level).collect();
    let files: Vec<_> = files.iter().map(|(path, text)| (&**path, &**text)).collect();
    assert!(load(&files).unwrap_err().contains("expands past the limit of 128 MiB"));
}

#[test]
fn whatever_is_repeated_meets_the_same_limit() {
    let (text, many) = ("x".repeat(1_000_000), |item: &str| vec![item; 200].join(", "));
    let documents = format!("\n---\na: &a {text}\nb: [{}]", "*a, ".repeat(13)).repeat(10);
    let cassette = format!("kind: host_cassette\nx: [{}]", many("!include text"));
    let files = [("/f.yaml", &*documents), ("/c", &cassette), ("/text", &text)];
    let db = Database::new(MemorySystem::with_files(&files));
    let story = format!("states:\n  ? {text}\n  : {{on: {{go: [{}]}}}}", many("{}"));
    let states: String = (0..200).map(|n| format!("s{n}: {{on: {{go: []}}}}, ")).collect();
    let slots = format!("{{slots: {{k: {{values: [{text}]}}}}}}");
    let enums = format!("intents: {{go: {slots}}}\nstates: {{{states}}}");
    for error in [
        load(&[("/app.yaml", &enums)]).unwrap_err(),
        fixtures(&db, db.file("/f.yaml".into())).as_ref().unwrap_err().to_string(),
        host_cassette(&db, db.file("/c".into())).as_ref().unwrap_err().to_string(),
        load(&[("/app.yaml", &story)]).unwrap_err(),
    ] {
        assert!(error.ends_with("expands past the limit of 128 MiB"), "{error}");
    }
}

#[test]
fn a_story_with_aliases_may_fill_its_file() {
    let padding = "x".repeat(15 << 20);
    let story = format!("notes: {padding}\nstates: {{a: &a {{on: {{go: [{{}}]}}}}, b: *a}}");
    assert_eq!(outline(&[("/app.yaml", &story)]), ["a#go -> ", "b#go -> "]);
}

#[test]
fn a_file_holds_several_fixtures_among_other_documents() {
    let text = "---\nkind: other\n--- # one\ntest_kind: flow\ninitial_state: a\n\
                ---\ntest_kind: flow\nturns:\n  - {}\n  - intent: {name: go}\n";
    let broken = format!("{text}---\ntest_kind: flow\nturns: 3");
    let db = Database::new(MemorySystem::with_files(&[("/f", text), ("/g", &broken)]));
    let file = db.file("/f".into());
    let found = fixtures(&db, file).as_ref().unwrap();
    assert_eq!(found.iter().map(|it| it.turns.len()).collect::<Vec<_>>(), [0, 2]);
    assert_eq!(fixture_position(&db, file, 1, Some(1)).line, 10);
    assert_eq!(fixtures(&db, db.file("/g".into())).as_ref().unwrap_err().position.line, 13);
}

#[test]
fn a_cassette_inlines_files() {
    let cassette = "kind: host_cassette
episodes:
  - match: {handler: h}
    response:
      data:
        json: !include a.json
        text: !include b.txt";
    let files = [("/c", cassette), ("/a.json", r#"{"k": ["1", "\ud83d\ude00"]}"#), ("/b.txt", "2")];
    let db = Database::new(MemorySystem::with_files(&files));
    let cassette = host_cassette(&db, db.file("/c".into())).as_ref().unwrap();
    let data = cassette.episodes[0].response.get("data").unwrap();
    assert_eq!(serde_json::to_string(data).unwrap(), r#"{"json":{"k":["1","😀"]},"text":"2"}"#);
}
