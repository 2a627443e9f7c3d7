//! `add_host`: put a host in the inventory for the rest of the run.

use crate::prelude::*;
use kspray_contract::Effect;

options! {
    /// Adds a host to the run's inventory. Every other option becomes one of its variables.
    pub struct AddHost {
        /// The host's name, with an optional `:port`.
        name | host | hostname: String,
        /// The groups to put it in.
        groups | group | groupname: Vec<String>,
    } + { variables: Others }
}

built_in!(AddHost);

impl Module for AddHost {
    const ABOUT: About = About::new(
        "ansible.builtin.add_host",
        "name: web-3\ngroups: web\nansible_host: 192.0.2.13",
    )
    .any_option()
    .manner(Manner::Computes)
    .once_for_all();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        if self.name.trim().is_empty() {
            bail!("a host needs a name");
        }
        let groups = Vec::from_iter(self.groups.iter().map(|group| group.trim().to_owned()));
        let mut variables = self.variables.0.clone();
        let (name, port) = kspray_project::inventory::split_port(&self.name);
        if let Some(port) = port {
            variables.merge(&map! { "ansible_ssh_port" => port });
        }
        let hosts = context.scope.variables().hosts();
        let known = hosts.and_then(|hosts| hosts.variables(name));
        let changed = known.is_none_or(|known| {
            let joined = known.get("group_names").unwrap_or_default();
            let is_in = |group: &String| joined.one_or_many().contains(&group.into());
            let has =
                |(name, value): (&Value, _)| known.get(&name.to_string()).as_ref() == Some(value);
            !groups.iter().all(is_in) || !variables.iter().all(has)
        });
        let added = map! { "host_name" => name, "groups" => groups.clone(), "host_vars" => variables.clone() };
        let effect = Effect::AddHost {
            name: self.name.clone(),
            groups,
            variables,
        };
        Ok(Outcome::new(changed, map! { "add_host" => added }).with_effect(effect))
    }
}
