//! What one run is about: its built-in playbooks, and what they may do.

use itertools::Itertools;

use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Value};

/// These take no lock, so they can run beside a change.
const READERS: [&str; 4] = ["backup", "diagnose", "restore-drill", "status"];

pub struct Operation {
    pub playbooks: Vec<String>,
    /// Whether the run may change the cluster.
    pub writes: bool,
    pub yes: bool,
    /// Tells this run from all others.
    pub id: String,
    pub started: jiff::Timestamp,
    /// The hosts that `remove-node` takes out.
    pub leaving: Vec<String>,
}

impl Operation {
    pub fn new(
        playbooks: &[String],
        extra_vars: &Map,
        check_mode: bool,
        yes: bool,
    ) -> Result<Self> {
        let is_reader = |name: &String| READERS.contains(&name.as_str());
        let operation = Self {
            playbooks: playbooks.to_vec(),
            writes: !check_mode && !playbooks.iter().all(is_reader),
            yes,
            id: format!("{:016x}", fastrand::u64(..)),
            started: jiff::Timestamp::now(),
            leaving: leaving(playbooks, extra_vars),
        };
        // A run that only lists its tasks needs no names.
        if operation.runs("remove-node") && !check_mode {
            require_names(&operation.leaving)?;
        }
        Ok(operation)
    }

    pub fn runs(&self, playbook: &str) -> bool {
        self.playbooks.iter().any(|name| name == playbook)
    }
}

/// The hosts that the variable `node` names, in a run of `remove-node`. Its plays leave them out.
pub fn leaving(playbooks: &[String], extra_vars: &Map) -> Vec<String> {
    let given = extra_vars
        .get("node")
        .filter(|_| playbooks.iter().any(|name| name == "remove-node"));
    let words = given.into_iter().flat_map(Value::one_or_many).join(",");
    words
        .split([',', ' ', ';'])
        .filter(|name| !name.is_empty())
        .unique()
        .map(String::from)
        .collect()
}

pub fn require_names(leaving: &[String]) -> Result<()> {
    if leaving.is_empty() {
        return Err(Error::new("`remove-node` needs the hosts to remove")
            .of_kind(Kind::Usage)
            .hint("name them: -e node=HOST,HOST"));
    }
    Ok(())
}

pub fn unfinished(playbook: &str) -> Error {
    Error::new(format!("the cluster's `{playbook}` is not finished"))
        .hint(format!("mend what stopped it and run `kspray run {playbook}` again, which goes on from there; `remove-node` takes out a host that is gone"))
}
