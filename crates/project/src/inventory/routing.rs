//! The way to each host of a cluster: at its public address, or through a gateway.

use std::sync::Arc;

use super::graph::IMPLICIT;
use super::variables::Stack;
use super::{HostId, Inventory, Layer};
use kspray_data::{Map, Value};
use kspray_template::{Templar, Variables};

pub const BASTION: &str = "bastion";
/// Holds the gateway's `name` and its connection variables.
pub const ROUTE_KEY: &str = "kspray_bastion";

/// Besides these, everything that starts with `ansible_ssh_`.
const CONNECTION_VARIABLES: [&str; 9] = [
    "ansible_host",
    "ansible_port",
    "ansible_user",
    "ansible_password",
    "ansible_private_key",
    "ansible_private_key_file",
    "ansible_private_key_passphrase",
    "ansible_host_key_checking",
    "ansible_timeout",
];

#[derive(Clone)]
pub struct Gateway {
    host: HostId,
    route: Layer,
}

impl Inventory {
    /// The gateway is a host of the `bastion` group or, in an inventory from metadata that has
    /// none, the first of the layout's `gateways` that is reached at a public address.
    pub(super) fn choose_gateway(&mut self, templar: &Templar) {
        self.gateway = None;
        self.graph.forget_stacks();
        if !self.is_cluster() {
            return;
        }
        let members = |name| {
            self.graph
                .find_group(name)
                .map_or(Vec::new(), |group| self.graph.members(group))
        };
        let first_public =
            |hosts: &[HostId]| hosts.iter().copied().find(|it| is_public(self.stack(*it)));
        let bastions = members(BASTION);
        let chosen = match bastions.first() {
            Some(first) => first_public(&bastions).or(Some(*first)),
            None => {
                first_public(&members(self.options.layout.gateways)).filter(|_| self.has_metadata)
            }
        };
        self.gateway = chosen.map(|host| Gateway {
            host,
            route: self.route_through(host, templar),
        });
        self.graph.forget_stacks();
    }

    fn route_through(&self, gateway: HostId, templar: &Templar) -> Layer {
        let name = self.name(gateway);
        let stack = self.stack(gateway);
        let scope = templar
            .scope(Arc::new(stack.clone()))
            .with(self.extra_vars.clone());
        let mut route: Map =
            kspray_data::map! { "name" => name.clone(), "ansible_host" => name.clone() };
        let extra_names = self.extra_vars.names().map(String::from);
        let is_for_connection = |key: &String| {
            key.starts_with("ansible_ssh_") || CONNECTION_VARIABLES.contains(&key.as_str())
        };
        for key in itertools::chain(stack.names(), extra_names).filter(is_for_connection) {
            let extra = self.extra_vars.get(&key).cloned();
            let written = extra.or_else(|| stack.get(&key)).unwrap_or_default();
            // What needs a play's variables is left to be rendered when a host connects.
            route.insert(key, scope.resolve(&written).unwrap_or(written));
        }
        let variables = kspray_data::map! { ROUTE_KEY => route };
        Layer::new(format!("the route through `{name}`"), variables)
    }

    /// The layer below all others that says how `host` is reached, if anything needs saying.
    pub(super) fn route(&self, host: HostId, stack: &Stack) -> Option<Layer> {
        if host == IMPLICIT {
            return None;
        }
        if is_public(stack) {
            let variables = kspray_data::map! { "ansible_host" => stack.get("public_ip") };
            let layer = || Layer::new("the host's `public_ip`", variables);
            return self.has_metadata.then(layer);
        }
        let gateway = self.gateway.as_ref().filter(|it| it.host != host)?;
        let groups = stack.get("group_names").unwrap_or_default();
        (!groups.one_or_many().contains(&BASTION.into())).then(|| gateway.route.clone())
    }
}

/// Has a public address, and is not told to use its private one instead.
fn is_public(stack: &Stack) -> bool {
    let Some(public) = stack.get("public_ip").filter(Value::is_truthy) else {
        return false;
    };
    stack
        .get("ansible_host")
        .is_none_or(|address| address == public || Some(address) != stack.get("ip"))
}
