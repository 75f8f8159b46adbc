//! Runs a story's fixtures, offline, to find what they really exercise.
//!
//! Nothing here reaches a network, a shell or a clock, and files are read through the database.
//! A replay never guesses: what it cannot work out stops it, and a stopped replay credits nothing.
//! It is internal to lacuna and has no stable API.

mod budget;
mod clock;
mod doubt;
mod expr;
mod json;
mod machine;
mod pattern;
mod recordings;
mod script;
mod template;
#[cfg(test)]
mod testing;
mod trace;
mod unknown;

use camino::Utf8Path;
use lacuna_db::Db;
use lacuna_story::{Fixture, Map, Story, Value};

pub use script::{Site, Sites, sites};
pub use trace::{AnsweredBy, Call, Hits, Stop, StopKind, Submission, Trace};

type Result<T, E = Stop> = std::result::Result<T, E>;

/// Runs one fixture, which was read from the absolute `path`.
pub fn replay(db: &dyn Db, story: &Story, fixture: &Fixture, path: &Utf8Path) -> Result<Trace> {
    doubt::in_every_reading(|reading| machine::run(db, story, fixture, path, reading))
}

/// Renders a template, such as `{{ world.count + 1 }}`, as a `set` would. Fuzzers start here.
pub fn render(template: &str, world: &Map) -> Result<Value> {
    let (slots, budget) = (Map::new(), budget::Budget::default());
    template::render(expr::Scope::new(world, &slots, &budget), &template.into())
}
