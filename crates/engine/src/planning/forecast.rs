//! The outcome of a plan, and how two differ.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use kspray_contract::Diff;
use kspray_host::Wording;

#[derive(Clone, Serialize, Deserialize)]
pub struct Forecast {
    pub salt: String,
    pub entries: Vec<Entry>,
    /// By machine.
    pub(super) observed: BTreeMap<String, Observed>,
    pub(super) clocks: BTreeMap<String, Vec<String>>,
}

/// For each thing that was read, the digests of each question and of its answer.
pub(super) type Observed = BTreeMap<String, BTreeMap<String, String>>;

/// One task on one host. A task that is certain to be skipped has none.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub host: String,
    /// Where the task is written.
    pub place: String,
    pub task: String,
    pub module: String,
    pub is_handler: bool,
    pub is_command: bool,
    /// As the run would report it.
    pub is_changed: bool,
    /// It changes no host, however it turns out.
    pub is_inert: bool,
    pub verdict: Verdict,
    pub changes: Vec<PlannedChange>,
    /// A file's old content may be secret, so they are not stored.
    #[serde(skip)]
    pub diffs: Vec<Diff>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It makes its changes, and no others.
    Decided,
    /// Its changes are those to be expected, but it is decided when it runs.
    Expected {
        reason: String,
        is_volatile: bool,
    },
    Undecided(String),
    Fails(String),
    Unreachable(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PlannedChange {
    #[serde(flatten)]
    pub wording: Wording,
    pub(super) fingerprint: String,
}

impl Entry {
    /// Whether a plan that is made again must give the same.
    fn is_steady(&self) -> bool {
        !matches!(
            self.verdict,
            Verdict::Expected {
                is_volatile: true,
                ..
            }
        )
    }

    fn outcome(&self) -> (std::mem::Discriminant<Verdict>, BTreeSet<&str>) {
        let fingerprints = self.changes.iter().map(|change| &*change.fingerprint);
        let kind = std::mem::discriminant(&self.verdict);
        (kind, fingerprints.collect())
    }

    fn in_words(&self) -> String {
        match &self.verdict {
            Verdict::Fails(message) => format!("would now fail: {message}"),
            Verdict::Unreachable(message) => format!("cannot reach its host: {message}"),
            Verdict::Undecided(_) => "can no longer be planned".into(),
            _ if self.changes.is_empty() => "would now change nothing".into(),
            _ => {
                let mut changes = self.changes.iter().map(|change| &change.wording.text);
                format!("would now do something else: {}", changes.join("; "))
            }
        }
    }
}

impl Forecast {
    /// What has changed on each machine between this plan and a later one.
    pub fn drift(&self, later: &Forecast) -> Vec<String> {
        let mut found = Vec::new();
        for (machine, things) in &self.observed {
            for (thing, seen) in things {
                let now = later.observed.get(machine).and_then(|it| it.get(thing));
                let differs = |(question, state)| {
                    now.and_then(|now| now.get::<String>(question))
                        .is_some_and(|now| now != state)
                };
                if seen.iter().any(differs) {
                    found.push(format!("{machine}: {thing} has changed"));
                }
            }
        }
        found
    }

    /// The tasks that a later plan has otherwise.
    pub fn differences(&self, later: &Forecast) -> Vec<String> {
        let [before, now] = [self, later]
            .map(|it| (it.entries.iter()).into_group_map_by(|it| (&it.host, &it.place)));
        let difference = |entry: &Entry| {
            let key = (&entry.host, &entry.place);
            let [before, now] =
                [&before, &now].map(|all| all.get(&key).map_or(&[][..], Vec::as_slice));
            let is_same = |(a, b): (&&Entry, &&Entry)| a.outcome() == b.outcome();
            let words = match before.iter().zip(now).position(|pair| !is_same(pair)) {
                _ if !before.iter().chain(now).all(|it| it.is_steady()) => return None,
                Some(index) => now[index].in_words(),
                None if before.len() > now.len() => "would no longer run".into(),
                None if before.len() < now.len() => "would now run too".into(),
                None => return None,
            };
            Some(format!("{}: `{}` {words}", entry.host, entry.task))
        };
        let all = later.entries.iter().chain(&self.entries);
        let all = all.unique_by(|entry| (&entry.host, &entry.place));
        all.filter_map(difference).collect()
    }
}
