//! The modules for hosts that leave, and the end of a cluster.

use itertools::Itertools;

use crate::hosts::{Roles, is_dns_name};
use crate::kit::Kit;
use crate::operation::require_names;
use crate::script::run;
use crate::state::Record;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

type HasPart = fn(Roles) -> bool;

options! {
    /// Returns the leaving `hosts`, and the names of their `nodes` and of their etcd `members`.
    pub struct ClusterPlanRemoval {}
}

impl SharedModule for ClusterPlanRemoval {
    const ABOUT: About = About::new("kspray.cluster.cluster_plan_removal", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, _: &Context) -> Result<Outcome> {
        let state = kit.state.lock().await;
        let nodes = &state.record()?.applied.cluster.nodes;
        let leaving = &kit.operation.leaving;
        require_names(leaving)?;
        for name in leaving {
            let other_case = nodes
                .keys()
                .any(|host| host != name && host.eq_ignore_ascii_case(name));
            if other_case || !is_dns_name(&name.to_lowercase()) {
                return Err(Error::new(format!("`{name}` is not the name of a host"))
                    .suggest(name, nodes.keys()));
            }
        }
        let parts: [(_, HasPart); 2] = [
            ("etcd member", |roles| roles.etcd),
            ("control-plane host", |roles| roles.control_plane),
        ];
        for (part, has) in parts {
            let mut holders = nodes.iter().filter(|(_, node)| has(node.roles)).peekable();
            if holders.peek().is_some() && holders.all(|(host, _)| leaving.contains(host)) {
                return Err(Error::new(format!("the cluster would have no {part} left"))
                    .hint("add another first, or end the cluster with `kspray run reset`"));
            }
        }
        // A worker that left the inventory earlier is known only to Kubernetes.
        let names = |has: HasPart, unknown| {
            let chosen = leaving
                .iter()
                .filter(|host| nodes.get(*host).map_or(unknown, |node| has(node.roles)));
            chosen.map(|host| host.to_lowercase()).collect_vec()
        };
        Ok(Outcome::unchanged(map! {
            "hosts" => leaving.clone(),
            "nodes" => names(Roles::runs_kubelet, true),
            "members" => names(|roles| roles.etcd, false),
        }))
    }
}

options! {
    /// Refuses to reset a part of a cluster. Returns the `plan`, and whether the `whole` cluster ends.
    pub struct ClusterPlanReset {
        /// The hosts that this run tried to reach.
        hosts: Vec<String>,
    }
}

impl SharedModule for ClusterPlanReset {
    const ABOUT: About = About::new("kspray.cluster.cluster_plan_reset", "hosts: [node1]");
    type State = Kit;

    async fn run(&self, kit: &Kit, _: &Context) -> Result<Outcome> {
        let state = kit.state.lock().await;
        let members = state.cluster().into_iter().flat_map(|it| it.nodes.keys());
        let (chosen, spared): (Vec<_>, Vec<_>) =
            members.partition(|host| self.hosts.contains(host));
        if !chosen.is_empty() && !spared.is_empty() {
            return Err(Error::new(format!(
                "`reset` ends the whole cluster, and this run leaves out {}",
                spared.iter().join(", ")
            ))
            .hint("take single hosts out with `kspray run remove-node -e node=HOST`"));
        }
        let surveys = kit.surveys.lock().await;
        let is_reached = |host: &&String| surveys.contains_key(*host);
        let reached = self.hosts.iter().filter(is_reached).join(", ");
        let mut plan = vec![format!(
            "This ends every pod on {reached}, and deletes etcd's data and all that kspray installed there."
        )];
        if !chosen.is_empty() {
            plan.push(
                "It also deletes the cluster's keys. Only a backup can bring the cluster back."
                    .into(),
            );
        }
        Ok(Outcome::unchanged(
            map! { "plan" => plan, "whole" => !chosen.is_empty() },
        ))
    }
}

options! {
    /// Runs the script that cleans a host, with the cluster's id as `$ours` and check mode as `$only_look`.
    pub struct ClusterReset {
        /// It prints something if it had work to do.
        script: String,
    }
}

impl SharedModule for ClusterReset {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_reset",
        "script: \"{{ lookup('file', 'reset.sh') }}\"",
    );
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let id = quote(kit.state.lock().await.cluster_id().unwrap_or_default());
        let only_look = context.check_mode;
        let script = format!("ours={id} only_look={only_look}\n{}", self.script);
        let said = run(context, "cannot reset the host", &script).await?;
        Ok(Outcome::new(!said.is_empty(), Map::new()))
    }
}

options! {
    /// Takes the leaving hosts out of the stored state.
    pub struct ClusterForget {
        /// Forget the whole cluster, and keep only its backups.
        all: bool = false,
    }
}

impl SharedModule for ClusterForget {
    const ABOUT: About = About::new("kspray.cluster.cluster_forget", "all: true");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let mut state = kit.state.lock().await;
        if self.all {
            return Ok(Outcome::new(state.erase(context.check_mode)?, Map::new()));
        }
        let Record { pki, mut applied } = state.record()?.clone();
        let nodes = &mut applied.cluster.nodes;
        nodes.retain(|host, _| !kit.operation.leaving.contains(host));
        let changed = state.save(&pki, &applied.cluster, context.check_mode)?;
        Ok(Outcome::new(changed, Map::new()))
    }
}
