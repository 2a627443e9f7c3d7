//! What each host has done in a run, so that `--resume` need not do it again.
//!
//! A resumed run walks the playbook from its start, and takes results from here instead of asking
//! hosts. So variables, facts, includes and notified handlers all come back by themselves.

mod file;
mod record;
mod seal;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use parking_lot::Mutex;

use file::JournalFile;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Result, Value, warnings};
use kspray_project::inventory::HostId;
use kspray_project::playbook::Task;
use kspray_project::vars::Store;
pub use record::{Deed, Kept, Reason};
use record::{Position, Record};

struct Trail {
    host: Arc<str>,
    /// Without gatherings of facts, which a fact cache makes come and go.
    walked: Position,
    position: Position,
    step: u64,
    /// The outermost block that it is in, of those with a `rescue` or `always`.
    block: Option<Block>,
    is_troubled: bool,
    /// Nothing more that it does is worth keeping.
    is_cut: bool,
    earlier: Earlier,
}

struct Block {
    first_step: u64,
    /// The hosts that have run one of its tasks for all.
    runners: Vec<HostId>,
}

impl Trail {
    /// Until it has caught up, a run writes nothing for the host, so that a refusal leaves the journal whole.
    fn is_behind(&self) -> bool {
        self.earlier.binding > 0
    }
}

/// What an earlier run did on a host, and this one has not yet come to.
#[derive(Default)]
struct Earlier {
    deeds: HashMap<(Position, usize), Deed>,
    /// How many of them are not optional.
    binding: usize,
}

#[derive(Default)]
struct Trails {
    by_host: HashMap<HostId, Trail>,
    unclaimed: HashMap<Arc<str>, Earlier>,
    /// The ways to hosts whose machines are in the journal. Each has that machine until it has been compared.
    machines: HashMap<u64, Option<u64>>,
}

impl Trails {
    fn of(&mut self, host: HostId, store: &Store) -> &mut Trail {
        self.by_host.entry(host).or_insert_with(|| {
            let host = store.name(host);
            Trail {
                earlier: self.unclaimed.remove(&host).unwrap_or_default(),
                host,
                walked: 0,
                position: 0,
                step: 0,
                block: None,
                is_troubled: false,
                is_cut: false,
            }
        })
    }

    /// The records by which a host's present task is done again, with all of its block.
    fn cuts(&self, host: HostId, reason: &Reason) -> Vec<Record> {
        let runners = self.by_host[&host].block.iter().flat_map(|it| &it.runners);
        let cut = |host| {
            let trail = &self.by_host[host];
            Record::Cut {
                host: trail.host.clone(),
                step: trail.block.as_ref().map_or(trail.step, |it| it.first_step),
                reason: reason.clone(),
            }
        };
        runners.chain([&host]).unique().map(cut).collect()
    }
}

/// The default journal keeps nothing.
#[derive(Default)]
pub struct Journal {
    file: Option<JournalFile>,
    resumes: bool,
    trails: Mutex<Trails>,
    refusal: OnceLock<Error>,
}

pub fn fingerprint(text: &str) -> u64 {
    u128::from_le_bytes(*md5::compute(text)) as u64
}

impl Journal {
    /// `run` describes the command; the same command finds the same journal.
    pub fn start(run: &str, keyring: &Keyring) -> Self {
        let file = JournalFile::create(run, keyring);
        let unkept = |error: Error| warnings::warn(error.during("this run cannot be resumed"));
        Self {
            file: file.map_err(unkept).ok(),
            ..Self::default()
        }
    }

    pub fn resume(run: &str, keyring: &Keyring) -> Result<Self> {
        let Some((file, records)) = JournalFile::open(run, keyring)? else {
            let error = Error::new("there is no unfinished run to resume");
            let hint = "give the same playbooks, inventory, --limit and tags as to that run";
            return Err(error.hint(hint));
        };
        let (records, cuts) = record::standing(records);
        tell_of_cuts(&cuts);
        file.replace(&records)?;
        let mut trails = Trails::default();
        for record in records {
            if let Record::Machine { target, id } = record {
                trails.machines.insert(target, Some(id));
            } else if let Record::Deed {
                host,
                position,
                item,
                deed,
                ..
            } = record
            {
                let earlier = trails.unclaimed.entry(host).or_default();
                earlier.binding += usize::from(!deed.optional);
                let replaced = earlier.deeds.insert((position, item), deed);
                earlier.binding -= usize::from(replaced.is_some_and(|deed| !deed.optional));
            }
        }
        Ok(Self {
            file: Some(file),
            resumes: true,
            trails: Mutex::new(trails),
            ..Self::default()
        })
    }

    /// The run is whole, so there is nothing to resume.
    pub fn discard(&self) {
        self.file.iter().for_each(JournalFile::remove);
    }

    pub(super) fn resumes(&self) -> bool {
        self.resumes
    }

    pub fn is_kept(&self) -> bool {
        self.file.is_some()
    }

    pub(super) fn may_hold_secrets(&self) -> bool {
        self.file
            .as_ref()
            .is_some_and(|it| it.seal.may_hold_secrets())
    }

    fn write(&self, record: &Record) {
        if let Some(Err(error)) = self.file.as_ref().map(|file| file.append(record)) {
            warnings::warn(error.during("this run cannot be resumed"));
        }
    }

    pub(super) fn reach(&self, task: &Task, hosts: &[HostId], store: &Store) {
        if !self.is_kept() {
            return;
        }
        let text = fingerprint(&Value::from(task.written.clone()).to_string());
        let mut trails = self.trails.lock();
        for host in hosts {
            let trail = trails.of(*host, store);
            // An odd multiplier keeps the order of the tasks in the result.
            trail.position = (trail.walked ^ text)
                .wrapping_mul(0x9E37_79B9_7F4A_7C15)
                .rotate_left(29);
            if !task.written.contains("gather_facts") {
                trail.walked = trail.position;
                trail.step += 1;
            }
        }
    }

    /// The hosts start on a block with a `rescue` or `always`. Gives those that were in no other.
    pub(super) fn enter_block(&self, hosts: &[HostId], store: &Store) -> Vec<HostId> {
        let mut trails = self.trails.lock();
        let enters = |host: &HostId| {
            let trail = trails.of(*host, store);
            let is_outermost = trail.block.is_none();
            trail.block.get_or_insert(Block {
                first_step: trail.step + 1,
                runners: Vec::new(),
            });
            is_outermost
        };
        let hosts = if self.is_kept() { hosts } else { &[] };
        hosts.iter().copied().filter(enters).collect()
    }

    pub(super) fn leave_block(&self, hosts: &[HostId]) {
        let mut trails = self.trails.lock();
        for host in hosts {
            trails.by_host.entry(*host).and_modify(|it| it.block = None);
        }
    }

    /// `runner` does the present task for all `hosts`.
    pub(super) fn share(&self, runner: HostId, hosts: &[HostId]) {
        let mut trails = self.trails.lock();
        for host in hosts {
            let trail = trails.by_host.get_mut(host);
            if let Some(block) = trail.and_then(|it| it.block.as_mut()) {
                block.runners.push(runner);
            }
        }
    }

    /// `find` gives the machine at the end of the way `target`, if that has been reached.
    pub(super) fn note_machine(&self, target: u64, find: impl FnOnce() -> Option<u64>) {
        let is_known = self.trails.lock().machines.contains_key(&target);
        if !is_known && let Some(id) = find() {
            self.trails.lock().machines.insert(target, None);
            self.write(&Record::Machine { target, id });
        }
    }

    /// The machine that the earlier run reached by `target`. It is given once.
    pub(super) fn take_machine(&self, target: u64) -> Option<u64> {
        self.trails.lock().machines.get_mut(&target)?.take()
    }

    /// Whether the earlier run did this item of the task that the host has reached.
    pub(super) fn has(&self, host: HostId, item: usize) -> bool {
        let has = |trail: &Trail| trail.earlier.deeds.contains_key(&(trail.position, item));
        self.resumes && self.trails.lock().by_host.get(&host).is_some_and(has)
    }

    pub(super) fn take(&self, host: HostId, item: usize) -> Option<Deed> {
        let mut trails = self.resumes.then(|| self.trails.lock())?;
        let trail = trails.by_host.get_mut(&host)?;
        let deed = trail.earlier.deeds.remove(&(trail.position, item))?;
        trail.earlier.binding -= usize::from(!deed.optional);
        Some(deed)
    }

    /// Whether the earlier run got further than this one has. Facts may be gathered all the same.
    pub(super) fn is_ahead(&self, host: HostId) -> bool {
        let is_ahead = |trail: &Trail| trail.is_behind() && trail.walked == trail.position;
        self.resumes && self.trails.lock().by_host.get(&host).is_some_and(is_ahead)
    }

    /// Takes a deed, or the reason why it cannot be kept.
    pub(super) fn note(&self, host: HostId, item: usize, deed: Result<Deed, Reason>) {
        let mut trails = self.trails.lock();
        let takes_notes = |trail: &&mut Trail| !trail.is_behind() && !trail.is_cut;
        let Some(trail) = trails.by_host.get_mut(&host).filter(takes_notes) else {
            return;
        };
        let optional = trail.walked != trail.position;
        let records = match deed {
            Ok(deed) => vec![Record::Deed {
                host: trail.host.clone(),
                position: trail.position,
                step: trail.step,
                item,
                deed: Deed { optional, ..deed },
            }],
            Err(_) if optional => Vec::new(),
            Err(reason) => {
                trail.is_cut = true;
                trails.cuts(host, &reason)
            }
        };
        drop(trails);
        records.iter().for_each(|record| self.write(record));
    }

    pub(super) fn troubled(&self, hosts: &[HostId]) {
        self.mark(hosts, true);
    }

    pub(super) fn recovered(&self, hosts: &[HostId]) {
        self.mark(hosts, false);
    }

    pub(super) fn untroubled(&self, hosts: &[HostId]) -> Vec<HostId> {
        let trails = self.trails.lock();
        let is_calm = |host: &HostId| trails.by_host.get(host).is_none_or(|it| !it.is_troubled);
        hosts.iter().copied().filter(is_calm).collect()
    }

    fn mark(&self, hosts: &[HostId], is_troubled: bool) {
        let mut trails = self.trails.lock();
        let turns = |trail: &&mut Trail| trail.is_troubled != is_troubled && !trail.is_behind();
        for host in hosts {
            if let Some(trail) = trails.by_host.get_mut(host).filter(turns) {
                trail.is_troubled = is_troubled;
                let (name, position) = (trail.host.clone(), trail.position);
                if !is_troubled {
                    self.write(&Record::Recovered { host: name });
                    continue;
                }
                let undone = trail.block.is_some().then(|| Reason::Undone(name.clone()));
                self.write(&Record::Troubled {
                    host: name,
                    position,
                });
                let cuts = undone.iter().flat_map(|reason| trails.cuts(*host, reason));
                cuts.for_each(|cut| self.write(&cut));
            }
        }
    }

    pub(super) fn refuse(&self, error: Error) {
        self.refusal.get_or_init(|| error);
    }

    pub(super) fn refusal(&self) -> Result<()> {
        self.refusal.get().cloned().map_or(Ok(()), Err)
    }
}

fn tell_of_cuts(cuts: &[(Arc<str>, Reason)]) {
    for (reason, why) in [
        (
            Reason::Secret,
            "that has a secret, since only a vault password lets the journal keep one",
        ),
        (
            Reason::Chance,
            "that uses the clock or chance, since a change of its variables would not show",
        ),
        (Reason::Debugger, "that was redone in the debugger"),
    ] {
        let hosts = cuts.iter().filter(|cut| cut.1 == reason).map(|cut| &cut.0);
        let hosts = hosts.unique().join(", ");
        if !hosts.is_empty() {
            let message = format!("on {hosts}, all runs again from the first task {why}");
            warnings::warn(Error::new(message));
        }
    }
}
