//! The variables that outlive a play: the inventory's, the command line's, and what each host has learnt.

use std::collections::HashMap;
use std::sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::{FactCache, Facts};
use crate::inventory::{HostId, Inventory};
use kspray_data::{Map, Result};

const UNPOISONED: &str = "no panic while changing variables";

#[derive(Clone, Default)]
pub struct HostState {
    pub facts: Facts,
    /// From `include_vars`.
    pub included: Map,
    /// From `set_fact` and `register`.
    pub set: Map,
}

pub struct World {
    pub inventory: Inventory,
    pub hosts: HashMap<HostId, HostState>,
    /// Magic variables that are the same for every host, such as `playbook_dir`.
    pub magic: Map,
}

pub struct Store {
    world: RwLock<World>,
    pub extra: Map,
    /// Connection settings from the command line and ansible.cfg, by their variables' names.
    pub connection_defaults: Map,
    /// `hash_behaviour = merge`.
    pub merges_maps: bool,
    /// Facts are also variables of their own.
    pub injects_facts: bool,
    cache: Option<FactCache>,
}

impl Store {
    pub fn new(inventory: Inventory, magic: Map, cache: Option<FactCache>) -> Result<Self> {
        let mut hosts: HashMap<HostId, HostState> = HashMap::new();
        if let Some(cache) = &cache {
            let mut all = inventory.hosts();
            all.extend(inventory.find("localhost"));
            let names: Vec<_> = all.iter().map(|host| &**inventory.name(*host)).collect();
            for (host, facts) in all.iter().zip(cache.read(&names)?) {
                let state = hosts.entry(*host).or_default();
                state.facts.add(&facts.unwrap_or_default());
            }
        }
        Ok(Self {
            world: RwLock::new(World {
                inventory,
                hosts,
                magic,
            }),
            extra: Map::new(),
            connection_defaults: Map::new(),
            merges_maps: false,
            injects_facts: true,
            cache,
        })
    }

    /// Never render a template while holding this: the template would ask for it again.
    pub fn read(&self) -> RwLockReadGuard<'_, World> {
        self.world.read().expect(UNPOISONED)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, World> {
        let world = self.world.write().expect(UNPOISONED);
        kspray_template::hosts_changed();
        world
    }

    pub fn name(&self, host: HostId) -> Arc<str> {
        self.read().inventory.name(host).clone()
    }

    pub fn facts(&self, host: HostId) -> Facts {
        let world = self.read();
        let facts = world.hosts.get(&host).map(|state| state.facts.clone());
        facts.unwrap_or_default()
    }

    pub fn update(&self, host: HostId, change: impl FnOnce(&mut HostState)) {
        change(self.write().hosts.entry(host).or_default());
    }

    pub fn add_facts(&self, host: HostId, facts: &Map) {
        self.update(host, |state| state.facts.add(facts));
        if let Some(cache) = &self.cache {
            cache.write(&self.name(host), Some(self.facts(host).returned()));
        }
    }

    pub fn clear_facts(&self, host: HostId) {
        self.update(host, |state| state.facts = Facts::default());
        if let Some(cache) = &self.cache {
            cache.write(&self.name(host), None);
        }
    }
}
