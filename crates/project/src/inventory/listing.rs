//! An inventory in the three shapes that ansible-inventory prints.

use std::collections::HashSet;

use itertools::Itertools;

use super::graph::{ALL, GroupId};
use super::routing::ROUTE_KEY;
use super::sources::map_text;
use super::variables::{Reach, combine};
use super::{HostId, Inventory};
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Text, Value};
use kspray_template::Dialect;

/// Variables that belong to a run, and that no listing shows.
const INTERNAL: [&str; 20] = [
    "ansible_config_file",
    "ansible_diff_mode",
    "ansible_facts",
    "ansible_forks",
    "ansible_inventory_sources",
    "ansible_limit",
    "ansible_play_hosts",
    "ansible_playbook_python",
    "ansible_run_tags",
    "ansible_skip_tags",
    "ansible_verbosity",
    "ansible_version",
    "group_names",
    "groups",
    "inventory_dir",
    "inventory_file",
    "inventory_hostname",
    "inventory_hostname_short",
    "playbook_dir",
    "role_names",
];

pub struct Listing<'a> {
    pub inventory: &'a Inventory,
    /// Variables stay with the group that defines them, rather than going to each host.
    pub export: bool,
    pub extra_vars: &'a Map,
    /// What `--limit` leaves, if it was given.
    pub limit: Option<HashSet<HostId>>,
}

impl Listing<'_> {
    pub fn host(&self, host: HostId) -> Result<Map> {
        let inventory = self.inventory;
        let mut variables;
        if self.export {
            let mut stack = inventory.group_stack(None, &[], Reach::WithFiles);
            inventory.add_own_layers(&mut stack, host, Reach::WithFiles);
            variables = stack.flatten()?;
        } else {
            variables = inventory.stack(host).flatten()?;
            let merge_maps = inventory.settings.merge_maps;
            combine(&mut variables, self.extra_vars, merge_maps);
        }
        if let Some(Value::Map(route)) = variables.get_mut(ROUTE_KEY) {
            // The gateway's variables are rendered, so these could show what a vault holds.
            route.entries_mut().retain(|key, _| {
                let key = key.to_string();
                !key.contains("pass") && !key.ends_with("private_key")
            });
        }
        Ok(without_internal(variables))
    }

    /// The shape that inventory scripts print, with each host's variables under `_meta`.
    pub fn flat(&self, dialect: Dialect) -> Result<Map> {
        let graph = &self.inventory.graph;
        let mut listing = Map::new();
        for (id, group) in graph.groups() {
            let hosts = self.shown_members(id);
            let hosts = hosts.map(|host| self.inventory.name(host).clone());
            let children = group.children.iter();
            let children = children.map(|child| graph.group(*child).name.clone());
            let variables = self.mark_data(self.exported(id)?);
            let entry = filled([
                ("hosts", hosts.collect()),
                ("children", children.collect()),
                ("vars", variables.into()),
            ]);
            if !entry.is_empty() {
                listing.insert(group.name.clone(), entry);
            }
        }
        let mut hostvars = Map::new();
        for host in graph.hosts().filter(|host| self.shows(*host)) {
            let variables = self.host(host)?;
            if !variables.is_empty() {
                hostvars.insert(self.inventory.name(host).clone(), variables);
            }
        }
        let mut meta = kspray_data::map! { "hostvars" => self.mark_data(hostvars) };
        if dialect >= Dialect::V2_19 {
            meta.insert("profile", "inventory_legacy");
        }
        listing.insert("_meta", meta);
        Ok(listing)
    }

    /// Wraps text that is not a template in `__ansible_unsafe`, so that whoever reads the listing
    /// back does not render it. Where Ansible sets no example, only text that needs it is wrapped.
    pub fn mark_data(&self, mut variables: Map) -> Map {
        let sparing = self.inventory.has_metadata || self.inventory.has_machines;
        let mark = |text: &Text| match text.is_trusted()
            || (sparing && !text.clone().trusted().is_template())
        {
            true => text.into(),
            false => kspray_data::map! { "__ansible_unsafe" => text }.into(),
        };
        for value in variables.entries_mut().values_mut() {
            *value = map_text(value, &mark);
        }
        variables
    }

    /// The shape of a YAML inventory. Each group and host is spelled out where it first appears.
    pub fn nested(&self) -> Result<Map> {
        let all = self.nested_group(ALL, &mut HashSet::new(), &mut HashSet::new())?;
        Ok(filled([("all", all.into())]))
    }

    fn nested_group(
        &self,
        id: GroupId,
        groups: &mut HashSet<GroupId>,
        hosts: &mut HashSet<HostId>,
    ) -> Result<Map> {
        let graph = &self.inventory.graph;
        let mut children = Map::new();
        for &child in &graph.group(id).children {
            let is_new = groups.insert(child);
            let entry = if is_new {
                self.nested_group(child, groups, hosts)?
            } else {
                Map::new()
            };
            if !is_new || !entry.is_empty() {
                children.insert(graph.group(child).name.clone(), entry);
            }
        }
        let mut members = Map::new();
        for host in self.shown_members(id) {
            let variables = if hosts.insert(host) {
                self.host(host)?
            } else {
                Map::new()
            };
            members.insert(self.inventory.name(host).clone(), variables);
        }
        Ok(filled([
            ("children", children.into()),
            ("hosts", members.into()),
            ("vars", self.exported(id)?.into()),
        ]))
    }

    /// The tree below a group, as text. As in Ansible, `--limit` does not prune it.
    pub fn graph(&self, top: &str, with_variables: bool) -> Result<String> {
        let graph = &self.inventory.graph;
        let top = graph.find_group(top).ok_or_else(|| {
            let error =
                Error::new(format!("the inventory has no group `{top}`")).of_kind(Kind::Usage);
            error.suggest(top, graph.groups().map(|(_, group)| &group.name))
        })?;
        let mut text = String::new();
        self.draw(top, 0, with_variables, &mut text)?;
        Ok(text)
    }

    fn draw(
        &self,
        id: GroupId,
        depth: usize,
        with_variables: bool,
        text: &mut String,
    ) -> Result<()> {
        let graph = &self.inventory.graph;
        draw_line(text, depth, &format!("@{}:", graph.group(id).name));
        for child in &graph.group(id).children {
            self.draw(*child, depth + 1, with_variables, text)?;
        }
        for host in graph.direct_members(id).filter(|_| id != ALL) {
            draw_line(text, depth + 1, self.inventory.name(host));
            if with_variables {
                draw_variables(text, depth + 2, &self.host(host)?);
            }
        }
        if with_variables {
            draw_variables(text, depth + 1, &self.group(id)?);
        }
        Ok(())
    }

    fn group(&self, id: GroupId) -> Result<Map> {
        let group = self.inventory.graph.group(id);
        let stack = self.inventory.group_stack(None, &[group], Reach::WithFiles);
        let mut variables = stack.flatten()?;
        if group.priority != 1 {
            variables.insert("ansible_group_priority", group.priority);
        }
        Ok(without_internal(variables))
    }

    fn exported(&self, id: GroupId) -> Result<Map> {
        if self.export {
            self.group(id)
        } else {
            Ok(Map::new())
        }
    }

    fn shows(&self, host: HostId) -> bool {
        self.limit.as_ref().is_none_or(|it| it.contains(&host))
    }

    fn shown_members(&self, id: GroupId) -> impl Iterator<Item = HostId> {
        let members = self.inventory.graph.direct_members(id);
        members.filter(move |host| id != ALL && self.shows(*host))
    }
}

fn without_internal(mut variables: Map) -> Map {
    variables
        .entries_mut()
        .retain(|key, _| key.as_str().is_none_or(|name| !INTERNAL.contains(&name)));
    variables
}

fn filled<const N: usize>(entries: [(&str, Value); N]) -> Map {
    entries.into_iter().filter(|it| it.1.is_truthy()).collect()
}

fn draw_line(text: &mut String, depth: usize, label: &str) {
    let branch = if depth == 0 { "" } else { "--" };
    text.extend([&"  |".repeat(depth), branch, label, "\n"]);
}

fn draw_variables(text: &mut String, depth: usize, variables: &Map) {
    let entries = variables.iter();
    for (name, value) in entries.sorted_by_cached_key(|(name, _)| name.to_string()) {
        draw_line(text, depth, &format!("{{{name} = {value}}}"));
    }
}
