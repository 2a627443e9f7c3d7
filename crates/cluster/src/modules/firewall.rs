//! `cluster_firewall`: the cluster's rules in a host's own firewall.

use itertools::Itertools;

use super::files;
use super::step::ClusterStep;
use crate::kit::Kit;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

const SCRIPT: &str = "/etc/kspray/firewall";
const RULES: &str = "/etc/kspray/firewall.rules";

options! {
    /// Gives a host's firewall the rules that the cluster needs, and takes away those that it no longer does.
    pub struct ClusterFirewall {
        /// The host that the task runs on, by its inventory name.
        host: String,
        /// Applies the rules on its stdin. It has the firewall's `$kind`, and the host's `$address`.
        script: String,
    }
}

impl SharedModule for ClusterFirewall {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_firewall",
        "host: '{{ inventory_hostname }}'\nscript: \"{{ lookup('file', 'firewall.sh') }}\"",
    );
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let node = resolved.node(&self.host)?;
        let Some(kind) = &node.system.firewall else {
            return Ok(Outcome::skipped("it has no active firewall"));
        };
        let (kind, address) = (quote(kind), node.address);
        let script = format!("kind={kind} address={address}\n{}\n", self.script);
        let rules = resolved.cluster.firewall_rules(node);
        let rules = rules.iter().map(|rule| format!("{rule}\n")).join("");
        let entries = vec![
            files::entry(SCRIPT, &script, false),
            files::entry(RULES, &rules, false),
        ];
        let mut outcome = files::send(context, entries).await?;
        let inputs = vec![SCRIPT.into(), RULES.into()];
        let run = format!("sh {SCRIPT} <{RULES}");
        let step = ClusterStep::simple("firewall", inputs, String::new(), run);
        outcome.changed |= step.run(kit, context).await?.changed;
        Ok(outcome)
    }
}
