//! The flags that most subcommands share, and what they resolve to.

use std::path::Path;

use clap::ValueEnum;
use itertools::Itertools;

use super::usage;
use super::vault::VaultArgs;
use kspray_contract::Registry;
use kspray_data::error::Kind;
use kspray_data::settings;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Map, Result, Source, Text, Value, bail, files, map, warnings, yaml};
use kspray_modules::foreign::{Library, SearchPaths};
use kspray_project::config;
use kspray_project::inventory::{self, HostId, Inventory};
use kspray_project::playbook::{self, Loader, key_value};
use kspray_project::vars::{self, FactCache, Store};
use kspray_template::{Dialect, Templar};

const SYSTEM_INVENTORY: &str = "/etc/ansible/hosts";

#[derive(Clone, Debug, clap::Args)]
pub struct ProjectArgs {
    /// An inventory file, folder or script, or a comma-separated list of hosts
    #[arg(short, long, alias = "inventory-file", value_name = "SOURCE")]
    pub inventory: Vec<String>,
    /// Keep only the hosts that match this pattern, or that @FILE lists
    #[arg(short, long, value_name = "PATTERN")]
    pub limit: Option<String>,
    /// Variables that win over all others: key=value, YAML, JSON or @FILE
    #[arg(short, long, value_name = "VARS")]
    pub extra_vars: Vec<String>,
    /// Follow the rules of this ansible-core [default: 2.22]
    #[arg(long, value_name = "VERSION", env = "KSPRAY_ANSIBLE_VERSION")]
    pub ansible_version: Option<Dialect>,
    /// Print more; repeat for more still
    #[arg(short, long, action = clap::ArgAction::Count)]
    pub verbose: u8,
    #[command(flatten)]
    vault: VaultArgs,
}

pub struct Project {
    /// Ansible's settings by their documented names.
    pub config: Map,
    pub templar: Templar,
    pub extra_vars: Map,
    pub inventory: Inventory,
    /// What `--limit` leaves, if it was given.
    pub limit: Option<Vec<HostId>>,
    pub limit_pattern: Option<String>,
    /// With any `@FILE` unread.
    limit_as_typed: Option<String>,
    pub sources: Vec<String>,
    /// The built-in playbooks that the given ones are, import or were copied from.
    pub built_in: Vec<String>,
}

/// By the environment or ansible.cfg.
pub fn chosen_dialect(config: &Map) -> Result<Option<Dialect>> {
    let named = std::env::var("KSPRAY_ANSIBLE_VERSION")
        .ok()
        .or_else(|| settings::KSPRAY_ANSIBLE_VERSION.get(config));
    let read = |name: String| {
        Dialect::from_str(&name, false).map_err(|_| {
            let message = format!("the Ansible version must be 2.18, 2.19 or 2.22, not `{name}`");
            usage(message).at(settings::KSPRAY_ANSIBLE_VERSION.place(config))
        })
    };
    named.map(read).transpose()
}

/// Text from the command line, which may be a template.
pub fn typed(text: &str) -> Text {
    Text::from(kspray_data::python::from_characters(text)).trusted()
}

impl ProjectArgs {
    pub fn load(&self, for_cluster: bool) -> Result<Project> {
        self.load_for(&[], for_cluster)
    }

    /// The plugins beside these playbooks may be needed to read the inventory.
    pub fn load_for(&self, playbooks: &[String], for_cluster: bool) -> Result<Project> {
        let config = config::load()?;
        crate::report::choose_colours(&config)?;
        crate::report::choose_cows(&config);
        kspray_host::Source::choose_diff_limit(&config);
        let templar = Templar::new(
            (self.ansible_version.or(chosen_dialect(&config)?)).unwrap_or_default(),
            self.vault.keyring(&config)?,
            config.clone(),
        );
        let plugins = templar.plugins();
        plugins.set_command_line(super::invocation::flags(&config));
        let paths = playbooks.iter().map(files::expand_home);
        for playbook in paths.filter(|path| path.is_file()) {
            plugins.add_folder(&playbook.join(".."));
        }
        let mut extra_vars = Map::new();
        for argument in &self.extra_vars {
            let variables = read_extra_vars(argument, templar.keyring())?;
            if merges_maps(&config) {
                extra_vars.merge_deeply(&variables)
            } else {
                extra_vars.merge(&variables)
            }
        }
        let sources = match settings::DEFAULT_HOST_LIST.get(&config) {
            _ if !self.inventory.is_empty() => self.inventory.clone(),
            Some(configured) => configured,
            None if Path::new(SYSTEM_INVENTORY).exists() => vec![SYSTEM_INVENTORY.into()],
            None => Vec::new(),
        };
        let built_in = built_in(playbooks, &config, &templar, &extra_vars);
        let options = inventory::Options {
            sources: sources.clone(),
            layout: kspray_cluster::LAYOUT,
            applies_layout: for_cluster || !built_in.is_empty(),
            config: config.clone(),
        };
        let inventory = Inventory::load_with(&options, &extra_vars, &templar)?;
        let typed = self.limit.as_deref().filter(|pattern| !pattern.is_empty());
        let limit_pattern = typed.map(expand_limit).transpose()?;
        let limit = limit_pattern.as_deref().map(|it| inventory.select(it));
        let limit = limit.transpose()?;
        if limit.as_ref().is_some_and(Vec::is_empty) && !inventory.hosts().is_empty() {
            bail!("--limit `{}` leaves no host", typed.unwrap_or_default());
        }
        Ok(Project {
            config,
            templar,
            extra_vars,
            inventory,
            limit,
            limit_pattern,
            limit_as_typed: self.limit.clone(),
            sources,
            built_in,
        })
    }
}

fn built_in(
    playbooks: &[String],
    config: &Map,
    templar: &Templar,
    extra_vars: &Map,
) -> Vec<String> {
    let options = playbook::Options {
        collections_path: settings::COLLECTIONS_PATHS.folders(config),
        variables: extra_vars.clone(),
        ..Default::default()
    };
    let no_modules = Box::new(Library::new(Registry::default(), SearchPaths::default()));
    Loader::new(templar.clone(), no_modules, options).marks(playbooks, kspray_cluster::MARK)
}

fn merges_maps(config: &Map) -> bool {
    settings::DEFAULT_HASH_BEHAVIOUR.get(config).as_deref() == Some("merge")
}

pub fn read_extra_vars(argument: &str, keyring: &Keyring) -> Result<Map> {
    if let Some(path) = argument.strip_prefix('@').map(files::expand_home) {
        return vars::as_variables(yaml::load(&files::normalize(&path), keyring)?, &path);
    }
    if argument.starts_with(['/', '.']) {
        let message = "--extra-vars takes a file only with `@` before its name";
        return Err(usage(message));
    }
    // The argument may hold a password, so errors never quote it.
    let source = Source::keep("--extra-vars", argument.to_owned(), true);
    if argument.starts_with(['{', '[']) {
        return vars::as_variables(yaml::parse_argument(source)?, &source.path)
            .map_err(|error| error.of_kind(Kind::Usage));
    }
    let split = key_value::split(&typed(argument).at(source.place(1, 1)))?;
    if split.rest.is_some() {
        let warning =
            Error::new("--extra-vars has a word that is not `key=value`, and it has no effect");
        warnings::warn(warning.hint(
            "put quotes around a value that holds spaces, and `@` before the name of a file",
        ));
    }
    Ok(split.pairs)
}

/// Replaces each `@FILE` with the hosts that it lists.
fn expand_limit(pattern: &str) -> Result<String> {
    let expand = |part: &str| match part.trim().strip_prefix('@') {
        Some(path) => Ok(Keyring::default()
            .read_source(&files::expand_home(path))?
            .text
            .split_whitespace()
            .map(|host| format!("{host},"))
            .collect()),
        None => Ok(part.to_owned()),
    };
    pattern
        .split(',')
        .map(expand)
        .process_results(|mut parts| parts.join(","))
}

impl Project {
    /// The name of a host that is spelled alike takes the place of `hint`.
    pub fn no_such_host(&self, name: &str, hint: Option<&str>) -> Error {
        let mut error = Error::new(format!("the inventory has no host `{name}`"));
        error.hint = hint.map(String::from);
        let hosts = self.inventory.hosts().into_iter();
        error.suggest(name, hosts.map(|host| self.inventory.name(host)))
    }

    /// `variables` are known before any host is.
    pub fn loader(&self, modules: Registry, variables: &Map) -> Loader {
        let config = &self.config;
        let mut known = self.extra_vars.clone();
        known.merge(variables);
        let options = playbook::Options {
            roles_path: settings::DEFAULT_ROLES_PATH.folders(config),
            collections_path: settings::COLLECTIONS_PATHS.folders(config),
            overrides: vec![self.inventory.folder().join("roles")],
            uses_built_in: !self.built_in.is_empty(),
            variables: known,
            private_role_vars: settings::DEFAULT_PRIVATE_ROLE_VARS.is_on(&self.config),
        };
        let library = Box::new(Library::new(modules, SearchPaths::of(config)));
        Loader::new(self.templar.clone(), library, options)
    }

    pub fn store(&self) -> Result<Store> {
        let source = |source: &String| {
            if source.contains(',') {
                source.into()
            } else {
                Value::from(files::normalize(&files::expand_home(source)).as_path())
            }
        };
        let python = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
            .map(|folder| folder.join("python3"))
            .find(|path| path.is_file());
        let mut magic = map! {
            "ansible_check_mode" => false,
            "ansible_config_file" => settings::CONFIG_FILE.get(&self.config),
            "ansible_inventory_sources" => self.sources.iter().map(source).collect::<Value>(),
            "ansible_playbook_python" => python.as_deref().unwrap_or(Path::new("/usr/bin/python3")),
            "ansible_run_tags" => vec!["all"],
            "ansible_skip_tags" => Vec::<Value>::new(),
            "ansible_version" => self.templar.dialect().version(),
        };
        if let Some(pattern) = &self.limit_as_typed {
            magic.insert("ansible_limit", pattern);
        }
        let cache = FactCache::choose(&self.config, self.templar.plugins())?;
        let mut store = Store::new(self.inventory.clone(), magic, cache)?;
        store.extra = self.extra_vars.clone();
        store.merges_maps = merges_maps(&self.config);
        store.injects_facts = settings::INJECT_FACTS_AS_VARS.value(&self.config);
        Ok(store)
    }
}
