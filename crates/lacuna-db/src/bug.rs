//! Keeping a panic to the one file or request that met it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A panic that was caught. Its message is on stderr, and is not kept, since it may quote a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bug;

impl fmt::Display for Bug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("lacuna met a bug of its own; please report what it printed on stderr")
    }
}

/// salsa keeps no result of a query that panicked, so the database stays sound.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, Bug> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| Bug)
}
