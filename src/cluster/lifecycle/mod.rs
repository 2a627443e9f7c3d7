//! A cluster after its install: what the playbooks other than `cluster` need. See docs/operations.md.

mod adopt;
mod archive;
mod backup;
mod diagnose;
mod guard;
mod login;
mod progress;
mod removal;
mod rotation;
mod status;
mod steps;
mod upgrade;

pub use guard::{catch_up, check, claim, state_files};
pub use login::{Login, kubeconfig};
pub use progress::advise;
pub use removal::leaving;

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::*;
use itertools::Itertools;
use tokio::sync::Mutex;

use super::Request;
use super::kit::Kit;

use crate::data::files;
use crate::error::Attempt;
use crate::modules::Context;
use crate::modules::declare::{Table, define, define_shared};
use crate::modules::host::failure;
use crate::{Error, Result};

/// These take no lock, so they can run beside a change.
const READERS: [&str; 3] = ["backup", "diagnose", "status"];
/// Takes the lock of a host.
pub const CLAIM: &str = include_str!("claim.sh");
const LARGEST_PULL: u64 = 256 << 20;

/// What one run knows of the operation that it is.
pub struct Lifecycle {
    playbooks: Vec<String>,
    /// Whether the run may change the cluster.
    pub writes: bool,
    yes: bool,
    /// Tells this run from all others.
    id: String,
    started: jiff::Timestamp,

    /// The hosts that `remove-node` takes out.
    pub leaving: Vec<String>,
    restoring: Option<archive::Backup>,
    /// What inspect.sh printed on each host.
    reports: Mutex<HashMap<String, String>>,
    findings: Mutex<adopt::Findings>,
}

impl Lifecycle {
    /// Refuses bad variables and a bad backup before any connection. It comes before the spec is
    /// read, since a restore may bring one.
    pub fn new(request: &Request) -> Result<Self> {
        let playbooks = request.playbooks.to_vec();
        let runs = |name: &str| playbooks.iter().any(|playbook| playbook == name);
        let leaving = leaving(&playbooks, request.extra_vars);
        // A run that only lists its tasks needs neither.
        if runs("remove-node") && !request.check_mode {
            removal::require_names(&leaving)?;
        }
        let restores = runs("restore")
            && (request.extra_vars.contains(backup::VARIABLE) || !request.check_mode);
        let restoring = restores.then(|| backup::open(request)).transpose()?;
        Ok(Self {
            writes: !request.check_mode
                && !playbooks
                    .iter()
                    .all(|name| READERS.contains(&name.as_str())),
            yes: request.options.yes,
            id: format!("{:016x}", fastrand::u64(..)),
            started: jiff::Timestamp::now(),

            leaving,
            restoring,
            reports: Mutex::default(),
            findings: Mutex::default(),
            playbooks,
        })
    }

    pub fn runs(&self, playbook: &str) -> bool {
        self.playbooks.iter().any(|name| name == playbook)
    }
}

pub fn table(kit: &Arc<Kit>) -> Table {
    vec![
        define_shared::<adopt::ClusterAdopt>(kit.clone()),
        define_shared::<backup::ClusterBackup>(kit.clone()),
        define_shared::<backup::ClusterPlanRestore>(kit.clone()),
        define_shared::<backup::ClusterSendSnapshot>(kit.clone()),
        define::<diagnose::ClusterDiagnose>(),
        define_shared::<progress::ClusterFinish>(kit.clone()),
        define_shared::<progress::ClusterRecall>(kit.clone()),
        define_shared::<removal::ClusterForget>(kit.clone()),
        define_shared::<removal::ClusterPlanRemoval>(kit.clone()),
        define_shared::<removal::ClusterPlanReset>(kit.clone()),
        define_shared::<removal::ClusterReset>(kit.clone()),
        define_shared::<rotation::ClusterRenew>(kit.clone()),
        define_shared::<rotation::ClusterRotateAuthorities>(kit.clone()),
        define_shared::<status::ClusterInspect>(kit.clone()),
        define_shared::<status::ClusterStatus>(kit.clone()),
        define_shared::<steps::ClusterConfirm>(kit.clone()),
        define::<steps::ClusterEnsure>(),
        define_shared::<upgrade::ClusterPlanUpgrade>(kit.clone()),
    ]
}

fn controller_path(path: &str) -> PathBuf {
    files::normalize(&files::expand_home(path))
}

/// The values of the lines `NAME=VALUE` that a script printed.
fn values<'a>(output: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    output
        .lines()
        .filter_map(move |line| line.strip_prefix(name)?.strip_prefix('='))
}

/// Runs a script that ends with `hand_over`, and returns its files by path. They stay in memory.
async fn pull(context: &Context, attempt: &str, script: &str) -> Result<HashMap<String, Vec<u8>>> {
    let output = context
        .session()?
        .script(&format!("{}{script}", super::modules::PRELUDE))
        .await?;
    if output.status != 0 {
        return Err(failure(
            attempt,
            &crate::remote::Output {
                stdout: Vec::new(),
                ..output
            },
        ));
    }
    let mut text = String::new();
    let mut unzipped = flate2::read::GzDecoder::new(&output.stdout[..]).take(LARGEST_PULL);
    unzipped.read_to_string(&mut text).attempt(|| attempt)?;
    let each = text.lines().tuples().map(|(path, content)| {
        let bytes = BASE64_STANDARD.decode(content).attempt(|| attempt)?;
        Ok((path.to_owned(), bytes))
    });
    each.collect()
}

/// Refuses a run that leaves out any of `hosts`.
async fn require_hosts(kit: &Kit, playbook: &str, hosts: Vec<&String>) -> Result<()> {
    let surveys = kit.surveys.lock().await;
    let missing = itertools::join(
        hosts
            .into_iter()
            .filter(|host| !surveys.contains_key(*host)),
        ", ",
    );
    if missing.is_empty() {
        return Ok(());
    }
    Err(
        Error::new(format!("`{playbook}` cannot leave out {missing}"))
            .note("no host was changed")
            .hint("run it without --limit; `remove-node` takes out a host that is gone"),
    )
}
