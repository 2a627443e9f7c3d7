//! Takes a module's requests during a plan: reads are corrected, and changes only recorded.

use std::sync::Arc;

use parking_lot::MutexGuard;

use super::machine::{Machine, Tentative};
use super::{Doubt, PlannedChange, Planner, Weight, digest, fingerprint};
use kspray_contract::Executor;
use kspray_data::{Result, bail, secrets};
use kspray_host::planned::{Footing, Identity, observations};
use kspray_host::remote::Session;
use kspray_host::{
    Answers, Changes, Delta, Edit, Expansion, FileKind, Found, HostPath, PathDelta, Probe, Program,
    Reads, Tree, Turn, platform, text,
};

pub struct Asking {
    pub planner: Arc<Planner>,
    pub tentative: Arc<Tentative>,
    /// The way to the host, for reads.
    pub host: Arc<dyn Executor>,
    pub no_log: bool,
}

impl Asking {
    fn machine(&self) -> MutexGuard<'_, Machine> {
        self.tentative.machine.lock()
    }

    pub async fn read(&self, reads: Reads, session: Session) -> Result<Answers> {
        let corrected = self.corrected(&reads, &session).await;
        // What cannot be read now, as through a user who is still to come, may be readable then.
        let footing = corrected.as_ref().map_or(Footing::UNCORRECTED, |it| it.1);
        let doubt = self.machine().doubt(footing);
        let notes = &mut *self.tentative.notes.lock();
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
        let home = self.known_identity(session).map(|it| it.home);
        let home = home.as_deref();
        let detours = self.machine().overlay.detours(reads, &answers, home);
        let further = Reads {
            environment: reads.environment.clone(),
            list: detours.iter().flatten().cloned().collect(),
        };
        let detoured = match further.list.is_empty() {
            true => Answers::default(),
            false => self.observe(&further, session).await?,
        };
        let footing =
            (self.machine().overlay).correct(reads, &mut answers, &detours, detoured, home);
        Ok((answers, footing))
    }

    async fn observe(&self, reads: &Reads, session: &Session) -> Result<Answers> {
        let answers = self.host.read(reads.clone(), session.clone()).await?;
        let (salt, mut machine) = (&self.planner.salt, self.machine());
        machine.overlay.learn(&answers);
        for seen in observations(reads, &answers) {
            let name = match self.no_log || secrets::is_in(&seen.thing) {
                true => format!("something secret ({:.8})", digest(salt, &seen.thing)),
                false => seen.thing,
            };
            let (question, state) = (digest(salt, &seen.question), digest(salt, &seen.state));
            let states = machine.observed.entry(name).or_default();
            states.insert(question[..6].into(), state);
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
            let mut machine = self.machine();
            if let Delta::Path(delta) = &delta {
                let path = &delta.path;
                let parent = Found::missing(path, 0).parent().to_owned();
                if delta.edit == Edit::Folder && machine.overlay.has_folder(path) {
                    continue;
                }
                if delta.is_blocked
                    || delta.edit == Edit::Folder && machine.overlay.is_blocked(path)
                {
                    bail!("cannot make {path}: a file is in the way");
                }
                let may_come =
                    machine.after_anything.is_some() || machine.after_additions.is_some();
                if delta.lacks_parent && !may_come && !machine.overlay.has_folder(&parent) {
                    bail!("cannot write {path}: Destination directory {parent} does not exist");
                }
            }
            let mut notes = self.tentative.notes.lock();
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
        let doubt = self.machine().doubt(Footing::UNCORRECTED);
        doubt.into_iter().for_each(|it| self.tentative.doubt(it));
        self.host.stand_aside()
    }

    pub fn is_behind_plan(&self, path: Option<&str>) -> bool {
        let machine = self.machine();
        path.map_or(machine.is_behind_plan(), |path| {
            machine.overlay.touches(path)
        })
    }

    fn known_identity(&self, session: &Session) -> Option<Identity> {
        let machine = self.machine();
        let known = machine.identities.iter().find(|it| it.0.is_same(session));
        known.map(|it| it.1.clone())
    }

    /// Asked once for each user, and past look-ahead, which takes a second read for a write.
    async fn identity(&self, session: &Session) -> Result<Identity> {
        if let Some(known) = self.known_identity(session) {
            return Ok(known);
        }
        let probe = (Program::new("id"), Expansion(HostPath::expanding("~")));
        let (id, home) =
            probe.answer(&mut platform::read(&Reads::of(&probe, &[]), session).await?)?;
        let identity = Identity::parse(&text(&id.stdout), home);
        let known = (session.clone(), identity.clone());
        self.machine().identities.push(known);
        Ok(identity)
    }
}
