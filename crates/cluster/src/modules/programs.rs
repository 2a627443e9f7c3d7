//! `cluster_programs`: stream official releases to a host, as they were published.

use itertools::Itertools;

use crate::artifacts::{self, Artifact, Machine, Release};
use crate::kit::Kit;
use crate::script;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_host::{Direction, Filling};

options! {
    /// Installs the cluster's version of some releases, unless the host has it.
    pub struct ClusterPrograms {
        /// Among etcd, containerd, runc, cri-dockerd, cni-plugins, kubelet, kubeadm, kubectl and helm. crictl comes with the kubelet, if it can be had.
        names: Vec<String>,
    }
}

impl SharedModule for ClusterPrograms {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_programs",
        "names: [kubeadm, kubectl]",
    );
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let node = resolved.node(&context.host)?;
        let releases = artifacts::releases(&resolved.cluster.settings, Machine::of(node));
        let find = |name: &String| {
            releases
                .iter()
                .find(|release| release.name == name)
                .attempt(|| format!("this host's groups need no release `{name}`"))
        };
        let mut wanted: Vec<&Release> = self.names.iter().map(find).try_collect()?;

        let probe = |Release { name, url, .. }: &&Release| {
            format!("has_release {name} {} || echo {name}\n", quote(url))
        };
        let probes = wanted.iter().map(probe).join("");
        let missing = script::ask(context, "cannot tell what is installed", &probes).await?;
        wanted.retain(|release| missing.lines().contains(release.name));
        let crictl = artifacts::crictl(&resolved.cluster.settings, node.architecture);
        let brings_crictl = !context.check_mode && missing.lines().contains("kubelet");
        let artifact = Artifact::Release(crictl.clone());
        if brings_crictl && kit.supply.get(&artifact).await.is_ok() {
            wanted.push(&crictl);
        }
        for release in &wanted {
            let destination = match release.name {
                "cni-plugins" => "/opt/cni/bin",
                _ => node.system.distribution.layout().bin_dir,
            };
            if !context.check_mode {
                install(kit, context, release, destination).await?;
            } else if context.is_planning {
                foresee(context, release, destination).await?;
            }
        }
        Ok(Outcome::new(
            !wanted.is_empty(),
            map! { "installed" => wanted.iter().map(|release| &release.url).collect_vec() },
        ))
    }
}

/// The services that run the program must see that it changes.
async fn foresee(context: &Context, release: &Release, destination: &str) -> Result<()> {
    let text = format!("install {}", release.url);
    context.foretell(Direction::Add, text).await?;
    let program = Look::at(format!("{destination}/{}", release.name));
    let found = context.probe(&program).await?;
    let mut plan = Plan::new();
    if found.exists() {
        plan.write(Write::filled(&found, Filling::Printed(Default::default())))?;
    }
    plan.apply(context).await.map(drop)
}

async fn install(kit: &Kit, context: &Context, release: &Release, destination: &str) -> Result<()> {
    let blob = kit.supply.get(&Artifact::Release(release.clone())).await?;
    let (name, url, size) = (release.name, quote(&release.url), blob.size);
    let folder = release.archive_folder.as_deref();
    let folder = folder.map(quote).unwrap_or_default();
    let script = format!("install_release {name} {url} {destination} {size} {folder}");
    script::feed(context, &format!("cannot install {name}"), &script, &blob).await
}
