//! A cluster after its install: what the playbooks other than `cluster` need. See docs/operations.md.

mod adopt;
mod archive;
mod backup;
mod diagnose;
mod login;
mod progress;
mod removal;
mod rotation;
mod status;
mod steps;
mod upgrade;

pub use backup::to_restore;
pub use login::{Login, kubeconfig};
pub use progress::advise;

use std::path::PathBuf;
use std::sync::Arc;

use super::kit::Kit;
use kspray_data::{Error, Result, files};
use kspray_modules::declare::{Table, define, define_shared};

pub fn table(kit: &Arc<Kit>, restoring: Option<archive::Backup>) -> Table {
    let restoring = Arc::new((kit.clone(), restoring));
    let reports = Arc::new((kit.clone(), Default::default()));
    vec![
        define_shared::<adopt::ClusterAdopt>(Arc::new((kit.clone(), Default::default()))),
        define_shared::<backup::ClusterBackup>(kit.clone()),
        define_shared::<backup::ClusterPlanRestore>(restoring.clone()),
        define_shared::<backup::ClusterSendSnapshot>(restoring),
        define::<diagnose::ClusterDiagnose>(),
        define_shared::<progress::ClusterFinish>(kit.clone()),
        define_shared::<progress::ClusterRecall>(kit.clone()),
        define_shared::<removal::ClusterForget>(kit.clone()),
        define_shared::<removal::ClusterPlanRemoval>(kit.clone()),
        define_shared::<removal::ClusterPlanReset>(kit.clone()),
        define_shared::<removal::ClusterReset>(kit.clone()),
        define_shared::<rotation::ClusterRenew>(kit.clone()),
        define_shared::<rotation::ClusterRotateAuthorities>(kit.clone()),
        define_shared::<status::ClusterInspect>(reports.clone()),
        define_shared::<status::ClusterStatus>(reports),
        define_shared::<steps::ClusterConfirm>(kit.clone()),
        define::<steps::ClusterEnsure>(),
        define_shared::<upgrade::ClusterPlanUpgrade>(kit.clone()),
    ]
}

fn controller_path(path: &str) -> PathBuf {
    files::normalize(&files::expand_home(path))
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
