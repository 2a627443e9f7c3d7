//! `cluster_certificates` and `cluster_kubeconfig`: the only ways out for the PKI's keys.

use crate::guard;
use crate::kit::Kit;
use kspray_contract::bundle::Bundle;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_host::Entry;

options! {
    /// Sends a host its own certificates, keys and kubeconfigs, in one stream.
    /// A control-plane host also gets a copy of the state.
    pub struct ClusterCertificates {}
}

impl SharedModule for ClusterCertificates {
    const ABOUT: About = About::new("kspray.cluster.cluster_certificates", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let node = resolved.node(&context.host)?;
        let owned = |owner: &str, mode| Attributes {
            owner: Some(owner.into()),
            group: Some(owner.into()),
            ..Attributes::with_mode(mode)
        };
        let folders = [".", "pki", "keys"]
            .into_iter()
            .chain(node.roles.uses_etcd().then_some("pki/etcd"))
            .chain(node.roles.control_plane.then_some("state"));
        let state = if node.roles.control_plane {
            guard::state_files(kit).await?
        } else {
            Vec::new()
        };
        let files = resolved.pki.files(&resolved.cluster.settings, node)?;
        let private = |(path, text)| Entry::file(path, text).attributes(owned("root", 0o600));
        let bundle = Bundle::new("/etc/kubernetes")
            .extend(folders.map(|folder| Entry::directory(folder).attributes(owned("root", 0o755))))
            .extend(files.into_iter().flat_map(|file| {
                let apart = file.place_apart();
                let link = apart
                    .as_ref()
                    .map(|place| Entry::link(&file.path, format!("/etc/kubernetes/{place}")));
                let own = Entry::file(apart.unwrap_or(file.path), file.content);
                [own.attributes(owned(file.owner, file.mode))]
                    .into_iter()
                    .chain(link)
            }))
            .extend([super::renewal::list(&resolved, node)?])
            .extend(state.into_iter().map(private));
        // A diff would show the keys.
        Ok(Outcome {
            diffs: Vec::new(),
            ..bundle.send(context).await?
        })
    }
}

options! {
    /// Writes the admin kubeconfig beside the inventory, and returns its `path`, unless the state is encrypted.
    pub struct ClusterKubeconfig {}
}

impl SharedModule for ClusterKubeconfig {
    const ABOUT: About = About::new("kspray.cluster.cluster_kubeconfig", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let mut state = kit.state.lock().await;
        let kubeconfig = resolved.pki.admin_kubeconfig(&resolved.cluster)?;
        let changed = state.save_kubeconfig(&kubeconfig, context.check_mode)?;
        let path = state.kubeconfig_path();
        Ok(Outcome::new(changed, map! { "path" => path.as_deref() }))
    }
}
