//! One host's variables at one point of a play, looked up layer by layer and never merged.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;

use super::Store;
use super::store::World;
use crate::inventory::HostId;
use kspray_data::{Map, Place, Result, Value, map};
use kspray_template::{Hosts, Variables};

#[derive(Clone, Default)]
pub struct PlayLayers {
    /// Of the roles whose variables the whole play sees.
    pub role_defaults: Map,
    pub role_vars: Map,
    /// `vars` and `vars_prompt`.
    pub vars: Map,
    pub files: Map,
}

impl PlayLayers {
    pub fn of(vars: &Map) -> Self {
        Self {
            vars: vars.clone(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Default)]
pub struct TaskLayers {
    pub role_defaults: Map,
    pub role_vars: Map,
    /// The task's and its blocks'.
    pub vars: Map,
    pub role_params: Map,
    pub include_params: Map,
    /// The `connection` and `remote_user` keywords, by their variables' names.
    pub connection: Map,
    pub magic: Map,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Host(HostId),
    /// A delegate that the inventory does not know. It has the variables of `all`.
    Stranger,
    /// A play before it has hosts.
    Nobody,
}

#[derive(Clone)]
pub struct View {
    pub store: Arc<Store>,
    pub subject: Subject,
    pub play: Option<Arc<PlayLayers>>,
    pub task: Option<Arc<TaskLayers>>,
    /// `ansible_play_hosts` and its kin.
    pub play_magic: Option<Map>,
    /// Set by earlier items of the running loop.
    pub pending: Option<Map>,
    /// The task's `delegate_to`, by the name that it was given.
    pub delegate: Option<(Arc<str>, Subject)>,
    pub watch: Option<Arc<Watch>>,
}

/// Notes the variables that are looked up, and whose they are.
#[derive(Default)]
pub struct Watch(Mutex<HashMap<Option<HostId>, HashSet<String>>>);

impl Watch {
    fn note(&self, host: Option<HostId>, name: &str) {
        let mut all = self.0.lock();
        let names = all.entry(host).or_default();
        if !names.contains(name) {
            names.insert(name.into());
        }
    }

    pub fn each(&self, mut visit: impl FnMut(Option<HostId>, &str)) {
        for (host, names) in self.0.lock().iter() {
            names.iter().for_each(|name| visit(*host, name));
        }
    }
}

/// One place that defines a variable.
pub struct Definition {
    pub origin: String,
    pub value: Value,
    pub place: Option<Place>,
}

enum Layer<'a> {
    Plain(&'static str, &'a Map),
    Inventory,
}

impl View {
    /// What `hostvars` shows: nothing from any play.
    pub fn of(store: &Arc<Store>, subject: Subject) -> View {
        View {
            store: store.clone(),
            subject,
            play: None,
            task: None,
            play_magic: None,
            pending: None,
            delegate: None,
            watch: None,
        }
    }

    /// Highest precedence first.
    fn layers<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Layer<'a>> {
        let (play, task) = (self.play.as_deref(), self.task.as_deref());
        let host = self.host().and_then(|host| world.hosts.get(&host));
        let with_facts = host.filter(|_| self.store.injects_facts);
        let plain = |(origin, map): (&'static str, Option<&'a Map>)| {
            Some(Layer::Plain(origin, map.filter(|map| !map.is_empty())?))
        };
        let above = [
            ("a magic variable", task.map(|task| &task.magic)),
            ("a magic variable", self.play_magic.as_ref()),
            ("a magic variable", Some(&world.magic)),
            ("extra variables", Some(&self.store.extra)),
            ("an include's parameters", task.map(|it| &it.include_params)),
            ("the role's parameters", task.map(|task| &task.role_params)),
            ("set_fact", self.pending.as_ref()),
            ("set_fact or register", host.map(|host| &host.set)),
            ("include_vars", host.map(|host| &host.included)),
            ("task or block vars", task.map(|task| &task.vars)),
            ("the role's vars", task.map(|task| &task.role_vars)),
            ("vars of a role in the play", play.map(|it| &it.role_vars)),
            ("the play's vars_files", play.map(|play| &play.files)),
            ("the play's vars", play.map(|play| &play.vars)),
            ("facts", with_facts.map(|host| host.facts.returned())),
        ];
        let below = [
            ("the role's defaults", task.map(|task| &task.role_defaults)),
            (
                "defaults of a role in the play",
                play.map(|play| &play.role_defaults),
            ),
        ];
        above
            .into_iter()
            .filter_map(plain)
            .chain([Layer::Inventory])
            .chain(below.into_iter().filter_map(plain))
    }

    fn host(&self) -> Option<HostId> {
        if let Subject::Host(host) = self.subject {
            Some(host)
        } else {
            None
        }
    }

    /// A variable that somebody defined, as opposed to a connection setting's fallback.
    pub fn defined(&self, name: &str) -> Option<Value> {
        if let Some(watch) = &self.watch {
            watch.note(self.host(), name);
        }
        let world = self.store.read();
        let inventory = || match self.subject {
            Subject::Host(host) => world.inventory.variable(host, name),
            Subject::Stranger => world.inventory.common_variable(name),
            Subject::Nobody => None,
        };
        let facts = || Some(world.hosts.get(&self.host()?)?.facts.namespaced());
        match name {
            "groups" => return Some(world.inventory.groups()),
            "ansible_facts" => return Some(facts().cloned().unwrap_or_default().into()),
            "ansible_local" if let Some(local) = facts().and_then(|facts| facts.get(name)) => {
                return Some(local.clone());
            }
            "inventory_hostname" | "inventory_hostname_short" | "group_names" => {
                return inventory();
            }
            _ => {}
        }
        let mut found = self.layers(&world).filter_map(|layer| match layer {
            Layer::Plain(_, map) => map.get(name).cloned(),
            Layer::Inventory => inventory(),
        });
        let mut value = found.next()?;
        while self.store.merges_maps
            && let Value::Map(upper) = &value
            && let Some(Value::Map(mut lower)) = found.next()
        {
            lower.merge_deeply(upper);
            value = lower.into();
        }
        Some(value)
    }

    /// Tasks can read the connection's settings even where no variable sets them.
    fn connection_fallback(&self, name: &str) -> Option<Value> {
        let host = self
            .host()
            .filter(|_| self.task.is_some() && name.starts_with("ansible_"))?;
        let setting = |names: [&str; 2]| {
            names
                .iter()
                .find_map(|name| self.defined(name))
                .or_else(|| self.task.as_ref()?.connection.get(names[0]).cloned())
                .or_else(|| self.store.connection_defaults.get(names[0]).cloned())
        };
        match name {
            "ansible_host" | "ansible_ssh_host" => setting(["ansible_host", "ansible_ssh_host"])
                .or_else(|| Some(self.store.name(host).into())),
            "ansible_user" | "ansible_ssh_user" => setting(["ansible_user", "ansible_ssh_user"]),
            "ansible_port" | "ansible_ssh_port" => setting(["ansible_port", "ansible_ssh_port"]),
            "ansible_ssh_private_key_file" | "ansible_private_key_file" => {
                setting(["ansible_ssh_private_key_file", "ansible_private_key_file"])
            }
            "ansible_connection" => setting([name, name]).or_else(|| Some("ssh".into())),
            "ansible_timeout" => setting([name, name]).or(Some(10.into())),
            "ansible_shell_executable" => {
                setting(["ansible_executable", name]).or_else(|| Some("/bin/sh".into()))
            }
            "ansible_ssh_common_args" | "ansible_ssh_extra_args" => {
                self.store.connection_defaults.get(name).cloned()
            }
            _ => None,
        }
    }

    fn delegated_variables(&self) -> Option<Value> {
        let (name, subject) = self.delegate.clone()?;
        let view = View {
            subject,
            pending: None,
            delegate: None,
            ..self.clone()
        };
        let mut all = map! { "ansible_host" => name.clone() };
        for name in view.names() {
            all.insert(&name, view.get(&name));
        }
        all.insert("inventory_hostname", self.defined("inventory_hostname"));
        Some(map! { name => all }.into())
    }

    /// Every layer with its origin, highest precedence first.
    fn flat_layers(&self) -> Vec<(String, Map)> {
        let world = self.store.read();
        let expand = |layer| match layer {
            Layer::Plain(origin, map) => vec![(origin.to_owned(), map.clone())],
            Layer::Inventory => {
                let layers = self.host().map(|host| world.inventory.layers(host));
                let layers = layers.into_iter().flatten().rev();
                layers
                    .map(|layer| (layer.origin.to_string(), layer.variables))
                    .collect()
            }
        };
        self.layers(&world).flat_map(expand).collect()
    }

    /// Every definition of a variable, the winning one first.
    pub fn definitions(&self, name: &str) -> Vec<Definition> {
        let definition = |(origin, map): (String, Map)| {
            Some(Definition {
                origin,
                value: map.get(name)?.clone(),
                place: map.place_of(name),
            })
        };
        let layers = self.flat_layers().into_iter();
        layers.filter_map(definition).collect()
    }
}

impl Variables for View {
    fn get(&self, name: &str) -> Option<Value> {
        if name == "ansible_delegated_vars" {
            return self.delegated_variables();
        }
        self.defined(name)
            .or_else(|| self.connection_fallback(name))
    }

    fn names(&self) -> Vec<String> {
        let layers = self.flat_layers();
        let special = [
            "inventory_file",
            "inventory_dir",
            "inventory_hostname",
            "inventory_hostname_short",
            "group_names",
            "ansible_facts",
            "groups",
        ];
        let special = special
            .into_iter()
            .filter(|name| self.defined(name).is_some());
        layers
            .iter()
            .rev()
            .flat_map(|(_, map)| map.names())
            .chain(special)
            .unique()
            .map(String::from)
            .collect()
    }

    fn hosts(&self) -> Option<Arc<dyn Hosts>> {
        Some(Arc::new(AllHosts(self.store.clone(), self.watch.clone())))
    }
}

struct AllHosts(Arc<Store>, Option<Arc<Watch>>);

impl Hosts for AllHosts {
    fn names(&self) -> Vec<String> {
        let inventory = &self.0.read().inventory;
        let hosts = inventory.hosts().into_iter().sorted();
        hosts.map(|host| inventory.name(host).to_string()).collect()
    }

    fn variables(&self, host: &str) -> Option<Arc<dyn Variables>> {
        let host = self.0.read().inventory.find(host)?;
        Some(Arc::new(View {
            watch: self.1.clone(),
            ..View::of(&self.0, Subject::Host(host))
        }))
    }

    fn matching(&self, pattern: &str) -> Result<Vec<String>> {
        let inventory = &self.0.read().inventory;
        let hosts = inventory.select(pattern)?.into_iter();
        Ok(hosts.map(|host| inventory.name(host).to_string()).collect())
    }
}
