//! Source discovery and the stub queries together, on a file system in memory.

use std::sync::Arc;

use camino::Utf8PathBuf;
use lacuna_db::testing::MemorySystem;
use lacuna_db::wire::Layout;
use lacuna_db::{Database, Finding, Severity, set_project_root};
use lacuna_host::{SourceOptions, Sources};
use lacuna_stubs::{ANALYSIS, report, to_json};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const STUB: &str = "def f():\n    raise NotImplementedError\n";
const BASE: &str = "class Base:\n    def f(self):\n        raise NotImplementedError\n";
const CHILD: &str = "class Child(Base):\n    def f(self):\n        return 1\n";

/// The project is `/p`.
struct World {
    disk: Arc<MemorySystem>,
    db: Database,
    sources: Sources,
}

fn at(path: &str) -> Utf8PathBuf {
    format!("/p/{path}").into()
}

impl World {
    fn new(roots: &[&str], files: &[(&str, &str)]) -> Self {
        let disk = Arc::new(MemorySystem::default());
        files.iter().for_each(|(path, text)| disk.write(at(path), text));
        Self::on(disk, roots)
    }

    fn on(disk: Arc<MemorySystem>, roots: &[&str]) -> Self {
        let mut db = Database::recording(disk.clone());
        set_project_root(&mut db, "/p".into());
        let options = SourceOptions { base: "/p".into(), strict: false, use_gitignore: true };
        let roots: Vec<_> = roots.iter().map(|root| at(root)).collect();
        let sources = Sources::scan(&mut db, &roots, options);
        sources.prime(&db);
        Self { disk, db, sources }
    }

    fn refresh(&mut self, paths: &[Utf8PathBuf]) {
        paths.iter().for_each(|path| self.db.refresh_files(path));
        self.sources.refresh(&mut self.db, paths);
    }

    fn write(&mut self, path: &str, text: &str) {
        self.disk.write(at(path), text);
        self.refresh(&[at(path)]);
    }

    fn findings(&self) -> Vec<Arc<Finding>> {
        let mut findings = (ANALYSIS.findings)(&self.db);
        findings.sort_by_key(|finding| (finding.path.clone(), finding.position));
        findings
    }

    fn paths(&self) -> Vec<String> {
        self.findings().iter().map(|finding| finding.path.clone()).collect()
    }

    /// The queries that run to bring everything up to date, sorted.
    fn executions(&self) -> Vec<String> {
        self.findings();
        let mut names = self.db.take_executions();
        names.sort();
        names
    }

    fn parses(&self) -> usize {
        self.executions().iter().filter(|name| *name == "outline").count()
    }
}

#[test]
fn one_edit_parses_one_file() {
    for size in [10, 500] {
        let disk =
            MemorySystem::with_files(&[("/p/src/base.py", BASE), ("/p/src/child.py", CHILD)]);
        for index in 0..size {
            disk.write(at(&format!("src/stub{index}.py")), STUB);
            disk.write(at(&format!("src/done{index}.py")), "class Done(Other): pass");
        }
        let mut world = World::on(disk, &["src"]);
        assert_eq!(world.parses(), size + 2, "the finished files are never parsed");

        world.write("src/stub3.py", &format!("\n{STUB}"));
        assert_eq!(
            world.executions().join(" "),
            "file_stubs group_findings group_report headers outline report triage"
        );
        world.write("src/done3.py", "class Done(Other): x = 1");
        assert_eq!(world.executions().join(" "), "headers triage");
        world.write("src/child.py", &CHILD.replace('1', "2"));
        assert_eq!(world.executions().join(" "), "headers outline triage");

        world.write("src/child.py", &CHILD.replace("f(self)", "g(self)"));
        assert_eq!(world.parses(), 1);
        assert_eq!(world.paths()[0], "src/base.py");
        world.write("src/new.py", STUB);
        assert_eq!(world.parses(), 1);
    }
}

#[test]
fn ids_differ_within_a_file_and_survive_moving_lines() {
    let text = format!("{STUB}{STUB}# TODO\n# TODO\n");
    let mut world = World::new(&["src"], &[("src/a.py", &text)]);
    let ids = |world: &World| Vec::from_iter(world.findings().iter().map(|finding| finding.id));
    let before = ids(&world);
    assert_eq!(std::collections::BTreeSet::from_iter(&before).len(), 4);
    world.write("src/a.py", &format!("def g():\n    raise NotImplementedError\n\n{text}"));
    assert_eq!(ids(&world)[1..], before);
}

#[test]
fn only_a_blocker_is_an_error() {
    let large = " ".repeat(3 << 20);
    let files = [("src/a.py", STUB), ("src/large.py", &large), ("src/test_a.py", STUB)];
    let findings = World::new(&["gone", "src", "src/a.py"], &files).findings();
    assert_eq!(
        Vec::from_iter(findings.iter().map(|it| (&*it.path, it.kind.name, it.kind.severity))),
        [
            ("gone", "source_not_scanned", Severity::Note),
            ("src/a.py", "not_implemented", Severity::Error),
            ("src/large.py", "source_not_scanned", Severity::Note),
            ("src/test_a.py", "not_implemented_advisory", Severity::Note),
        ]
    );
}

#[test]
fn no_sources_give_no_findings() {
    let db = Database::new(Arc::new(MemorySystem::default()));
    assert_eq!((ANALYSIS.findings)(&db), []);

    let mut world = World::new(&[], &[("a.py", STUB)]);
    assert_eq!((world.findings(), world.executions()), (vec![], vec!["report".to_owned()]));
    let options = SourceOptions { base: "/p".into(), strict: false, use_gitignore: true };
    Sources::scan(&mut world.db, &["/p".into()], options);
    assert_eq!(world.paths(), ["a.py"]);
}

#[test]
fn gitignore_files_count_from_the_repository_down() {
    let mut world = World::new(
        &["repo/src"],
        &[
            (".gitignore", "outside.py"),
            ("repo/.git/HEAD", ""),
            ("repo/.gitignore", "*_gen.py\n/src/vendor/"),
            ("repo/src/a_gen.py", STUB),
            ("repo/src/outside.py", STUB),
            ("repo/src/vendor/a.py", STUB),
            ("repo/src/own/.gitignore", "!*_gen.py"),
            ("repo/src/own/b_gen.py", STUB),
        ],
    );
    assert_eq!(world.paths(), ["repo/src/outside.py", "repo/src/own/b_gen.py"]);
    world.write("repo/.gitignore", "o*\n[z-a]");
    assert_eq!(world.paths(), ["repo/src/a_gen.py", "repo/src/vendor/a.py"]);
    let warnings = world.sources.warnings();
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|warning| warning.render("/p".into()))),
        ["repo/.gitignore:2: not applied: the pattern is not valid"]
    );
}

#[test]
fn a_named_root_is_scanned_even_if_it_is_ignored() {
    let files = [(".gitignore", "*"), ("out/src/a.py", STUB)];
    assert_eq!(World::new(&["out/src"], &files).paths(), ["out/src/a.py"]);
}

const ROOTS: [&str; 2] = ["src", "one.py"];
const FILES: [&str; 7] =
    ["src/a.py", "src/b.py", "src/x/a.py", "src/x/y/c.py", "src/tests/a.py", "one.py", "out/a.py"];
const RULES: [&str; 3] = [".gitignore", "src/.gitignore", "src/x/.gitignore"];

#[derive(Clone, Debug)]
enum Change {
    Write(&'static str, &'static str),
    Rename(&'static str, &'static str),
    Remove(&'static str),
}

fn change() -> impl Strategy<Value = Change> {
    let texts = &[STUB, BASE, CHILD, "class Base: pass", "# TODO\ndef f(:", "\0", ""][..];
    let patterns = &["a.py", "x/", "!a.py", "y", "src", "*\n!*/", "[z-a]", ""][..];
    let removable = [&FILES[..], &RULES, &["src", "src/x", "src/x/y", "src/x/.git"]].concat();
    prop_oneof![
        8 => (select(&FILES[..]), select(texts)).prop_map(|(path, text)| Change::Write(path, text)),
        3 => (select(&RULES[..]), select(patterns)).prop_map(|(path, text)| Change::Write(path, text)),
        1 => Just(Change::Write("src/x/.git", "")),
        2 => (select(&FILES[..]), select(&FILES[..])).prop_map(|(from, to)| Change::Rename(from, to)),
        3 => select(removable).prop_map(Change::Remove),
    ]
}

fn observe(world: &World) -> String {
    let ids: Vec<_> = world.findings().iter().map(|finding| finding.id).collect();
    format!(
        "{} {ids:?} {:?}",
        to_json(report(&world.db), Layout::OneLine),
        world.sources.warnings()
    )
}

/// `PROPTEST_CASES` asks for a longer search.
fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(48)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: cases(), rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn incremental_equals_fresh(
        batches in prop::collection::vec((prop::collection::vec(change(), 1..3), 0..8), 1..10),
    ) {
        let mut world = World::new(&ROOTS, &[("src/a.py", BASE), ("src/x/y/c.py", CHILD)]);
        for (changes, notice) in batches {
            let mut touched = Vec::new();
            for change in changes {
                match change {
                    Change::Write(path, text) => world.disk.write(at(path), text),
                    Change::Rename(from, to) => world.disk.rename(at(from), at(to)),
                    Change::Remove(path) => world.disk.remove(at(path)),
                }
                touched.extend(match change {
                    Change::Write(path, _) | Change::Remove(path) => vec![at(path)],
                    Change::Rename(from, to) => vec![at(from), at(to)],
                });
            }
            if notice == 0 {
                world.db.refresh_all_files();
                world.sources.rescan(&mut world.db);
            } else {
                world.refresh(&touched);
            }
            prop_assert_eq!(observe(&world), observe(&World::on(world.disk.clone(), &ROOTS)));
        }
    }
}
