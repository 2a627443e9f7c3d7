//! A host's variables: a stack of shared layers in Ansible's order of precedence.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::graph::{ALL, Group, IMPLICIT};
use super::settings::Level;
use super::vars_folder::{Files, Locked, VarsFolder};
use super::{HostId, Inventory, Layer, placement};
use kspray_data::{Map, Result, Value};
use kspray_template::Variables;

#[derive(Clone, Default)]
pub struct Stack {
    /// Lowest precedence first, none of them empty.
    pub layers: Vec<Layer>,
    locked: Option<Locked>,
    merge_maps: bool,
}

impl Stack {
    pub fn push(&mut self, origin: &str, variables: Map) {
        self.add(&Layer::new(origin, variables));
    }

    fn add(&mut self, layer: &Layer) {
        if !layer.variables.is_empty() {
            self.layers.push(layer.clone());
        }
    }

    fn add_files(&mut self, files: Option<&Files>) {
        if let Some(files) = files {
            files.layers.iter().for_each(|layer| self.add(layer));
            self.locked = self.locked.take().or(files.locked.clone());
        }
    }

    pub fn readable(&self) -> Result<()> {
        self.locked
            .as_ref()
            .map_or(Ok(()), |locked| Err(locked.error.clone()))
    }

    /// All layers as one map, for listing.
    pub fn flatten(&self) -> Result<Map> {
        self.readable()?;
        let mut flat = Map::new();
        for layer in &self.layers {
            combine(&mut flat, &layer.variables, self.merge_maps);
        }
        Ok(flat)
    }
}

impl Variables for Stack {
    fn get(&self, name: &str) -> Option<Value> {
        let layers = self.layers.iter().rev();
        let mut found = layers.filter_map(|layer| layer.variables.get(name));
        let top = found.next()?;
        let (true, Value::Map(top)) = (self.merge_maps, top) else {
            return Some(top.clone());
        };
        let below: Vec<_> = found.map_while(Value::as_map).collect();
        let mut merged = Map::new();
        for map in below.into_iter().rev().chain([top]) {
            merged.merge_deeply(map);
        }
        Some(merged.into())
    }

    fn names(&self) -> Vec<String> {
        let names = self.layers.iter().flat_map(|layer| layer.variables.names());
        names.unique().map(String::from).collect()
    }
}

/// Lays `over` on `base`; with `hash_behaviour = merge`, also within the maps that both hold.
pub fn combine(base: &mut Map, over: &Map, merge_maps: bool) {
    if merge_maps {
        base.merge_deeply(over)
    } else {
        base.merge(over)
    }
}

/// Whether a stack includes `group_vars` and `host_vars`.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    InlineOnly,
    WithFiles,
}

impl Inventory {
    /// A host's variable by Ansible's precedence, not rendered. Also gives `inventory_hostname`,
    /// `inventory_hostname_short`, `inventory_file`, `inventory_dir` and `group_names`. A hot path.
    pub fn variable(&self, host: HostId, name: &str) -> Option<Value> {
        let stack = self.stack(host);
        match &stack.locked {
            // The vault might define any name, so each use fails as the vault does.
            Some(locked) if name != "inventory_hostname" => {
                Some(Value::Encrypted(locked.vault.clone()))
            }
            _ => stack.get(name),
        }
    }

    /// Fails if one of the host's files of variables cannot be decrypted.
    pub fn check_unlocked(&self, host: HostId) -> Result<()> {
        self.stack(host).readable()
    }

    /// Every layer behind `variable`, lowest precedence first.
    pub fn layers(&self, host: HostId) -> Vec<Layer> {
        self.stack(host).layers.clone()
    }

    /// The variables of the group `all`, for a delegate that the inventory does not know.
    pub fn common_variable(&self, name: &str) -> Option<Value> {
        self.group_stack(Some(self.graph.group(ALL)), &[], Reach::WithFiles)
            .get(name)
    }

    pub(super) fn stack(&self, host: HostId) -> &Stack {
        self.graph.host(host).stack.get_or_init(|| {
            let mut stack = self.written_stack(host, Reach::WithFiles);
            if self.is_cluster() {
                let written = stack.layers.into_iter();
                stack.layers = written.flat_map(placement::with_login).collect();
                stack.layers.splice(..0, self.route(host, &stack));
            }
            Arc::new(stack)
        })
    }

    /// What the user's files and sources say of a host, with nothing derived from it.
    pub(super) fn written_stack(&self, host: HostId, reach: Reach) -> Stack {
        let groups = self.graph.groups_of(host);
        let mut stack = self.group_stack(Some(self.graph.group(ALL)), &groups, reach);
        self.add_own_layers(&mut stack, host, reach);
        let identity = self.identity(host, &groups);
        stack.push("what the inventory knows of the host", identity);
        stack
    }

    pub(super) fn add_own_layers(&self, stack: &mut Stack, host: HostId, reach: Reach) {
        let host = self.graph.host(host);
        let inline = host.variables.clone();
        stack.push("variables of the host in the inventory", inline);
        let (sources, playbook) = self.vars_folders(reach);
        for folder in sources.iter().chain(playbook) {
            stack.add_files(folder.hosts.get(&host.name));
        }
    }

    pub(super) fn group_stack(
        &self,
        all: Option<&Group>,
        groups: &[&Group],
        reach: Reach,
    ) -> Stack {
        let mut stack = Stack {
            merge_maps: self.settings.merge_maps,
            ..Stack::default()
        };
        let (sources, playbook) = self.vars_folders(reach);
        for level in &self.settings.precedence {
            let (groups, folders) = match level {
                Level::AllInline => (all.as_slice(), None),
                Level::GroupsInline => (groups, None),
                Level::AllBesideSources => (all.as_slice(), Some(sources)),
                Level::AllBesidePlaybook => (all.as_slice(), Some(playbook)),
                Level::GroupsBesideSources => (groups, Some(sources)),
                Level::GroupsBesidePlaybook => (groups, Some(playbook)),
            };
            let Some(folders) = folders else {
                groups.iter().for_each(|group| stack.add(&group.inline));
                continue;
            };
            for (folder, group) in itertools::iproduct!(folders, groups) {
                stack.add_files(folder.groups.get(&group.name));
            }
        }
        stack
    }

    fn vars_folders(&self, reach: Reach) -> (&[VarsFolder], &[VarsFolder]) {
        match reach {
            Reach::InlineOnly => (&[], &[]),
            Reach::WithFiles => (&self.beside_sources, self.beside_playbook.as_slice()),
        }
    }

    fn identity(&self, host: HostId, groups: &[&Group]) -> Map {
        let name = self.name(host);
        let short = match name.split_once('.') {
            Some((first, _)) if name.parse::<IpAddr>().is_err() => first,
            _ => name,
        };
        let mut identity = kspray_data::map! {
            "inventory_hostname" => name.clone(),
            "inventory_hostname_short" => short,
            "group_names" => groups.iter().map(|group| group.name.clone()).sorted().collect::<Value>(),
        };
        if host != IMPLICIT {
            let file = self.graph.host(host).file.as_deref();
            identity.insert("inventory_file", file);
            let absolute = file.filter(|file| file.is_absolute());
            identity.insert("inventory_dir", absolute.and_then(Path::parent));
        }
        identity
    }
}
