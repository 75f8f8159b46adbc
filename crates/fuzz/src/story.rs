//! Loading a story, and replaying its fixtures.

use camino::Utf8Path;
use lacuna_db::testing::MemorySystem;
use lacuna_db::{Database, Db};
use lacuna_replay::replay;
use lacuna_story::{LoadError, fixture_position, fixtures, host_cassette, story};

use crate::assert_within;

/// The input is these files, with a form feed between them. A lone file stands for them all.
const PATHS: [&str; 4] = ["/s/app.yaml", "/s/flow.yaml", "/s/cassette.yaml", "/s/part/app.yaml"];

pub fn check(text: &str) {
    let files: Vec<_> = PATHS.into_iter().zip(text.split('\u{C}').cycle()).collect();
    let mut db = Database::new(MemorySystem::with_files(&files));
    lacuna_db::set_project_root(&mut db, "/s".into());
    let [manifest, flow, cassette, _] = PATHS.map(|path| db.file(Utf8Path::new(path)));
    let assert_placed = |file: lacuna_db::File, position| {
        if let Ok(source) = file.content(&db) {
            assert_within(&source.text, position);
        }
    };
    let assert_explained = |error: &&LoadError| {
        assert!(!error.message.is_empty());
        assert_placed(error.file, error.position);
    };

    host_cassette(&db, cassette).as_ref().err().iter().for_each(assert_explained);
    let story = story(&db, manifest).as_ref().inspect_err(assert_explained);
    let Ok(fixtures) = fixtures(&db, flow).as_ref().inspect_err(assert_explained) else { return };
    for (index, fixture) in fixtures.iter().enumerate() {
        assert_placed(flow, fixture_position(&db, flow, index, Some(0)));
        if let Ok(story) = story {
            let outcome = || format!("{:?}", replay(&db, story, fixture, flow.path(&db)));
            assert_eq!(outcome(), outcome());
        }
    }
}
