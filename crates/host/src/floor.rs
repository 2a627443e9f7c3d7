//! The time that a playbook itself demands, which no tool could save.

use std::sync::Arc;

use parking_lot::Mutex;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    Commands,
    Packages,
    Services,
    Waits,
}

impl Demand {
    pub const ALL: [Self; 4] = [Self::Commands, Self::Packages, Self::Services, Self::Waits];
}

/// A time for each of `Demand::ALL`.
#[derive(Clone, Copy, Default)]
pub struct Floor(pub [Duration; 4]);

impl Floor {
    pub fn total(&self) -> Duration {
        self.0.iter().sum()
    }
}

impl std::ops::AddAssign for Floor {
    fn add_assign(&mut self, more: Self) {
        std::iter::zip(&mut self.0, more.0).for_each(|(own, more)| *own += more);
    }
}

/// Adds up one task's floor on one host.
#[derive(Default)]
pub struct Meter(Mutex<Floor>);

/// Counts until it is dropped, so also for work that was cut short.
pub struct Running(Arc<Meter>, Demand, Instant);

impl Meter {
    pub fn start(self: &Arc<Self>, demand: Demand) -> Running {
        Running(self.clone(), demand, Instant::now())
    }

    pub fn read(&self) -> Floor {
        *self.0.lock()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let Self(meter, demand, start) = self;
        meter.0.lock().0[*demand as usize] += start.elapsed();
    }
}
