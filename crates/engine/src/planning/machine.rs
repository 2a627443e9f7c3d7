//! One machine during a plan: the changes so far, and the tasks whose work is not known.

use std::sync::Arc;

use parking_lot::Mutex;

use super::forecast::Observed;
use super::{Doubt, PlannedChange, Planner, Weight};
use kspray_host::Delta;
use kspray_host::planned::{Footing, Identity, Overlay};
use kspray_host::remote::Session;

#[derive(Default)]
pub struct Machine {
    pub(super) overlay: Overlay,
    /// Each with the number of the run that made it. The overlay can be built again from them.
    pub(super) deltas: Vec<(u64, Delta, Identity)>,
    runs: u64,
    pub(super) identities: Vec<(Session, Identity)>,
    /// The first task that may have done anything, and the first that may have added something.
    pub(super) after_anything: Option<String>,
    pub(super) after_additions: Option<String>,
    pub(super) observed: Observed,
}

impl Machine {
    pub(super) fn may_have_changed(&mut self, task: &str) {
        self.after_anything.get_or_insert_with(|| task.into());
    }

    pub(super) fn may_have_gained(&mut self, task: &str) {
        self.after_additions.get_or_insert_with(|| task.into());
    }

    pub(super) fn is_behind_plan(&self) -> bool {
        !self.deltas.is_empty() || self.after_anything.is_some() || self.after_additions.is_some()
    }

    pub(super) fn doubt(&self, footing: Footing) -> Option<Doubt> {
        let additions = (self.after_additions.as_ref())
            .filter(|_| footing.rests_on_absence || footing.is_uncorrected);
        Some(match self.after_anything.as_ref().or(additions) {
            _ if footing.is_guess => Doubt::new(
                Weight::Volatile,
                "it reads what an earlier change has yet to settle",
            ),
            Some(task) => Doubt::new(Weight::Steady, format!("it follows `{task}`")),
            None if footing.is_uncorrected && self.is_behind_plan() => Doubt::new(
                Weight::Steady,
                "it asks a program that does not see the earlier changes",
            ),
            None => return None,
        })
    }

    fn rebuild(&mut self) {
        self.overlay.forget_changes();
        for (_, delta, identity) in &self.deltas {
            self.overlay.add(delta, identity);
        }
    }
}

/// What one run of a module has planned. Look-ahead may throw the run away, so its changes are taken
/// back unless it is kept.
pub struct Tentative {
    pub(super) machine: Arc<Mutex<Machine>>,
    pub(super) number: u64,
    pub(super) notes: Mutex<Notes>,
}

#[derive(Default)]
pub(super) struct Notes {
    pub changes: Vec<PlannedChange>,
    pub doubt: Option<Doubt>,
    /// From reads after its last change, which shape only its result.
    pub result_doubt: Option<Doubt>,
    /// A change may bring files, accounts or services that it does not name.
    pub adds_more: bool,
    pub(super) has_deltas: bool,
}

impl Tentative {
    pub(crate) fn new(planner: &Planner, target: &Arc<str>) -> Arc<Self> {
        let machine = planner.machine(target);
        let number = {
            let mut machine = machine.lock();
            machine.runs += 1;
            machine.runs
        };
        let notes = Mutex::default();
        Arc::new(Self {
            machine,
            number,
            notes,
        })
    }

    pub(super) fn doubt(&self, doubt: Doubt) {
        doubt.add_to(&mut self.notes.lock().doubt);
    }

    pub(super) fn known_doubt(&self) -> Option<Doubt> {
        self.notes.lock().doubt.clone()
    }

    pub(super) fn doubt_result(&self) {
        let doubt = self.notes.lock().result_doubt.take();
        doubt.into_iter().for_each(|doubt| self.doubt(doubt));
    }

    /// With `is_volatile`, later tasks cannot count on the contents that it writes.
    pub(super) fn keep(&self, is_volatile: bool) -> Notes {
        let notes = std::mem::take(&mut *self.notes.lock());
        if is_volatile && notes.has_deltas {
            let mut machine = self.machine.lock();
            for (number, delta, _) in &mut machine.deltas {
                if let (true, Delta::Path(path)) = (*number == self.number, delta) {
                    path.content = None;
                }
            }
            machine.rebuild();
        }
        notes
    }

    pub(super) fn take_back(&self) {
        if std::mem::take(&mut *self.notes.lock()).has_deltas {
            let mut machine = self.machine.lock();
            machine.deltas.retain(|(number, ..)| *number != self.number);
            machine.rebuild();
        }
    }
}

impl Drop for Tentative {
    fn drop(&mut self) {
        self.take_back();
    }
}
