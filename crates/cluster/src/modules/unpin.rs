//! `cluster_unpin`: let the kubelet collect the images of the cluster's former versions.

use itertools::Itertools;

use super::images::{PINNED, ctr_images};
use crate::artifacts::{self, runtime_name};
use crate::kit::Kit;
use crate::script;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

options! {
    /// Unpins the node's other versions of the images of the cluster's own parts.
    pub struct ClusterUnpin {}
}

impl SharedModule for ClusterUnpin {
    const ABOUT: About = About::new("kspray.cluster.cluster_unpin", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let settings = &resolved.cluster.settings;
        let images = ctr_images(&settings.runtime.socket);
        let list = format!("{images} list 'labels.\"{PINNED}\"==pinned'");
        let pinned = script::ask(context, "cannot list the node's images", &list).await?;
        let mut needed = artifacts::images(settings, resolved.node(&context.host)?.roles);
        needed.extend(kit.supply.extra_images().to_vec());
        let parts = settings.images.parts.values().collect_vec();
        let former = former(&pinned, &parts, &needed);
        if !former.is_empty() && !context.check_mode {
            let unpin = |name: &&str| format!("{images} label {} {PINNED}=", quote(name));
            let script = former.iter().map(unpin).join(" &&\n");
            script::ask(context, "cannot unpin an image", &script).await?;
        }
        Ok(Outcome::new(
            !former.is_empty(),
            map! { "unpinned" => former },
        ))
    }
}

/// The names to unpin, from the table that `ctr` prints. containerd pins an image under its id too.
fn former<'a>(table: &'a str, parts: &[&String], needed: &[String]) -> Vec<&'a str> {
    let repository = |name: &str| Some(artifacts::untagged(&name.parse().ok()?));
    let ours = parts
        .iter()
        .filter_map(|part| repository(part))
        .collect_vec();
    let needed = needed.iter().map(|name| runtime_name(name)).collect_vec();
    let rows = table
        .lines()
        .filter_map(|row| row.split_whitespace().next_tuple());
    let by_digest = rows
        .map(|(name, _, digest)| (digest, name))
        .into_group_map();
    let mut former = Vec::new();
    for names in by_digest.into_values() {
        let (ids, names): (Vec<_>, Vec<_>) = names
            .into_iter()
            .partition(|name| name.starts_with("sha256:"));
        let (old, kept): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| {
            !needed.iter().contains(&name.to_string())
                && repository(name).is_some_and(|it| ours.contains(&it))
        });
        if kept.is_empty() && !old.is_empty() {
            former.extend(ids);
        }
        former.extend(old);
    }
    former.sort_unstable();
    former
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spares_current_images_and_those_of_users() {
        let table = "REF TYPE DIGEST SIZE
registry.k8s.io/kube-proxy:v1.33.4 index sha256:a 1 MiB
sha256:1 index sha256:a 1 MiB
registry.k8s.io/kube-proxy:v1.34.3 index sha256:b 1 MiB
sha256:2 index sha256:b 1 MiB
registry.k8s.io/pause:3.10 index sha256:c 1 MiB
registry.k8s.io/pause:3.10.1 index sha256:c 1 MiB
sha256:3 index sha256:c 1 MiB
example.com/own:v1 index sha256:d 1 MiB
sha256:4 index sha256:d 1 MiB";
        let needed = [
            "registry.k8s.io/kube-proxy:v1.34.3",
            "registry.k8s.io/pause:3.10.1",
        ]
        .map(String::from);
        assert_eq!(
            former(table, &needed.iter().collect_vec(), &needed),
            [
                "registry.k8s.io/kube-proxy:v1.33.4",
                "registry.k8s.io/pause:3.10",
                "sha256:1"
            ]
        );
    }
}
