//! Runs a story's fixtures, offline, to find what they really exercise.
//!
//! Nothing here reaches a network, a shell or a clock, and files are read through the database.
//! A replay never guesses: what it cannot work out stops it, and it then credits nothing.
//! It is internal to lacuna and has no stable API.

mod budget;
mod disk;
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

use lacuna_story::{Map, Value};

pub use machine::run as replay;
pub use script::{Site, Sites, sites};
pub use trace::{AnsweredBy, Call, Hits, Stop, StopKind, Submission, Trace};

type Result<T, E = Stop> = std::result::Result<T, E>;

/// Renders a template, such as `{{ world.count + 1 }}`, as a `set` would. Fuzzers start here.
pub fn render(template: &str, world: &Map) -> Result<Value> {
    let (slots, budget) = (Map::new(), budget::Budget::default());
    template::render(expr::Scope::new(world, &slots, &budget), &template.into())
}
