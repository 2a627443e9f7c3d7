//! The steps that hosts have yet to take, as far as they are known.

use std::collections::HashSet;
use std::sync::Arc;

use crate::batch::Batch;
use kspray_project::inventory::HostId;
use kspray_project::playbook::Step;

/// A loop of includes has a stretch for each item, and scouts never get this far.
const MOST_STRETCHES: usize = 128;

#[derive(Clone)]
pub(super) struct Stretch {
    steps: Arc<[Step]>,
    begun: usize,
    /// For an include that waits its turn, and may be for other hosts.
    hosts: Option<Arc<HashSet<HostId>>>,
}

impl Stretch {
    pub fn rest(&self) -> &[Step] {
        &self.steps[self.begun..]
    }
}

/// Keeps a stretch on the trail until it is dropped.
pub struct Position<'a> {
    batch: &'a Batch,
    walker: Option<HostId>,
}

impl Position<'_> {
    fn change(&self, change: impl FnOnce(&mut Vec<Stretch>)) {
        let mut trails = self.batch.look_ahead.trails.lock();
        change(trails.entry(self.walker).or_default());
    }

    pub fn begin_step(&self) {
        self.change(|trail| {
            if let Some(stretch) = trail.last_mut() {
                stretch.begun += 1;
            }
        });
    }
}

impl Drop for Position<'_> {
    fn drop(&mut self) {
        self.change(|trail| drop(trail.pop()));
    }
}

impl Batch {
    fn walker(&self, hosts: &[HostId]) -> Option<HostId> {
        let is_alone = !self.strategy.is_lockstep();
        hosts.first().copied().filter(|_| is_alone)
    }

    fn lay(&self, steps: &[Step], hosts: &[HostId], is_waiting: bool) -> Position<'_> {
        let position = Position {
            batch: self,
            walker: self.walker(hosts),
        };
        let stretch = Stretch {
            steps: steps.into(),
            begun: 0,
            hosts: is_waiting.then(|| Arc::new(hosts.iter().copied().collect())),
        };
        position.change(|trail| trail.push(stretch));
        position
    }

    /// `hosts` start on these steps.
    pub fn enter(&self, steps: &[Step], hosts: &[HostId]) -> Position<'_> {
        self.lay(steps, hosts, false)
    }

    /// These inclusions run in turn. Pop a position before each.
    pub fn line_up(&self, included: &[(Vec<Step>, Vec<HostId>)]) -> Vec<Position<'_>> {
        let last_first = included.iter().rev();
        last_first
            .map(|(steps, hosts)| self.lay(steps, hosts, true))
            .collect()
    }

    /// What follows the host's present task, nearest first.
    pub(super) fn ahead_of(&self, host: HostId) -> Vec<Stretch> {
        let trails = self.look_ahead.trails.lock();
        let trail = trails.get(&self.walker(&[host])).into_iter().flatten();
        trail
            .rev()
            .take(MOST_STRETCHES)
            .filter(|it| it.hosts.as_ref().is_none_or(|hosts| hosts.contains(&host)))
            .cloned()
            .collect()
    }
}
