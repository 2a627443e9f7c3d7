//! Changes during a run: `add_host`, `group_by` and `meta: refresh_inventory`.

use super::graph::{ALL, Group, GroupId};
use super::variables::combine;
use super::{HostId, Inventory, names, routing};
use kspray_data::{Map, Result, bail};
use kspray_template::Templar;

#[derive(Clone)]
pub enum Addition {
    Host {
        name: String,
        groups: Vec<String>,
        variables: Map,
    },
    Membership {
        host: HostId,
        group: String,
        parents: Vec<String>,
    },
}

impl Inventory {
    /// For `add_host`. `name` may carry a port.
    pub fn add_host(
        &mut self,
        name: &str,
        groups: &[String],
        mut variables: Map,
        templar: &Templar,
    ) -> Result<bool> {
        let (name, port) = names::split_port(name);
        if name.is_empty() {
            bail!("a host needs a name");
        }
        if let Some(port) = port {
            variables.insert("ansible_ssh_port", port);
        }
        let mut changed = self.graph.find_host(name).is_none();
        let host = self.graph.add_host(name, None);
        if changed {
            self.graph.join(ALL, host);
            let (name, settings) = (self.graph.host_name(host), &self.settings);
            let beside_sources = self.beside_sources.iter_mut();
            for folder in beside_sources.chain(&mut self.beside_playbook) {
                folder.hosts.read(name, settings, templar)?;
            }
        }
        let own = self.graph.host_variables(host);
        let before = own.clone();
        combine(own, &variables, self.settings.merge_maps);
        changed |= *own != before;
        for group in groups {
            changed |= self.enrol(host, group, &[], templar)?;
        }
        let addition = Addition::Host {
            name: name.to_owned(),
            groups: groups.to_vec(),
            variables,
        };
        self.conclude(host, changed.then_some(addition), templar);
        Ok(changed)
    }

    /// For `group_by`. Both return whether anything changed.
    pub fn add_to_group(
        &mut self,
        host: HostId,
        group: &str,
        parents: &[String],
        templar: &Templar,
    ) -> Result<bool> {
        let changed = self.enrol(host, group, parents, templar)?;
        let addition = Addition::Membership {
            host,
            group: group.to_owned(),
            parents: parents.to_vec(),
        };
        self.conclude(host, changed.then_some(addition), templar);
        Ok(changed)
    }

    /// For callback plugins, which name hosts and groups that they were told of.
    pub fn amend(&mut self, host_variables: &Map, group_priorities: &Map) {
        for (name, variables) in host_variables.iter() {
            if let (Some(host), Some(variables)) =
                (self.find(&name.to_string()), variables.as_map())
            {
                self.graph.host_variables(host).merge(variables);
            }
        }
        for (name, priority) in group_priorities.iter() {
            if let (Some(group), Some(priority)) =
                (self.graph.find_group(&name.to_string()), priority.to_int())
            {
                self.graph.group_mut(group).priority = priority;
                self.graph.forget_stacks();
            }
        }
    }

    /// Reads the sources again. Hosts keep their indexes, and what the run added stays.
    pub fn refresh(&mut self, templar: &Templar) -> Result<()> {
        let graph = self.graph.emptied();
        let mut fresh = Self::load_into(graph, &self.options, &self.extra_vars, templar)?;
        if let Some(folder) = &self.beside_playbook {
            fresh.set_playbook_dir(folder.path(), templar)?;
        }
        for addition in &self.additions {
            match addition {
                Addition::Host {
                    name,
                    groups,
                    variables,
                } => {
                    fresh.add_host(name, groups, variables.clone(), templar)?;
                }
                Addition::Membership {
                    host,
                    group,
                    parents,
                } => {
                    if fresh.find(self.name(*host)) == Some(*host) {
                        fresh.add_to_group(*host, group, parents, templar)?;
                    }
                }
            }
        }
        fresh.additions = std::mem::take(&mut self.additions);
        *self = fresh;
        Ok(())
    }

    fn enrol(
        &mut self,
        host: HostId,
        group: &str,
        parents: &[String],
        templar: &Templar,
    ) -> Result<bool> {
        let id = self.ensure_group(group, templar)?;
        let mut changed = false;
        for parent in parents {
            let parent = self.ensure_group(parent, templar)?;
            self.graph.settle_group(parent)?;
            changed |= self.graph.link(parent, id)?;
        }
        self.graph.settle_group(id)?;
        if self.is_cluster()
            && let Some(twin) = self.options.layout.other_spelling(group)
        {
            let twin = self.graph.add_group(twin.into());
            self.graph.join(twin, host);
        }
        Ok(self.graph.join(id, host) | changed)
    }

    fn ensure_group(&mut self, name: &str, templar: &Templar) -> Result<GroupId> {
        if name.is_empty() {
            bail!("a group needs a name");
        }
        let name = self.settings.group_name(name, None);
        let beside_sources = self.beside_sources.iter_mut();
        for folder in beside_sources.chain(&mut self.beside_playbook) {
            folder.groups.read(&name, &self.settings, templar)?;
        }
        Ok(self.graph.add_group(name))
    }

    fn conclude(&mut self, host: HostId, change: Option<Addition>, templar: &Templar) {
        let Some(change) = change else { return };
        self.additions.push(change);
        self.graph.settle_host(host);
        self.groups.take();
        let is_bastion = |group: &&Group| &*group.name == routing::BASTION;
        if self.is_cluster() && self.graph.groups_of(host).iter().any(is_bastion) {
            self.choose_gateway(templar);
        }
    }
}
