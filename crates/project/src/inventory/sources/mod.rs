//! Tells what kind of source each `-i` is, and reads it.

mod aws;
mod azure;
mod config;
mod constructed;
mod construction;
mod generator;
mod ini;
mod machine;
mod openstack;
pub mod program;
mod reader;
mod script;
mod terraform;
mod toml;
mod vagrant;
mod yaml;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::vars_folder::VarsFolder;
use super::{Inventory, names};
use kspray_data as data;
use kspray_data::{Error, Map, Result, Source, Value, bail, files, settings};
use kspray_template::Templar;
pub use machine::Record;
use reader::Reader;
pub use reader::{map_text, mapping, only_keys};

/// Folders in an inventory that hold something other than hosts.
const NOT_SOURCES: [&str; 3] = ["group_vars", "host_vars", "vars_plugins"];

/// A section, or a host with or without variables.
static INI_START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\[[\w.:-]+\]|\w[\w.:\[\]-]*)(\s*(#|$)|\s+\w+=)").expect("a valid regex")
});
static INVENTORY_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(hosts|inventory)(\.(ini|ya?ml|json))?$").expect("a valid regex")
});
static YAML_START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(---|%YAML|\{|\S+:(\s|$))").expect("a valid regex"));

pub fn read_all(inventory: &mut Inventory, templar: &Templar) -> Result<()> {
    let sources = inventory.options.sources.clone();
    let path_of = |source: &String| files::normalize(&files::expand_home(source));
    // All are known first, since `constructed` may read the variables beside a later source.
    for path in sources.iter().map(path_of).filter(|path| path.exists()) {
        let folder = if path.is_dir() {
            &path
        } else {
            path.parent().unwrap_or(&path)
        };
        templar.plugins().add_folder(folder);
        inventory
            .beside_sources
            .push(VarsFolder::open(folder.to_owned(), "the inventory")?);
    }
    if let Some(first) = inventory.beside_sources.first() {
        inventory.folder = first.path().to_owned();
    }
    for source in sources.iter().filter(|source| !source.is_empty()) {
        let path = path_of(source);
        if path.exists() {
            read_path(inventory, &path, templar)?;
        } else {
            read_source(inventory, |inventory| {
                if !source.contains(',') {
                    return Err(missing(source, &path));
                }
                read_host_list(Reader::new(inventory, Path::new(source), templar), source);
                Ok(())
            })?;
        }
    }
    if !inventory.has_source
        && settings::INVENTORY_UNPARSED_IS_FAILED.is_on(&inventory.options.config)
    {
        bail!("no inventory was parsed, which `unparsed_is_failed` forbids");
    }
    let empty = std::mem::take(&mut inventory.empty_sources);
    if inventory.options.applies_layout && inventory.graph.hosts().next().is_none() {
        return Error::all(empty);
    }
    empty.into_iter().for_each(data::warnings::warn);
    Ok(())
}

/// Where the user has asked to pass over a source that cannot be read, none of it counts.
fn read_source(
    inventory: &mut Inventory,
    read: impl FnOnce(&mut Inventory) -> Result<()>,
) -> Result<()> {
    let is_strict = settings::INVENTORY_ANY_UNPARSED_IS_FAILED.value(&inventory.options.config);
    let before = (!is_strict).then(|| inventory.clone());
    match read(inventory) {
        Ok(()) => inventory.has_source = true,
        Err(error) => {
            *inventory = before.ok_or_else(|| error.clone())?;
            data::warnings::warn(error.during("Unable to parse an inventory source"));
        }
    }
    Ok(())
}

fn missing(source: &str, path: &Path) -> Error {
    let siblings = path.parent().and_then(|folder| files::list(folder).ok());
    let siblings = siblings.iter().flatten().map(|it| files::name(it));
    let hint = format!("if that is a host's name, end it with a comma: -i {source},");
    Error::new(format!("the inventory `{source}` does not exist"))
        .hint(hint)
        .suggest(&files::name(path), siblings)
}

fn read_host_list(mut reader: Reader, list: &str) {
    let addresses = list.split(',').map(str::trim);
    for address in addresses.filter(|address| !address.is_empty()) {
        let (name, port) = names::split_port(address);
        let host = reader.host(name, port);
        reader.join(super::graph::UNGROUPED, host);
    }
}

fn read_path(inventory: &mut Inventory, path: &Path, templar: &Templar) -> Result<()> {
    if path.is_dir() {
        read_folder(inventory, path, templar)
    } else {
        read_source(inventory, |inventory| {
            read_file(Reader::new(inventory, path, templar), path)
        })
    }
}

fn read_folder(inventory: &mut Inventory, folder: &Path, templar: &Templar) -> Result<()> {
    let mut paths = files::list(folder)?;
    let names: Vec<_> = paths.iter().map(|path| files::name(path)).collect();
    let has_vagrantfile = names.iter().any(|name| name == "Vagrantfile");
    if has_vagrantfile || terraform::is_working_folder(&names) {
        let (read, marker): (fn(&mut Reader, &Path) -> _, _) = match has_vagrantfile {
            true => (vagrant::read, "Vagrantfile"),
            false => (terraform::read_working_folder, terraform::LOCAL_STATE),
        };
        let marker = folder.join(marker);
        read_source(inventory, |inventory| {
            read(&mut Reader::new(inventory, &marker, templar), folder)
        })?;
        // Such a folder is full of other things, so only what is named as an inventory is one.
        paths.retain(|path| path.is_file() && INVENTORY_NAME.is_match(&files::name(path)));
    }
    for path in paths {
        let name = files::name(&path);
        let endings = &inventory.settings.ignored_endings;
        let patterns = &inventory.settings.ignored_patterns;
        let ignored = name.starts_with('.')
            || name.ends_with(".tfstate.backup")
            || NOT_SOURCES.contains(&name.as_str())
            || endings.iter().any(|ending| name.ends_with(ending))
            || patterns.iter().any(|pattern| pattern.is_match(&name));
        if ignored || is_spec(&path, inventory, templar) {
            continue;
        }
        read_path(inventory, &path, templar).map_err(|error| match path.is_dir() {
            true => error,
            false => error.note(format!(
                "each file in an inventory folder is a source; to skip `{name}`, add it to `inventory_ignore_patterns` in ansible.cfg"
            )),
        })?;
    }
    Ok(())
}

fn is_spec(path: &Path, inventory: &Inventory, templar: &Templar) -> bool {
    let specs = inventory.options.layout.specs;
    specs.contains(&files::name(path).as_str())
        && data::yaml::load(path, templar.keyring())
            .is_ok_and(|top| top.get("apiVersion").is_some())
}

fn read_file(mut reader: Reader, path: &Path) -> Result<()> {
    if script::is_script(path) {
        if !reader.inventory.settings.runs_scripts {
            let shown = files::shown(path);
            return Err(Error::parse(format!("the inventory {shown} is a program"))
                .hint("add `script` to `enable_plugins` in ansible.cfg to run it"));
        }
        return script::read(&mut reader, path);
    }
    let source = reader.templar.keyring().read_source(path)?;
    if let Some(state) = terraform::state_in(source)? {
        return terraform::read_state(&mut reader, &state);
    }
    let ending = path.extension().unwrap_or_default();
    if ending.eq_ignore_ascii_case("toml") {
        return yaml::read(&mut reader, &toml::groups(source)?);
    }
    let result = if is_yaml(source, &reader) {
        read_yaml(&mut reader, source)
    } else {
        ini::read(&mut reader, source)
    };
    result.map_err(|error| match source.text.starts_with("#!") {
        true => error.hint(format!(
            "if this is a script, make it executable: chmod +x {}",
            files::shown(path)
        )),
        false => error,
    })
}

/// Ansible tries each format in turn. Going by the first line gives the same choice, and one error.
fn is_yaml(source: &Source, reader: &Reader) -> bool {
    let mut lines = source.text.lines().map(str::trim);
    let first = lines
        .find(|line| !line.is_empty() && !line.starts_with(['#', ';']))
        .unwrap_or_default();
    let name = files::name(&source.path);
    let named_so = reader.inventory.settings.is_named_as_yaml(&name);
    YAML_START.is_match(first) || (named_so && !INI_START.is_match(first))
}

fn read_yaml(reader: &mut Reader, source: &'static Source) -> Result<()> {
    let top = data::yaml::parse(source)?;
    let top =
        reader::mapping(&top, "an inventory").map_err(|error| error.at(source.place(1, 1)))?;
    match top.get("plugin").and_then(Value::as_text) {
        Some(plugin) => read_plugin(reader, plugin, &top, &source.path),
        None => yaml::read(reader, &top),
    }
}

type Plugin = fn(&mut Reader, &Map) -> Result<()>;

/// Finds an option that only Ansible's own plugin has, in a form that has an effect.
type Beyond = fn(&Map) -> Option<&'static str>;

/// Each by its short name, and the collection that Ansible has it in.
const PLUGINS: [(&str, &str, Plugin, Beyond); 5] = [
    ("constructed", "ansible.builtin", constructed::read, |_| {
        None
    }),
    ("generator", "ansible.builtin", generator::read, |_| None),
    ("aws_ec2", "amazon.aws", aws::read, aws::beyond),
    ("azure_rm", "azure.azcollection", azure::read, azure::beyond),
    (
        "openstack",
        "openstack.cloud",
        openstack::read,
        openstack::beyond,
    ),
];

fn read_plugin(reader: &mut Reader, plugin: &data::Text, config: &Map, file: &Path) -> Result<()> {
    for (name, collection, read, beyond) in PLUGINS {
        let full_name = plugin.derive(format!("{collection}.{name}"));
        if plugin.as_str() != name && *plugin != full_name {
            continue;
        }
        let Some(option) = beyond(config) else {
            return read(reader, config).map_err(|error| error.at(plugin.place()));
        };
        return read_in_python(reader, &full_name, file, || {
            Error::parse(format!("this `{option}` needs Ansible's own `{full_name}`"))
                .at(config.place_of(option))
        });
    }
    let known = PLUGINS.map(|(name, ..)| name);
    let unknown = || {
        Error::parse(format!("kspray has no inventory plugin `{plugin}`"))
            .at(plugin.place())
            .note(format!("it has {}", known.join(", ")))
            .suggest(plugin, known)
    };
    read_in_python(reader, plugin, file, unknown)
}

fn read_in_python(
    reader: &mut Reader,
    plugin: &data::Text,
    file: &Path,
    unknown: impl FnOnce() -> Error,
) -> Result<()> {
    let plugins = reader.templar.plugins();
    let place = plugin.place();
    plugins.require(kspray_python::Kind::Inventory, plugin, place, unknown)?;
    let listing = plugins.inventory(plugin, file).map_err(|it| it.at(place))?;
    script::read_listing(reader, &listing, file)
}
