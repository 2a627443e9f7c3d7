//! Logs a run's changes as they are sent.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

use super::file::{Log, folder_on_host};
use super::record::{Header, Record, Step, Way};
use crate::target::Target;
use kspray_data::{Result, secrets, warnings};
use kspray_host::platform::{self, Race};
use kspray_host::remote::Session;
use kspray_host::{Answers, Changes, Delta, Installed, Keep, Package, Probe, Reads};

pub struct History {
    header: Header,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Made with the first change. An error has been told once, and the run goes on without.
    log: Option<Result<Log>>,
    /// Each with the number of its next delta.
    ways: Vec<(Session, u64)>,
    ways_of: HashMap<Arc<str>, Vec<usize>>,
    steps: usize,
}

impl History {
    pub fn new(header: Header) -> Arc<Self> {
        let state = Mutex::default();
        Arc::new(Self { header, state })
    }

    /// The run's name, once it has changed something.
    pub fn id(&self) -> Option<String> {
        Some(self.state.lock().log.as_ref()?.as_ref().ok()?.id.clone())
    }

    pub fn end(&self, exit_code: u8) {
        self.append(&Record::End(exit_code));
    }

    pub(super) fn append(&self, record: &Record) {
        self.state.lock().append(record);
    }

    pub(super) fn session(&self, way: usize) -> Session {
        self.state.lock().ways[way].0.clone()
    }
}

impl State {
    fn append(&mut self, record: &Record) {
        if let Some(Ok(log)) = &self.log
            && let Err(error) = log.append(record)
        {
            self.log = Some(Err(give_up(error)));
        }
    }
}

fn give_up(error: kspray_data::Error) -> kspray_data::Error {
    let consequence = "from here on, this run cannot be undone";
    warnings::warn(error.clone().during(consequence));
    error
}

/// Logs for one task on one host.
pub struct Scribe {
    pub history: Arc<History>,
    pub host: Arc<str>,
    pub task: Arc<crate::TaskLabel>,
    pub target: Target,
    pub no_log: bool,
}

/// A step that is logged, and on its way.
pub struct Sent {
    scribe: Arc<Scribe>,
    step: usize,
    packages: Option<(Installed, Arc<[Package]>)>,
}

async fn installed(database: &Installed, session: &Session) -> Option<Arc<[Package]>> {
    let answers = platform::read(&Reads::of(database, &[]), session).await;
    database.answer(&mut answers.ok()?).ok()
}

fn names(all: &[Package]) -> HashSet<&str> {
    let installed = all.iter().filter(|it| it.is_there());
    installed.map(|it| &*it.name).collect()
}

impl Scribe {
    /// Logs the changes, and has the host keep what they destroy.
    pub async fn announce(
        self: &Arc<Self>,
        changes: &mut Changes,
        session: &Session,
    ) -> Option<Sent> {
        let (mut deltas, mut packages) = (changes.deltas(), None);
        if let [Delta::Packages(change)] = &mut deltas[..] {
            // If the run is killed now, undo must not take away what was there before.
            let before = installed(&change.database, session).await;
            let there = before.as_deref().map(names);
            let is_there = |name: &str| there.as_ref().map(|it| it.contains(name));
            change.adds.retain(|name| is_there(name) == Some(false));
            change.removes.retain(|name| is_there(name) == Some(true));
            packages = before.map(|before| (change.database.clone(), before));
        }
        let (step, keep) = self.log(deltas, session)?;
        changes.keep = Some(keep);
        let scribe = self.clone();
        Some(Sent {
            scribe,
            step,
            packages,
        })
    }

    /// The module has changed something, and has not said what.
    pub fn note_untold(&self, session: &Session) {
        self.log(vec![Delta::Opaque(String::new())], session);
    }

    fn log(&self, mut deltas: Vec<Delta>, session: &Session) -> Option<(usize, Keep)> {
        for delta in &mut deltas {
            if secrets::is_in(&serde_json::to_string(delta).ok()?) {
                *delta = Delta::Opaque(String::new());
            }
        }
        let (history, name) = (&self.history, &self.target.name);
        let known = |state: &State| {
            let mut ways = state.ways_of.get(name).into_iter().flatten().copied();
            ways.find(|way| state.ways[*way].0.is_same(session))
        };
        // Settings are rendered, which must not happen under the lock.
        let is_new = known(&history.state.lock()).is_none();
        let new = is_new.then(|| Way::new(name, session, &self.target.settings));
        let mut state = history.state.lock();
        let log = (state.log).get_or_insert_with(|| Log::create(&history.header).map_err(give_up));
        let id = log.as_ref().ok()?.id.clone();
        let way = known(&state).or_else(|| {
            let way = state.ways.len();
            state.append(&Record::Way(new?));
            state.ways.push((session.unwatched(), 0));
            state.ways_of.entry(name.clone()).or_default().push(way);
            Some(way)
        })?;
        let (first, step) = (state.ways[way].1, state.steps);
        state.ways[way].1 += deltas.len() as u64;
        state.steps += 1;
        state.append(&Record::Step(Step {
            host: self.host.to_string(),
            task: secrets::mask(&self.task.title).into(),
            way,
            first,
            is_secret: self.no_log,
            deltas,
            is_done: false,
            is_undone: false,
            replaced_packages: Vec::new(),
        }));
        let keep = Keep {
            folder: folder_on_host(&id, way),
            first,
            is_secret: self.no_log,
        };
        Some((step, keep))
    }
}

impl Sent {
    pub async fn conclude(self, result: &Result<Answers>, session: &Session) {
        let (history, step) = (&self.scribe.history, self.step);
        if let Some((database, before)) = &self.packages
            && let Some(after) = installed(database, session).await
        {
            let (old, new) = (names(before), names(&after));
            let versions = HashSet::<_>::from_iter(before.iter().map(|it| (&it.name, &it.version)));
            let others = after
                .iter()
                .filter(|it| !versions.contains(&(&it.name, &it.version)));
            let replaced = others.map(|it| &*it.name).filter(|it| old.contains(it));
            let sorted = |names: Vec<&str>| itertools::sorted(names).map(String::from).collect();
            history.append(&Record::Packages {
                step,
                added: sorted(new.difference(&old).copied().collect()),
                removed: sorted(old.difference(&new).copied().collect()),
                replaced: sorted(replaced.collect()),
            });
        }
        match result.as_ref().map_err(Race::of) {
            Ok(_) => history.append(&Record::Done(step)),
            Err(Some(race)) if !race.has_changed => history.append(&Record::Void(step)),
            Err(_) => {}
        }
    }
}
