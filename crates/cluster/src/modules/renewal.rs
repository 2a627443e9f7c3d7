//! `cluster_renewer` and `cluster_renewal_list`: what lets the hosts renew their certificates alone.

use itertools::Itertools;

use super::files;
use crate::guard;
use crate::kit::{Kit, Resolved};
use crate::resolve::Node;
use crate::script::patient_prelude;
use kspray_contract::bundle::Bundle;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_host::Entry;

/// For a bundle of /etc/kubernetes. The authorities sign whatever it says, so it is root's alone.
pub fn list(resolved: &Resolved, node: &Node) -> Result<Entry> {
    let list = resolved.pki.renewals(&resolved.cluster, node)?;
    Ok(files::entry("renewals", &list, true))
}

options! {
    /// Installs the program `kspray-renew`.
    pub struct ClusterRenewer {
        /// Its text. It has the cluster's shell functions, `claim`, `$node`, `$life` and `$servers`.
        script: String,
    }
}

impl SharedModule for ClusterRenewer {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_renewer",
        "script: \"{{ lookup('file', 'renew.sh') }}\"",
    );
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let (settings, node) = (&resolved.cluster.settings, resolved.node(&context.host)?);
        let program = format!(
            "#!/bin/sh\n# Written by kspray.\n{}claim() {{\n{}}}\nnode={} life={} servers={}\n{}\n",
            patient_prelude(context)?,
            guard::CLAIM,
            quote(&node.name),
            settings.certificates.lifetime_seconds,
            quote(&resolved.cluster.api_servers().iter().join(" ")),
            self.script,
        );
        let path = format!("{}/kspray-renew", node.system.distribution.layout().bin_dir);
        let entry = files::entry(&path, &program, false).attributes(Attributes::with_mode(0o755));
        files::send(context, vec![entry]).await
    }
}

options! {
    /// Tells a control-plane host which certificates to renew, when a run leaves all of them out.
    pub struct ClusterRenewalList {
        /// The host that the task runs on, by its inventory name.
        host: String,
    }
}

impl SharedModule for ClusterRenewalList {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_renewal_list",
        "host: '{{ cluster.primary }}'",
    );
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let entry = list(&resolved, resolved.node(&self.host)?)?;
        Bundle::new("/etc/kubernetes")
            .extend([entry])
            .send(context)
            .await
    }
}
