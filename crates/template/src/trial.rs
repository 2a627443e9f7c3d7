//! Work before its turn, which may be thrown away and so must leave no trace.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use kspray_data::{Result, bail};

/// While this lives, all that has its `Cue` is before its turn.
#[derive(Default)]
pub struct Trial(Arc<AtomicBool>);

/// Tells work whether its turn has come. The default one always has.
#[derive(Clone, Default)]
pub struct Cue(Weak<AtomicBool>);

impl Trial {
    pub fn cue(&self) -> Cue {
        Cue(Arc::downgrade(&self.0))
    }

    /// Gives what `work` does, unless that is spoiled.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.0.store(false, SeqCst);
        let result = work();
        (!self.0.load(SeqCst)).then_some(result)
    }
}

impl Cue {
    pub fn has_come(&self) -> bool {
        self.0.strong_count() == 0
    }

    /// The work needs something that is not known before its turn.
    pub fn spoil(&self) {
        if let Some(is_spoiled) = self.0.upgrade() {
            is_spoiled.store(true, SeqCst);
        }
    }

    /// For what must not be done before its turn.
    pub fn require(&self) -> Result<()> {
        if !self.has_come() {
            self.spoil();
            bail!("the task's turn has not come");
        }
        Ok(())
    }
}

/// What was read ahead stays true for as long as this number stays the same. It is one for all hosts,
/// since two can be one machine or share a disk.
#[derive(Clone, Default)]
pub struct Epoch(Arc<AtomicU64>);

impl Epoch {
    pub fn get(&self) -> u64 {
        self.0.load(SeqCst)
    }

    /// Something may have changed.
    pub fn advance(&self) {
        self.0.fetch_add(1, SeqCst);
    }
}
