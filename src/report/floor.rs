//! The split of a run's time into what its playbook demanded, and the rest.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Instant;

use super::lines;
use kspray_engine::Event;
use kspray_host::floor::{Demand, Floor};

/// Follows the critical path: from each barrier to the next, the host with the most demanded of it.
pub struct CriticalPath {
    start: Instant,
    so_far: Floor,
    since_barrier: HashMap<Arc<str>, Floor>,
}

impl Default for CriticalPath {
    fn default() -> Self {
        Self {
            start: Instant::now(),
            so_far: Floor::default(),
            since_barrier: HashMap::new(),
        }
    }
}

impl CriticalPath {
    pub fn follow(&mut self, event: &Event) {
        match event {
            Event::HostFinished(report) if !report.floor.total().is_zero() => {
                *self.since_barrier.entry(report.host.clone()).or_default() += report.floor;
            }
            Event::TaskStarted {
                in_lockstep: true, ..
            }
            | Event::PlayStarted { .. }
            | Event::Recap(_) => {
                let floors = self.since_barrier.drain().map(|(_, floor)| floor);
                self.so_far += floors.max_by_key(Floor::total).unwrap_or_default();
            }
            _ => {}
        }
    }

    pub fn write(&self, out: &mut String) {
        let name = |demand| match demand {
            Demand::Commands => "  commands",
            Demand::Packages => "  package managers",
            Demand::Services => "  starting, stopping and enabling services",
            Demand::Waits => "  waits and pauses",
        };
        let floor = self.so_far.total();
        let rest = self.start.elapsed().saturating_sub(floor);
        let rows = [("the floor: what the playbook itself demands", floor)]
            .into_iter()
            .chain(Demand::ALL.map(name).into_iter().zip(self.so_far.0))
            .chain([(
                "the rest: connecting, reading, files, templates and other modules",
                rest,
            )]);
        lines::banner(out, "TIME");
        for (name, took) in rows {
            let _ = writeln!(out, "{:>9.3} s  {name}", took.as_secs_f64());
        }
    }
}
