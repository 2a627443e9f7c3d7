//! Warnings from any layer, queued for `report` to print. Each is given once a run.

use std::cell::Cell;
use std::collections::BTreeSet;

use parking_lot::Mutex;

use crate::error::Kind;
use crate::{Error, Map, settings};

static QUEUE: Mutex<(BTreeSet<String>, Vec<Error>)> = Mutex::new((BTreeSet::new(), Vec::new()));

thread_local!(static IS_MUTED: Cell<bool> = const { Cell::new(false) });

/// Drops the warnings of `work`.
pub fn muted<T>(work: impl FnOnce() -> T) -> T {
    let outer = IS_MUTED.replace(true);
    let result = work();
    IS_MUTED.set(outer);
    result
}

pub fn warn(warning: Error) {
    if IS_MUTED.get() {
        return;
    }
    let (seen, waiting) = &mut *QUEUE.lock();
    if seen.insert(format!("{warning}{:?}", warning.place)) {
        waiting.push(warning);
    }
}

pub fn deprecate(warning: Error, config: &Map) {
    if settings::DEPRECATION_WARNINGS.value(config) {
        warn(warning.of_kind(Kind::Deprecation));
    }
}

pub fn take() -> Vec<Error> {
    std::mem::take(&mut QUEUE.lock().1)
}
