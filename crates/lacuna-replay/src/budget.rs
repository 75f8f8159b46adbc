//! Bounds on the time and memory that one fixture's expressions may take.

use std::cell::Cell;

use lacuna_story::Value;

use crate::{Result, Stop};

/// A unit is one step, one item or [`BYTES_PER_UNIT`] of text.
const UNITS: usize = 8_000_000;
const BYTES_PER_UNIT: usize = 16;
pub(crate) const MAX_VALUE_DEPTH: usize = 100;

pub(crate) struct Budget(Cell<usize>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(UNITS))
    }
}

impl Budget {
    pub(crate) fn spend(&self, units: usize) -> Result<()> {
        let left = self.0.get().checked_sub(units);
        let over = || Stop::not_run("the fixture passes the limit on work and memory");
        self.0.set(left.ok_or_else(over)?);
        Ok(())
    }

    pub(crate) fn spend_bytes(&self, bytes: usize) -> Result<()> {
        self.spend(1 + bytes / BYTES_PER_UNIT)
    }

    /// Pays for the whole of a value. Parts are shared, so a small one can be huge to walk.
    pub(crate) fn spend_on(&self, value: &Value) -> Result<()> {
        self.spend_at_depth(value, 0)
    }

    fn spend_at_depth(&self, value: &Value, depth: usize) -> Result<()> {
        if depth > MAX_VALUE_DEPTH {
            return Err(Stop::not_run(format!("a value nests over {MAX_VALUE_DEPTH} deep")));
        }
        self.spend_bytes(value.as_str().map_or(0, str::len))?;
        match value {
            Value::List(items) => {
                items.iter().try_for_each(|item| self.spend_at_depth(item, depth + 1))
            }
            Value::Map(entries) => entries.iter().try_for_each(|(key, item)| {
                self.spend_bytes(key.len())?;
                self.spend_at_depth(item, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}
