//! One machine during a plan: it answers reads as if the changes so far had been made.

use std::sync::{Arc, Mutex};

use super::forecast::Observed;
use super::{Doubt, PlannedChange, Planner, Weight, digest, fingerprint, locked};
use kspray_data::{Result, bail, secrets};
use kspray_host::planned::{Footing, Identity, Observation, Overlay, observations};
use kspray_host::remote::Session;
use kspray_host::{
    Answers, Changes, Delta, Edit, FileKind, PathDelta, Probe, Program, Reads, Tree, Turn,
    platform, text,
};
use kspray_modules::Executor;

#[derive(Default)]
pub struct Machine {
    overlay: Overlay,
    /// Each with the number of the run that made it. The overlay can be built again from them.
    deltas: Vec<(u64, Delta, Identity)>,
    runs: u64,
    identities: Vec<(Session, Identity)>,
    /// The first task that may have done anything, and the first that may have added something.
    after_anything: Option<String>,
    after_additions: Option<String>,
    pub(super) observed: Observed,
}

impl Machine {
    pub(super) fn may_have_changed(&mut self, task: &str) {
        self.after_anything.get_or_insert_with(|| task.into());
    }

    pub(super) fn may_have_gained(&mut self, task: &str) {
        self.after_additions.get_or_insert_with(|| task.into());
    }

    fn is_behind_plan(&self) -> bool {
        !self.deltas.is_empty() || self.after_anything.is_some() || self.after_additions.is_some()
    }

    fn doubt(&self, footing: Footing) -> Option<Doubt> {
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
    machine: Arc<Mutex<Machine>>,
    number: u64,
    notes: Mutex<Notes>,
}

#[derive(Default)]
pub(super) struct Notes {
    pub changes: Vec<PlannedChange>,
    pub doubt: Option<Doubt>,
    /// From reads after its last change, which shape only its result.
    pub result_doubt: Option<Doubt>,
    /// A change may bring files, accounts or services that it does not name.
    pub adds_more: bool,
    has_deltas: bool,
}

impl Tentative {
    pub(crate) fn new(planner: &Planner, target: &Arc<str>) -> Arc<Self> {
        let machine = planner.machine(target);
        let number = {
            let mut machine = locked(&machine);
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

    pub(super) fn machine(&self) -> &Arc<Mutex<Machine>> {
        &self.machine
    }

    pub(super) fn doubt(&self, doubt: Doubt) {
        doubt.add_to(&mut locked(&self.notes).doubt);
    }

    pub(super) fn known_doubt(&self) -> Option<Doubt> {
        locked(&self.notes).doubt.clone()
    }

    pub(super) fn doubt_result(&self) {
        let doubt = locked(&self.notes).result_doubt.take();
        doubt.into_iter().for_each(|doubt| self.doubt(doubt));
    }

    /// With `is_volatile`, later tasks cannot count on the contents that it writes.
    pub(super) fn keep(&self, is_volatile: bool) -> Notes {
        let notes = std::mem::take(&mut *locked(&self.notes));
        if is_volatile && notes.has_deltas {
            let mut machine = locked(&self.machine);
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
        if std::mem::take(&mut *locked(&self.notes)).has_deltas {
            let mut machine = locked(&self.machine);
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

/// Takes a module's requests during a plan.
pub struct Asking {
    pub planner: Arc<Planner>,
    pub tentative: Arc<Tentative>,
    /// The way to the host, for reads.
    pub host: Arc<dyn Executor>,
    pub no_log: bool,
}

impl Asking {
    pub async fn read(&self, reads: Reads, session: Session) -> Result<Answers> {
        let corrected = self.corrected(&reads, &session).await;
        // What cannot be read now, as through a user who is still to come, may be readable then.
        let doubt = locked(&self.tentative.machine)
            .doubt(corrected.as_ref().map_or(Footing::UNCORRECTED, |it| it.1));
        let notes = &mut *locked(&self.tentative.notes);
        let known = if notes.has_deltas && corrected.is_ok() {
            &mut notes.result_doubt
        } else {
            &mut notes.doubt
        };
        doubt.into_iter().for_each(|doubt| doubt.add_to(known));
        corrected.map(|it| it.0)
    }

    async fn corrected(&self, reads: &Reads, session: &Session) -> Result<(Answers, Footing)> {
        let mut answers = self.observe(reads, session).await?;
        let detours = locked(&self.tentative.machine)
            .overlay
            .detours(reads, &answers);
        let further = Reads {
            environment: reads.environment.clone(),
            list: detours.iter().flatten().cloned().collect(),
        };
        let detoured = match further.list.is_empty() {
            true => Answers::default(),
            false => self.observe(&further, session).await?,
        };
        let footing = (locked(&self.tentative.machine).overlay).correct(
            reads,
            &mut answers,
            &detours,
            detoured,
        );
        Ok((answers, footing))
    }

    async fn observe(&self, reads: &Reads, session: &Session) -> Result<Answers> {
        let answers = self.host.read(reads.clone(), session.clone()).await?;
        let (salt, mut machine) = (&self.planner.salt, locked(&self.tentative.machine));
        machine.overlay.learn(&answers);
        for Observation {
            thing,
            question,
            state,
        } in observations(reads, &answers)
        {
            let name = match self.no_log || secrets::is_in(&thing) {
                true => format!("something secret ({:.8})", digest(salt, &thing)),
                false => thing,
            };
            machine
                .observed
                .entry(name)
                .or_default()
                .insert(digest(salt, &question)[..6].into(), digest(salt, &state));
        }
        Ok(answers)
    }

    pub async fn record(&self, changes: Changes, session: Session) -> Result<Answers> {
        let identity = self.identity(&session).await?;
        for delta in changes.deltas() {
            let fingerprint = match self.planner.is_loose {
                true => digest(&self.planner.salt, &delta.wording().text),
                false => fingerprint(&self.planner.salt, &delta).await?,
            };
            if let Delta::Path(delta) = &delta {
                self.require_no_full_folder(delta, &session).await?;
            }
            let mut machine = locked(&self.tentative.machine);
            if let Delta::Path(delta) = &delta {
                let parent = kspray_host::Found::missing(&delta.path, 0)
                    .parent()
                    .to_owned();
                if delta.edit == Edit::Folder && machine.overlay.has_folder(&delta.path) {
                    continue;
                }
                if delta.is_blocked
                    || delta.edit == Edit::Folder && machine.overlay.is_blocked(&delta.path)
                {
                    bail!("cannot make {}: a file is in the way", delta.path);
                }
                let may_come =
                    machine.after_anything.is_some() || machine.after_additions.is_some();
                if delta.lacks_parent && !may_come && !machine.overlay.has_folder(&parent) {
                    bail!(
                        "cannot write {}: Destination directory {parent} does not exist",
                        delta.path
                    );
                }
            }
            let mut notes = locked(&self.tentative.notes);
            if let Some(doubt) = notes.result_doubt.take() {
                doubt.add_to(&mut notes.doubt);
            }
            if let Delta::Foretold(_) | Delta::Opaque(_) = delta {
                Doubt::new(Weight::Steady, "it runs a program of the host's")
                    .add_to(&mut notes.doubt);
            }
            notes.adds_more |= match &delta {
                Delta::Path(_) | Delta::User(_) | Delta::Group(_) | Delta::Reload { .. } => false,
                Delta::Service { turn, .. } => *turn != Turn::Running(false),
                Delta::Packages(_) | Delta::Foretold(_) | Delta::Opaque(_) => true,
            };
            let wording = delta.wording();
            notes.changes.push(PlannedChange {
                wording,
                fingerprint,
            });
            notes.has_deltas = true;
            machine.overlay.add(&delta, &identity);
            machine
                .deltas
                .push((self.tentative.number, delta, identity.clone()));
        }
        match changes.then.list.is_empty() {
            true => Ok(Answers::default()),
            false => self.read(changes.then, session).await,
        }
    }

    /// A link can take the place only of a folder that is empty.
    async fn require_no_full_folder(&self, delta: &PathDelta, session: &Session) -> Result<()> {
        let is_folder = (delta.before.as_ref()).is_some_and(|it| it.kind() == FileKind::Directory);
        if is_folder && matches!(delta.edit, Edit::Link(_) | Edit::HardLink(_)) {
            let inside = Tree::under(&delta.path).depth(Some(1));
            let mut answers = self.read(Reads::of(&inside, &[]), session.clone()).await?;
            if !inside.answer(&mut answers)?.is_empty() {
                bail!("cannot link {}: Directory not empty", delta.path);
            }
        }
        Ok(())
    }

    /// What the module learns by itself is not corrected.
    pub fn stand_aside(&self) -> Result<()> {
        let doubt = locked(&self.tentative.machine).doubt(Footing::UNCORRECTED);
        doubt.into_iter().for_each(|it| self.tentative.doubt(it));
        self.host.stand_aside()
    }

    pub fn is_behind_plan(&self, path: Option<&str>) -> bool {
        let machine = locked(&self.tentative.machine);
        path.map_or(machine.is_behind_plan(), |path| {
            machine.overlay.touches(path)
        })
    }

    /// Asked once for each user, and past look-ahead, which takes a second read for a write.
    async fn identity(&self, session: &Session) -> Result<Identity> {
        let machine = &self.tentative.machine;
        if let Some((_, known)) = locked(machine)
            .identities
            .iter()
            .find(|it| it.0.is_same(session))
        {
            return Ok(known.clone());
        }
        let id = Program::new("id");
        let output = id.answer(&mut platform::read(&Reads::of(&id, &[]), session).await?)?;
        let identity = Identity::parse(&text(&output.stdout));
        locked(machine)
            .identities
            .push((session.clone(), identity.clone()));
        Ok(identity)
    }
}
