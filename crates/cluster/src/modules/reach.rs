//! `cluster_reach`: whether a new host and the control plane can reach each other.

use std::net::SocketAddr;

use itertools::Itertools;

use crate::kit::Kit;
use crate::script;
use crate::spec::Check;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

/// A refusal is an answer too: nothing listens yet.
const PROBE: &str = r#"probe() {
    said=$(LC_ALL=C timeout $((5 * patience)) bash -c 'exec 3<>"/dev/tcp/$0/$1"' "$2" "$3" 2>&1) && return
    case $said in *refused*) ;; *) echo "$1" ;; esac
}
"#;

options! {
    /// Fails if the host gets no answer from an etcd or control-plane host that it will need.
    pub struct ClusterReach {
        /// Try the hosts that have a firewall, which is open by now, in place of the others.
        through_firewalls: bool = false,
    }
}

impl SharedModule for ClusterReach {
    const ABOUT: About = About::new("kspray.cluster.cluster_reach", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        if kit.spec().preflight.ignore.contains(&Check::Reachability) {
            return Ok(Outcome::skipped("`preflight.ignore` has it"));
        }
        let resolved = kit.resolved().await?;
        let (cluster, own) = (&resolved.cluster, resolved.node(&context.host)?);
        let api = cluster
            .control_plane()
            .map(|peer| (peer, cluster.settings.identity.api_port));
        let etcd = cluster
            .etcd()
            .filter(|_| own.roles.uses_etcd())
            .map(|peer| (peer, 2379));
        let probes: String = api
            .chain(etcd)
            .filter(|((host, node), _)| {
                **host != *context.host && node.system.firewall.is_some() == self.through_firewalls
            })
            .map(|((host, node), port)| {
                let name = format!("`{host}` at {}", SocketAddr::new(node.address, port));
                format!("probe {} {} {port} &\n", quote(&name), node.address)
            })
            .collect();
        if probes.is_empty() {
            return Ok(Outcome::default());
        }
        let script = format!("{PROBE}{probes}wait");
        let silent = script::run(context, "cannot try the other hosts", &script).await?;
        if silent.is_empty() {
            return Ok(Outcome::default());
        }
        let state = if self.through_firewalls {
            "their own firewalls are open to it"
        } else {
            "no host was changed"
        };
        Err(Error::new(format!("`{}` cannot reach {}", context.host, silent.lines().sorted().join(", ")))
            .note(state)
            .hint("check routes and security groups, choose other addresses with `ip`, or add `reachability` to `preflight.ignore`"))
    }
}
