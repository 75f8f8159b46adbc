//! Points of kitsoki's behaviour that its documents leave open.
//!
//! A fixture that meets one is run both ways. A reading under which it fails is ruled out, and
//! only what happens under all the others is credited.

use crate::{Result, StopKind, Trace};

/// Each is a claim, and is first taken to be false.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Doubt {
    /// A compound `initial_state` starts in its `initial` child.
    StartDescends,
    /// `.`, on an arc that a parent owns, keeps the active child.
    DotKeepsChild,
    /// Once an emitted intent has left the state, those emitted with it are dropped.
    LeavingDropsEmits,
    /// A turn with no host calls does not try its state's `emit_intent` effects again.
    RetryNeedsCalls,
    /// They are tried again after an `on_error` jump.
    RetryAfterError,
    /// A failed call binds nothing, even when it has data.
    FailureBindsNothing,
    /// `set` turns text into the `int` or `bool` that the world key declares.
    SetConvertsText,
    /// `once` counts `false` and 0 as empty.
    ZeroIsEmpty,
}

/// One answer to every doubt, as a set of bits.
#[derive(Default)]
pub(crate) struct Reading {
    assumed: u32,
    consulted: u32,
}

impl Reading {
    /// Ask only where the answer makes a difference, since each question costs another run.
    pub(crate) fn assumes(&mut self, doubt: Doubt) -> bool {
        self.consulted |= 1 << doubt as u32;
        self.assumed & (1 << doubt as u32) != 0
    }
}

pub(crate) fn in_every_reading(run: impl Fn(&mut Reading) -> Result<Trace>) -> Result<Trace> {
    let mut outcome: Option<Result<Trace>> = None;
    // Each is what to assume, and the doubts whose answers are fixed by then.
    let mut pending = vec![(0, 0)];
    while let Some((assumed, mut fixed)) = pending.pop() {
        let mut reading = Reading { assumed, consulted: 0 };
        let this = run(&mut reading);
        match (&mut outcome, this) {
            (_, Err(stop)) if stop.kind == StopKind::NotRun => return Err(stop),
            (Some(Ok(common)), Ok(trace)) => common.intersect(&trace),
            (Some(_), Err(_)) => {}
            (_, this) => outcome = Some(this),
        }
        for bit in (0..u32::BITS).map(|at| 1 << at) {
            if reading.consulted & !fixed & bit != 0 {
                fixed |= bit;
                pending.push((assumed | bit, fixed));
            }
        }
    }
    outcome.expect("there is a first reading")
}
