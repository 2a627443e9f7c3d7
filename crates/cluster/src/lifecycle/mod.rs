//! A cluster after its install: what the playbooks other than `cluster` need. See docs/reference/operations.md.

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
use kspray_contract::declare::{Table, define, define_shared};
use kspray_data::{Error, Result, files};

pub fn table(kit: &Result<Arc<Kit>>, restoring: Option<archive::Backup>) -> Table {
    let restoring = beside(kit, restoring);
    let reports = beside(kit, Default::default());
    vec![
        define_shared::<adopt::ClusterAdopt>(&beside(kit, Default::default())),
        define_shared::<backup::ClusterBackup>(kit),
        define_shared::<backup::ClusterPlanRestore>(&restoring),
        define_shared::<backup::ClusterSendSnapshot>(&restoring),
        define::<diagnose::ClusterDiagnose>(),
        define_shared::<progress::ClusterFinish>(kit),
        define_shared::<progress::ClusterRecall>(kit),
        define_shared::<removal::ClusterForget>(kit),
        define_shared::<removal::ClusterPlanRemoval>(kit),
        define_shared::<removal::ClusterPlanReset>(kit),
        define_shared::<removal::ClusterReset>(kit),
        define_shared::<rotation::ClusterRenew>(kit),
        define_shared::<rotation::ClusterRotateAuthorities>(kit),
        define_shared::<rotation::ClusterRotateKeys>(kit),
        define_shared::<status::ClusterInspect>(&reports),
        define_shared::<status::ClusterStatus>(&reports),
        define_shared::<steps::ClusterConfirm>(kit),
        define::<steps::ClusterEnsure>(),
        define_shared::<upgrade::ClusterPlanUpgrade>(kit),
    ]
}

/// For modules that share more than the kit.
fn beside<T>(kit: &Result<Arc<Kit>>, own: T) -> Result<Arc<(Arc<Kit>, T)>> {
    Ok(Arc::new((kit.clone()?, own)))
}

fn controller_path(path: &str) -> PathBuf {
    files::normalize(&files::expand_home(path))
}

async fn require_all_hosts(kit: &Kit, playbook: &str) -> Result<()> {
    let hosts = kit.hosts.iter().map(|host| &host.name).collect();
    require_hosts(kit, playbook, hosts).await
}

/// Refuses a run that leaves out any of `hosts`.
async fn require_hosts(kit: &Kit, playbook: &str, mut hosts: Vec<&String>) -> Result<()> {
    let surveys = kit.surveys.lock().await;
    hosts.retain(|host| !surveys.contains_key(*host));
    let missing = itertools::join(hosts, ", ");
    if missing.is_empty() {
        return Ok(());
    }
    Err(
        Error::new(format!("`{playbook}` cannot leave out {missing}"))
            .note("no host was changed")
            .hint("run it without --limit; `remove-node` takes out a host that is gone"),
    )
}
