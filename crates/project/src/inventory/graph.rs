//! Which hosts and groups there are, and which belongs to which.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use indexmap::{IndexMap, IndexSet};

use super::variables::Stack;
use super::{HostId, Layer};
use kspray_data::{Error, Map, Result, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupId(usize);

pub const ALL: GroupId = GroupId(0);
pub const UNGROUPED: GroupId = GroupId(1);
pub const IMPLICIT: HostId = HostId(0);

const LOCAL_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "::1"];
const DEEPEST: usize = 100;

#[derive(Clone)]
pub struct Host {
    pub name: Arc<str>,
    /// The groups that hold it directly.
    pub groups: IndexSet<GroupId>,
    pub variables: Map,
    /// The source that first named it.
    pub file: Option<Arc<Path>>,
    /// Built on first use, and dropped by any change that could alter it.
    pub stack: OnceLock<Arc<Stack>>,
}

#[derive(Clone)]
pub struct Group {
    pub name: Arc<str>,
    pub inline: Layer,
    pub priority: i64,
    pub children: IndexSet<GroupId>,
    pub parents: IndexSet<GroupId>,
    /// The longest way down from `all`.
    depth: usize,
    /// May still list a host that has left `ungrouped`, since removing it would cost a shift.
    hosts: Vec<HostId>,
}

#[derive(Clone)]
pub struct Graph {
    hosts: Vec<Host>,
    by_name: IndexMap<Arc<str>, HostId>,
    /// Hosts from before a refresh, which get their old index if they are named again.
    former: HashMap<Arc<str>, HostId>,
    groups: IndexMap<Arc<str>, Group>,
    /// As in Ansible, the implicit host keeps the name by which a pattern first asks for it.
    implicit_name: Arc<OnceLock<Arc<str>>>,
}

impl Host {
    fn new(name: Arc<str>, file: Option<Arc<Path>>) -> Self {
        Host {
            name,
            groups: IndexSet::new(),
            variables: Map::new(),
            file,
            stack: OnceLock::new(),
        }
    }
}

impl Graph {
    pub fn new() -> Self {
        let mut implicit = Host::new(LOCAL_NAMES[0].into(), None);
        implicit.variables = kspray_data::map! {
            "ansible_connection" => Text::from("local").trusted(),
            "ansible_python_interpreter" => Text::from("/usr/bin/python3").trusted(),
        };
        let mut graph = Graph {
            hosts: vec![implicit],
            by_name: IndexMap::new(),
            former: HashMap::new(),
            groups: IndexMap::new(),
            implicit_name: Arc::default(),
        };
        graph.add_group("all".into());
        graph.add_group("ungrouped".into());
        graph.groups[ALL.0].depth = 0;
        graph.groups[ALL.0].children.insert(UNGROUPED);
        graph.groups[UNGROUPED.0].parents.insert(ALL);
        graph
    }

    /// A graph with no hosts, in which each of these hosts' indexes stays reserved.
    pub fn emptied(&self) -> Self {
        let mut graph = Graph {
            implicit_name: self.implicit_name.clone(),
            ..Graph::new()
        };
        for (index, host) in self.hosts.iter().enumerate().skip(1) {
            graph.former.insert(host.name.clone(), HostId(index));
            graph.hosts.push(Host {
                variables: host.variables.clone(),
                ..Host::new(host.name.clone(), None)
            });
        }
        graph
    }

    /// In the order of their first mention.
    pub fn hosts(&self) -> impl Iterator<Item = HostId> {
        self.by_name.values().copied()
    }

    pub fn host(&self, host: HostId) -> &Host {
        &self.hosts[host.0]
    }

    pub fn host_name(&self, host: HostId) -> &Arc<str> {
        let asked_as = self.implicit_name.get().filter(|_| host == IMPLICIT);
        asked_as.unwrap_or(&self.host(host).name)
    }

    pub fn name_implicit_host(&self, name: &str) {
        self.implicit_name.get_or_init(|| name.into());
    }

    pub fn find_host(&self, name: &str) -> Option<HostId> {
        self.by_name.get(name).copied()
    }

    pub fn find_localhost(&self, name: &str) -> Option<HostId> {
        let listed = LOCAL_NAMES.iter().filter_map(|name| self.find_host(name));
        let is_local = LOCAL_NAMES.contains(&name);
        is_local.then(|| listed.min().unwrap_or(IMPLICIT))
    }

    /// The host of this name, which is made if it is new.
    pub fn add_host(&mut self, name: &str, file: Option<Arc<Path>>) -> HostId {
        if let Some(known) = self.find_host(name) {
            return known;
        }
        let host = Host::new(name.into(), file);
        let id = self.former.remove(name).unwrap_or(HostId(self.hosts.len()));
        self.by_name.insert(host.name.clone(), id);
        match self.hosts.get_mut(id.0) {
            Some(reserved) => *reserved = host,
            None => self.hosts.push(host),
        }
        id
    }

    pub fn host_variables(&mut self, host: HostId) -> &mut Map {
        let host = &mut self.hosts[host.0];
        host.stack.take();
        &mut host.variables
    }

    pub fn forget_stacks(&mut self) {
        for host in &mut self.hosts {
            host.stack.take();
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = (GroupId, &Group)> {
        (0..).map(GroupId).zip(self.groups.values())
    }

    pub fn group(&self, group: GroupId) -> &Group {
        &self.groups[group.0]
    }

    pub fn group_mut(&mut self, group: GroupId) -> &mut Group {
        &mut self.groups[group.0]
    }

    pub fn find_group(&self, name: &str) -> Option<GroupId> {
        self.groups.get_index_of(name).map(GroupId)
    }

    /// The group of this name, which is made if it is new.
    pub fn add_group(&mut self, name: Arc<str>) -> GroupId {
        let entry = self.groups.entry(name.clone());
        let id = GroupId(entry.index());
        entry.or_insert_with(|| Group {
            inline: Layer {
                origin: format!("variables of the group `{name}` in the inventory").into(),
                variables: Map::new(),
            },
            name,
            priority: 1,
            children: IndexSet::new(),
            parents: IndexSet::new(),
            depth: 1,
            hosts: Vec::new(),
        });
        id
    }

    /// Returns whether the host is new to the group.
    pub fn join(&mut self, group: GroupId, host: HostId) -> bool {
        let member = &mut self.hosts[host.0];
        let is_new = member.groups.insert(group);
        if is_new {
            member.stack.take();
            self.groups[group.0].hosts.push(host);
        }
        is_new
    }

    /// Makes `child` a child of `parent`, and returns whether that is new.
    pub fn link(&mut self, parent: GroupId, child: GroupId) -> Result<bool> {
        if self.group(parent).children.contains(&child) {
            return Ok(false);
        }
        let (above, below) = (&self.group(parent).name, &self.group(child).name);
        if child == ALL || self.ancestry([parent]).contains(&child) {
            let message = format!(
                "the group `{below}` cannot be a child of `{above}`: it would contain itself"
            );
            return Err(Error::parse(message));
        }
        self.deepen(child, self.group(parent).depth + 1)?;
        self.groups[parent.0].children.insert(child);
        self.groups[child.0].parents.insert(parent);
        for host in self.members(child) {
            self.hosts[host.0].stack.take();
        }
        Ok(true)
    }

    fn deepen(&mut self, group: GroupId, depth: usize) -> Result<()> {
        if depth > DEEPEST {
            let message = format!("groups are nested more than {DEEPEST} deep");
            return Err(Error::parse(message));
        }
        if self.group(group).depth < depth {
            self.groups[group.0].depth = depth;
            for child in self.group(group).children.clone() {
                self.deepen(child, depth + 1)?;
            }
        }
        Ok(())
    }

    /// Once all sources are read: every group is under `all`, and every host in some group.
    pub fn settle(&mut self) -> Result<()> {
        for group in (1..self.groups.len()).map(GroupId) {
            self.settle_group(group)?;
        }
        for host in self.hosts().collect::<Vec<_>>() {
            self.settle_host(host);
        }
        Ok(())
    }

    pub fn settle_group(&mut self, group: GroupId) -> Result<()> {
        if group != ALL && self.group(group).parents.is_empty() {
            self.link(ALL, group)?;
        }
        Ok(())
    }

    pub fn settle_host(&mut self, host: HostId) {
        let member = &mut self.hosts[host.0];
        if member.groups.iter().all(|it| [ALL, UNGROUPED].contains(it)) {
            self.join(UNGROUPED, host);
        } else if member.groups.swap_remove(&UNGROUPED) {
            member.stack.take();
        }
    }

    /// Gives the second group the first one's order of hosts and children. Their hosts are the same.
    pub fn copy_order(&mut self, [from, to]: [GroupId; 2]) {
        let model = self.group(from).clone();
        let group = self.group_mut(to);
        group.hosts = model.hosts;
        group
            .children
            .sort_by_cached_key(|child| model.children.get_index_of(child));
    }

    pub fn direct_members(&self, group: GroupId) -> impl Iterator<Item = HostId> {
        let listed = self.group(group).hosts.iter().copied();
        listed.filter(move |host| group != UNGROUPED || self.host(*host).groups.contains(&group))
    }

    /// A group's own hosts, then its descendants', level by level.
    pub fn members(&self, group: GroupId) -> Vec<HostId> {
        let groups = self.walk([group], |group| &group.children);
        let hosts = groups.iter().flat_map(|group| self.direct_members(*group));
        IndexSet::<_>::from_iter(hosts).into_iter().collect()
    }

    /// A host's groups other than `all`, lowest precedence first.
    pub fn groups_of(&self, host: HostId) -> Vec<&Group> {
        let ids = self.ancestry(self.host(host).groups.iter().copied());
        let ids = ids.into_iter().filter(|id| *id != ALL);
        let mut groups: Vec<_> = ids.map(|id| self.group(id)).collect();
        groups.sort_by_key(|group| (group.depth, group.priority, &group.name));
        groups
    }

    /// These groups and every group above them.
    pub fn ancestry(&self, groups: impl IntoIterator<Item = GroupId>) -> IndexSet<GroupId> {
        self.walk(groups, |group| &group.parents)
    }

    fn walk(
        &self,
        start: impl IntoIterator<Item = GroupId>,
        next: fn(&Group) -> &IndexSet<GroupId>,
    ) -> IndexSet<GroupId> {
        let mut seen: IndexSet<_> = start.into_iter().collect();
        let mut done = 0;
        while let Some(&group) = seen.get_index(done) {
            seen.extend(next(self.group(group)));
            done += 1;
        }
        seen
    }
}
