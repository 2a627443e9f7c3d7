//! Work that may be thrown away, and so must leave no trace.
//!
//! Look-ahead evaluates tasks before their turn. The layers below the engine ask here whether that
//! is so, and say here when the result cannot be trusted.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Real,
    /// The result is kept, unless it is spoiled or the engine changes its mind.
    Trial,
    /// Only to learn what a task would read from its host.
    Scout,
}

thread_local! {
    static MODE: Cell<Mode> = const { Cell::new(Mode::Real) };
    static SPOILED: Cell<bool> = const { Cell::new(false) };
}

static EPOCH: AtomicU64 = AtomicU64::new(0);

/// Gives what `work` returns, and whether it was spoiled. Real work never is.
pub fn run<T>(mode: Mode, work: impl FnOnce() -> T) -> (T, bool) {
    let outer = (MODE.replace(mode), SPOILED.replace(false));
    let result = work();
    MODE.set(outer.0);
    (result, SPOILED.replace(outer.1) && mode != Mode::Real)
}

pub fn is_active() -> bool {
    MODE.get() != Mode::Real
}

pub fn is_scouting() -> bool {
    MODE.get() == Mode::Scout
}

/// The work needs something that it may not do, or that is not known yet.
pub fn spoil() {
    SPOILED.set(true);
}

/// Something may have changed. This holds for all hosts, since two can be one machine or share a disk.
pub fn outdate_reads() {
    EPOCH.fetch_add(1, Ordering::SeqCst);
}

/// A read stays true for as long as this number stays the same.
pub fn epoch() -> u64 {
    EPOCH.load(Ordering::SeqCst)
}
