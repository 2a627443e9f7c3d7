//! What a journal holds, and which of it a resumed run may rely on.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use kspray_data::Map;

/// One run of a module.
#[derive(Clone, Serialize, Deserialize)]
pub struct Deed {
    /// A fingerprint of its arguments, if the same are to be expected again.
    pub inputs: Option<u64>,
    /// Likewise, of where and as whom it ran, and of the controller's files that it sent.
    pub setting: Option<u64>,
    /// The checksums of the templates that it rendered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rendered: Vec<String>,
    pub failed: bool,
    /// A resumed run may pass it by: it is a gathering of facts, or an item of the task that failed.
    pub optional: bool,
    pub kept: Kept,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    Result(Map),
    /// Of a module that is run again, where the clock or chance gave them.
    Arguments(Map),
}

/// A fingerprint of the text of every task that a host has come to, up to and with this one.
pub type Position = u64;

/// Why a host cannot go on from where it stopped.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// After this host's failure, a `rescue` or `always` may have undone the work of its block.
    Undone(Arc<str>),
    /// A task's secrets could not be kept.
    Secret,
    /// A task used the clock or chance, so a change of its other inputs would not show.
    Chance,
    /// A task was run again in the debugger, perhaps with other arguments.
    Debugger,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Deed {
        host: Arc<str>,
        position: Position,
        /// How many tasks the host has come to.
        #[serde(default)]
        step: u64,
        item: usize,
        deed: Deed,
    },
    /// The host failed here. Unless it recovers, what it does from now on will have to be done again.
    Troubled {
        host: Arc<str>,
        position: Position,
    },
    Recovered {
        host: Arc<str>,
    },
    /// All that the host did from this step on has to be done again.
    Cut {
        host: Arc<str>,
        step: u64,
        reason: Reason,
    },
    /// Fingerprints of a way to a host, and of the machine at its end.
    Machine {
        target: u64,
        id: u64,
    },
}

/// The first version kept no steps, so a host whose block was undone starts again. It kept a
/// template's checksum in its result.
pub fn migrate(records: &mut Vec<Record>) {
    let mut went_on = HashMap::new();
    for record in records.iter_mut() {
        match record {
            Record::Troubled { host, .. } => drop(went_on.insert(host.clone(), false)),
            Record::Recovered { host } => drop(went_on.remove(host)),
            Record::Deed {
                host,
                step: 0,
                deed,
                ..
            } => {
                went_on.entry(host.clone()).and_modify(|it| *it = true);
                if let Kept::Result(result) = &deed.kept {
                    deed.rendered = Vec::from_iter(result.get("checksum").map(|it| it.to_string()));
                }
            }
            _ => {}
        }
    }
    for (host, _) in went_on.into_iter().filter(|(_, went_on)| *went_on) {
        let reason = Reason::Undone(host.clone());
        records.push(Record::Cut {
            host,
            step: 0,
            reason,
        });
    }
}

/// The deeds that need not be done again: not a failure that stood, nor anything after it or after
/// a cut. Also gives the hosts that were cut, and why.
pub fn standing(records: Vec<Record>) -> (Vec<Record>, Vec<(Arc<str>, Reason)>) {
    let mut troubles = HashMap::new();
    for (index, record) in records.iter().enumerate() {
        match record {
            Record::Troubled { host, position } => {
                troubles.insert(host.clone(), (index, *position));
            }
            Record::Recovered { host } => drop(troubles.remove(host)),
            _ => {}
        }
    }
    let (mut cuts, mut reasons) = (HashMap::new(), Vec::new());
    for (index, record) in records.iter().enumerate() {
        let Record::Cut { host, step, reason } = record else {
            continue;
        };
        let is_mended = |cause| troubles.get(cause).is_none_or(|(since, _)| index < *since);
        if !matches!(reason, Reason::Undone(cause) if is_mended(cause)) {
            let earliest = cuts.entry(host.clone()).or_insert(*step);
            *earliest = *step.min(earliest);
            reasons.push((host.clone(), reason.clone()));
        }
    }
    let stands = |(index, mut record): (usize, Record)| {
        let Record::Deed {
            host,
            position,
            step,
            deed,
            ..
        } = &mut record
        else {
            return matches!(record, Record::Machine { .. }).then_some(record);
        };
        match troubles.get(host) {
            _ if cuts.get(host).is_some_and(|cut| *step >= *cut) => return None,
            Some((since, _)) if index > *since => return None,
            Some((_, failed)) if failed == position && deed.failed => return None,
            Some((_, failed)) if failed == position => deed.optional = true,
            _ => {}
        }
        Some(record)
    };
    let standing = records.into_iter().enumerate().filter_map(stands);
    (standing.collect(), reasons)
}
