//! Hosts, groups and their variables.

mod dynamic;
mod graph;
mod listing;
mod names;
mod pattern;
mod placement;
mod routing;
mod settings;
mod sources;
mod variables;
mod vars_folder;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use graph::Graph;
use kspray_data::settings::{INVENTORY_UNPARSED_WARNING, LOCALHOST_WARNING, RUN_VARS_PLUGINS};
use kspray_data::{Error, Map, Result, Value, files, warnings};
use kspray_template::Templar;
pub use listing::Listing;
pub use names::split_port;
pub use placement::Layout;
pub use routing::ROUTE_KEY;
use settings::Settings;
pub use sources::{Record, program};
pub(crate) use sources::{mapping, only_keys};
pub use variables::combine;
use vars_folder::VarsFolder;

/// A host's index. It never changes, also when hosts are added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HostId(pub usize);

#[derive(Clone, Default)]
pub struct Options {
    /// Each `-i`: a file, a folder, a script or a comma-separated list.
    pub sources: Vec<String>,
    pub layout: Layout,
    /// A built-in playbook will run, so `layout` and the `bastion` group apply even without metadata.
    pub applies_layout: bool,
    /// Ansible's settings by their documented names, such as `INVENTORY_IGNORE_EXTS`.
    pub config: Map,
}

/// Variables from one place, such as one `group_vars` file.
#[derive(Clone)]
pub struct Layer {
    /// For `kspray explain`: "group_vars of `web` beside the inventory".
    pub origin: Arc<str>,
    pub variables: Map,
}

impl Layer {
    fn new(origin: impl Into<Arc<str>>, variables: Map) -> Self {
        let origin = origin.into();
        Layer { origin, variables }
    }
}

/// The engine shares it behind an `Arc`, and clones it to add hosts.
#[derive(Clone)]
pub struct Inventory {
    options: Options,
    extra_vars: Map,
    settings: Settings,
    graph: Graph,
    folder: PathBuf,
    /// `group_vars` and `host_vars` beside each source.
    beside_sources: Vec<VarsFolder>,
    beside_playbook: Option<VarsFolder>,
    /// Some source has been read.
    has_source: bool,
    /// Some host says where it belongs in its metadata.
    has_metadata: bool,
    /// Some source is a cloud, Terraform or Vagrant.
    has_machines: bool,
    /// What to say of each such source that gave no machine.
    empty_sources: Vec<Error>,
    gateway: Option<routing::Gateway>,
    /// What `add_host` and `group_by` did, to do again after a refresh.
    additions: Vec<dynamic::Addition>,
    groups: OnceLock<Value>,
}

impl Inventory {
    /// Always holds the implicit `localhost` too, which `all` and `hosts` leave out.
    pub fn load(options: &Options, templar: &Templar) -> Result<Inventory> {
        Self::load_with(options, &Map::new(), templar)
    }

    /// As `load`, with the `-e` variables that a source's expressions and the bastion's may use.
    pub fn load_with(options: &Options, extra_vars: &Map, templar: &Templar) -> Result<Inventory> {
        Self::load_into(Graph::new(), options, extra_vars, templar)
    }

    fn load_into(
        graph: Graph,
        options: &Options,
        extra_vars: &Map,
        templar: &Templar,
    ) -> Result<Inventory> {
        let mut inventory = Inventory {
            options: options.clone(),
            extra_vars: extra_vars.clone(),
            settings: Settings::read(&options.config, templar.dialect())?,
            graph,
            folder: files::normalize(Path::new(".")),
            beside_sources: Vec::new(),
            beside_playbook: None,
            has_source: false,
            has_metadata: false,
            has_machines: false,
            empty_sources: Vec::new(),
            gateway: None,
            additions: Vec::new(),
            groups: OnceLock::new(),
        };
        sources::read_all(&mut inventory, templar)?;
        inventory.place_by_metadata(templar)?;
        if inventory.is_cluster() {
            inventory.graph.add_layout(&options.layout)?;
        }
        inventory.graph.settle()?;
        inventory.read_vars_files(templar)?;
        inventory.choose_gateway(templar);
        Ok(inventory)
    }

    /// Reads `group_vars` and `host_vars` beside a playbook, in place of the last playbook's.
    pub fn set_playbook_dir(&mut self, folder: &Path, templar: &Templar) -> Result<()> {
        let folder = files::normalize(folder);
        let is_here = |known: &VarsFolder| known.path() == folder;
        if self.beside_playbook.as_ref().is_some_and(is_here) {
            return Ok(());
        }
        // Reading the last source's folder again would only repeat its layers.
        self.beside_playbook = if self.beside_sources.last().is_some_and(is_here) {
            None
        } else {
            Some(VarsFolder::open(folder, "the playbook")?)
        };
        self.read_vars_files(templar)?;
        self.choose_gateway(templar);
        Ok(())
    }

    /// The folder of the first source, or the working folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn hosts(&self) -> Vec<HostId> {
        self.graph.members(graph::ALL)
    }

    /// `localhost`, `127.0.0.1` and `::1` find the implicit host when the inventory has none of them.
    pub fn find(&self, name: &str) -> Option<HostId> {
        self.graph
            .find_host(name)
            .or_else(|| self.graph.find_localhost(name))
    }

    pub fn name(&self, host: HostId) -> &Arc<str> {
        self.graph.host_name(host)
    }

    /// The `groups` variable, built once.
    pub fn groups(&self) -> Value {
        let build = || {
            let entries = self.graph.groups().map(|(id, group)| {
                let members = self.graph.members(id).into_iter();
                let names: Value = members.map(|host| self.name(host).clone()).collect();
                (group.name.clone(), names)
            });
            Value::Map(entries.collect())
        };
        self.groups.get_or_init(build).clone()
    }

    /// For what runs on hosts, which would otherwise look like a success.
    pub fn warn_if_empty(&self) {
        let config = &self.options.config;
        if !self.has_source && INVENTORY_UNPARSED_WARNING.value(config) {
            warnings::warn(Error::new("No inventory was parsed").hint("name one with -i"));
        }
        if self.graph.hosts().next().is_none() && LOCALHOST_WARNING.value(config) {
            warnings::warn(Error::new(
                "the inventory has no hosts, so only localhost is available, and `all` does not match it",
            ));
        }
    }

    pub fn is_from_metadata(&self) -> bool {
        self.has_metadata
    }

    /// Whether group aliases, `ssh_user` and the `bastion` group apply.
    fn is_cluster(&self) -> bool {
        self.options.applies_layout || self.has_metadata
    }

    /// Reads the files of each group and host whose files are not yet read.
    fn read_vars_files(&mut self, templar: &Templar) -> Result<()> {
        let on_demand = RUN_VARS_PLUGINS.value(&self.options.config) != "start";
        let beside_sources = self.beside_sources.iter_mut().map(|it| (it, true));
        let beside_playbook = self.beside_playbook.iter_mut().map(|it| (it, on_demand));
        let (graph, settings) = (&self.graph, &self.settings);
        for (folder, asks_plugins) in beside_sources.chain(beside_playbook) {
            for (_, group) in graph.groups() {
                folder.groups.read(&group.name, settings, templar)?;
            }
            let hosts = || graph.hosts().chain([graph::IMPLICIT]);
            for host in hosts().map(|host| graph.host(host)) {
                folder.hosts.read(&host.name, settings, templar)?;
            }
            if !asks_plugins {
                continue;
            }
            let groups = Vec::from_iter(graph.groups().map(|(_, group)| (&*group.name, None)));
            folder.groups.ask_plugins(groups.into_iter(), templar)?;
            let with_groups = |host: HostId| {
                let groups = graph.groups_of(host).into_iter().map(|group| &*group.name);
                let groups = ["all"].into_iter().chain(groups).collect();
                (&*graph.host(host).name, Some(groups))
            };
            let hosts = Vec::from_iter(hosts()).into_iter().map(with_groups);
            folder.hosts.ask_plugins(hosts, templar)?;
        }
        Ok(())
    }
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
