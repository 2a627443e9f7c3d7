//! A run that changes nothing, and tells what a real one would do. docs/reference/plans.md describes it for users.
//!
//! Each machine has the changes that tasks would make, which correct later reads (`machine`). What
//! cannot be foreseen is a `Doubt`. It spreads to the tasks that read what it may have altered, and
//! through the variables that they set (`task`). A `Warrant` holds a real run to the outcome.

mod asking;
mod forecast;
mod machine;
mod outcome;
mod task;
mod warrant;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

pub(crate) use asking::Asking;
pub use forecast::{Entry, Forecast, PlannedChange, Verdict};
pub(crate) use machine::Tentative;
pub(crate) use task::Foreseeing;
pub use warrant::Warrant;
pub(crate) use warrant::place_of;

use parking_lot::Mutex;

use kspray_data::checksum::sha256;
use kspray_data::{Map, Result, json};
use kspray_host::{Algorithm, Delta, Filling};
use kspray_project::inventory::HostId;

const CLOCK: &str = "ansible_date_time";

/// Why something may turn out otherwise.
#[derive(Clone)]
struct Doubt {
    reason: String,
    weight: Weight,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// The same plan, made again, would expect the same.
    Steady,
    /// It may differ from one plan to the next.
    Volatile,
    /// Nothing can be expected.
    Unknown,
}

impl Doubt {
    fn new(weight: Weight, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self { reason, weight }
    }

    /// Keeps the first of the heaviest.
    fn add_to(self, known: &mut Option<Doubt>) {
        if known.as_ref().is_none_or(|it| it.weight < self.weight) {
            *known = Some(self);
        }
    }
}

pub struct Planner {
    clocks: Clocks,
    salt: String,
    is_loose: bool,
    machines: Mutex<HashMap<Arc<str>, Arc<Mutex<machine::Machine>>>>,
    hosts: Mutex<HashMap<HostId, HostDoubts>>,
    entries: Mutex<Vec<Entry>>,
    read_in_secret: Mutex<BTreeSet<String>>,
}

#[derive(Default)]
struct HostDoubts {
    variables: HashMap<String, Doubt>,
    /// The handlers and topics that were notified, each with the doubt of its task.
    notices: Vec<(String, Option<Doubt>)>,
    /// `ansible_check_mode` has steered it, so `--check` might not have come this way.
    is_steered_by_mode: bool,
    /// The first undecided task that may have defined variables whose names are not known.
    may_lack_variables: Option<String>,
}

impl Planner {
    /// With an `earlier` plan, the two can be compared. `is_loose` is for plays that are written for
    /// `--check`, and make keys of their own: they see `ansible_check_mode`, and no task is decided.
    pub fn new(earlier: Option<&Forecast>, is_loose: bool) -> Arc<Self> {
        let salt = || format!("{:032x}", fastrand::u128(..));
        Arc::new(Self {
            clocks: earlier.map(Clocks::of).unwrap_or_default(),
            salt: earlier.map_or_else(salt, |it| it.salt.clone()),
            is_loose,
            machines: Mutex::default(),
            hosts: Mutex::default(),
            entries: Mutex::default(),
            read_in_secret: Mutex::default(),
        })
    }

    pub fn forecast(&self) -> Forecast {
        let machines = self.machines.lock();
        let observed =
            (machines.iter()).map(|(name, it)| (name.to_string(), it.lock().observed.clone()));
        Forecast {
            salt: self.salt.clone(),
            entries: self.entries.lock().clone(),
            observed: observed.collect(),
            clocks: self.clocks.times(),
        }
    }

    /// Whether a `no_log` task has used this variable.
    pub fn has_read_in_secret(&self, name: &str) -> bool {
        self.read_in_secret.lock().contains(name)
    }

    /// A `rescue` takes up the host's last failure, so the run would go on.
    pub(crate) fn note_rescue(&self, host: &str) {
        let mut entries = self.entries.lock();
        let last = entries.iter_mut().rfind(|entry| entry.host == host);
        if let Some(entry) = last.filter(|it| matches!(it.verdict, Verdict::Fails(_))) {
            entry.verdict = Verdict::Decided;
        }
    }

    pub(crate) fn pin_clock(&self, host: &str, facts: &mut Map) {
        self.clocks.pin(host, facts);
    }

    fn machine(&self, name: &Arc<str>) -> Arc<Mutex<machine::Machine>> {
        self.machines
            .lock()
            .entry(name.clone())
            .or_default()
            .clone()
    }
}

/// The time that each gathering of facts gave a host, as JSON, and how many were used. Later runs of
/// a plan get the same, or a file with the time in it could never be written as it was shown.
#[derive(Default)]
struct Clocks(Mutex<BTreeMap<String, (Vec<String>, usize)>>);

impl Clocks {
    fn of(forecast: &Forecast) -> Self {
        let each = (forecast.clocks.iter()).map(|(host, all)| (host.clone(), (all.clone(), 0)));
        Self(Mutex::new(each.collect()))
    }

    fn times(&self) -> BTreeMap<String, Vec<String>> {
        let times = |(host, (all, _)): (&String, &(Vec<_>, _))| (host.clone(), all.clone());
        self.0.lock().iter().map(times).collect()
    }

    fn pin(&self, host: &str, facts: &mut Map) {
        let Some(now) = facts.get_mut(CLOCK) else {
            return;
        };
        let mut clocks = self.0.lock();
        let (all, used) = clocks.entry(host.into()).or_default();
        match all.get(*used).map(|earlier| json::parse(earlier)) {
            Some(Ok(earlier)) => *now = earlier,
            _ => all.push(json::dump(now, json::Style::default())),
        }
        *used += 1;
    }
}

/// Short, and of no use without the salt.
pub fn digest(salt: &str, text: &str) -> String {
    sha256(format!("{salt}{text}").as_bytes())[..16].into()
}

/// Equal for two deltas that leave the same.
async fn fingerprint(salt: &str, delta: &Delta) -> Result<String> {
    let unspoken = match delta {
        Delta::Path(path) if let Some(Filling::Sent(source)) = &path.content => {
            source.checksum(Algorithm::Sha1).await?
        }
        Delta::User(change) => format!("{:?}", change.after.as_ref().map(|it| (&it.hash, it.ages))),
        _ => String::new(),
    };
    Ok(digest(salt, &(delta.wording().text + &unspoken)))
}
