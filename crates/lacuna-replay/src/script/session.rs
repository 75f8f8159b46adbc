//! The state of one running script, which hooks reach through the evaluator.
#![expect(unsafe_code, reason = "`ProvidesStaticType` is an unsafe trait, derived here")]

use std::cell::{Cell, RefCell};
use std::sync::mpsc::{Receiver, Sender};

use anyhow::{anyhow, bail};
use starlark::any::ProvidesStaticType;
use starlark::eval::Evaluator;
use starlark::values::dict::DictRef;
use starlark::values::list::ListRef;
use starlark::values::tuple::TupleRef;
use starlark::values::{Heap, Value};

use super::instrument::Program;
use super::{ScriptCall, Sites, is_script_error};
use crate::budget::MAX_VALUE_DEPTH;
use crate::recordings::Recordings;
use crate::{Hits, Stop};

const MAX_HEAP_BYTES: usize = 128 << 20;
const MAX_VALUE_BYTES: usize = 16 << 20;
/// Bytes walked in all. It also bounds dicts, whose tables lie outside the heap.
const MAX_WORK: usize = 256 << 20;
pub(super) const ITEM_BYTES: usize = 8;
pub(super) const ENTRY_BYTES: usize = 48;

/// For asking the disk about a verb, a target and any content, and for its answers.
type DiskLine = (Sender<[String; 3]>, Receiver<Result<String, Stop>>);

#[derive(ProvidesStaticType)]
pub(super) struct Session<'a> {
    pub(super) call: &'a ScriptCall<'a>,
    pub(super) recordings: RefCell<&'a mut Recordings>,
    pub(super) disk: DiskLine,
    sites: &'a Sites,
    hits: RefCell<Hits>,
    last_statement: Cell<Option<usize>>,
    /// The functions being run, each with the depth of the call stack in it.
    running: RefCell<Vec<(usize, i32)>>,
    work: Cell<usize>,
    /// Set when the error in flight ends the replay, and not just the call.
    halted: RefCell<Option<Stop>>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        program: &'a Program,
        call: &'a ScriptCall,
        recordings: &'a mut Recordings,
        disk: DiskLine,
    ) -> Self {
        let sites = &program.sites;
        let statements = vec![0; sites.statements.len()];
        let hits = Hits { statements, conditions: vec![[0; 2]; sites.conditions.len()] };
        Self {
            call,
            recordings: RefCell::new(recordings),
            disk,
            sites,
            hits: RefCell::new(hits),
            last_statement: Cell::default(),
            running: RefCell::default(),
            work: Cell::default(),
            halted: RefCell::default(),
        }
    }

    pub(super) fn of<'s>(eval: &Evaluator<'_, 's, 'a>) -> &'s Self {
        eval.extra.and_then(|extra| extra.downcast_ref()).expect("scripts run in a session")
    }

    pub(super) fn into_hits(self) -> Hits {
        self.hits.into_inner()
    }

    pub(super) fn count_statement(&self, site: usize) {
        self.hits.borrow_mut().statements[site] += 1;
        self.last_statement.set(Some(site));
    }

    pub(super) fn count_condition(&self, site: usize, truth: bool) {
        self.hits.borrow_mut().conditions[site][usize::from(!truth)] += 1;
    }

    /// starlark-go refuses recursion.
    pub(super) fn enter(&self, depth: usize, function: i32) -> anyhow::Result<()> {
        self.return_to(depth - 1);
        let mut running = self.running.borrow_mut();
        if running.iter().any(|&(_, other)| other == function) {
            bail!("called recursively");
        }
        running.push((depth, function));
        Ok(())
    }

    pub(super) fn return_to(&self, depth: usize) {
        let mut running = self.running.borrow_mut();
        while running.pop_if(|(inner, _)| *inner > depth).is_some() {}
    }

    /// An error to raise, which stops the replay.
    pub(super) fn halt(&self, stop: Stop) -> anyhow::Error {
        self.halted.replace(Some(stop));
        anyhow!("halted")
    }

    /// The message of an error that fails the call, or else why the replay stops.
    pub(super) fn explain(&self, error: &starlark::Error) -> Result<String, Stop> {
        let message = error.without_diagnostic().to_string();
        let stop = match self.halted.take() {
            Some(stop) => stop,
            None if is_script_error(error, &message) => return Ok(message),
            None => Stop::not_run(message),
        };
        Err(match self.last_statement.get() {
            Some(site) => stop.within(format_args!("line {}", self.sites.statements[site].line)),
            None => stop,
        })
    }

    pub(super) fn check_heap(&self, heap: Heap) -> anyhow::Result<()> {
        self.within(heap.allocated_bytes(), MAX_HEAP_BYTES, "memory")
    }

    /// Call before making or walking a value of this size.
    pub(super) fn afford(&self, bytes: usize) -> anyhow::Result<()> {
        self.within(bytes, MAX_VALUE_BYTES, "the size of one value")?;
        self.work.set(self.work.get() + bytes);
        self.within(self.work.get(), MAX_WORK, "data handled")
    }

    /// Pays for printing or comparing a value, whose parts may be shared many times over.
    pub(super) fn weigh(&self, value: Value) -> anyhow::Result<usize> {
        self.weigh_parts(value, false)
    }

    /// Pays for hashing a value, which looks inside tuples only.
    pub(super) fn weigh_key(&self, value: Value) -> anyhow::Result<usize> {
        self.weigh_parts(value, true)
    }

    fn weigh_parts(&self, value: Value, as_key: bool) -> anyhow::Result<usize> {
        let mut bytes = 0;
        self.add_weight(value, as_key, 0, &mut bytes)?;
        self.afford(bytes).map(|()| bytes)
    }

    fn add_weight(
        &self,
        value: Value,
        as_key: bool,
        depth: usize,
        bytes: &mut usize,
    ) -> anyhow::Result<()> {
        if depth > MAX_VALUE_DEPTH {
            let reason = format!("a value nests over {MAX_VALUE_DEPTH} deep");
            return Err(self.halt(Stop::not_run(reason)));
        }
        *bytes += ITEM_BYTES + value.unpack_str().filter(|_| !as_key).map_or(0, str::len);
        self.within(*bytes, MAX_VALUE_BYTES, "the size of one value")?;
        let add = |part, bytes: &mut usize| self.add_weight(part, as_key, depth + 1, bytes);
        if let Some(tuple) = TupleRef::from_value(value) {
            tuple.iter().try_for_each(|item| add(item, bytes))
        } else if as_key {
            Ok(())
        } else if let Some(list) = ListRef::from_value(value) {
            list.iter().try_for_each(|item| add(item, bytes))
        } else if let Some(dict) = DictRef::from_value(value) {
            *bytes += dict.len() * ENTRY_BYTES;
            dict.iter().try_for_each(|(key, item)| add(key, bytes).and_then(|()| add(item, bytes)))
        } else {
            if value.get_type() == "range" {
                *bytes += length(value) * ITEM_BYTES;
            }
            Ok(())
        }
    }

    fn within(&self, bytes: usize, limit: usize, what: &str) -> anyhow::Result<()> {
        if bytes <= limit {
            return Ok(());
        }
        Err(self
            .halt(Stop::not_run(format!("it passes the limit of {} MiB on {what}", limit >> 20))))
    }
}

/// 0 for a value that has none.
pub(super) fn length(value: Value) -> usize {
    value.length().map_or(0, |length| length as usize)
}
