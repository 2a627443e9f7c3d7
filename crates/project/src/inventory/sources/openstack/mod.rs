//! `plugin: openstack`: servers from Nova, after a login at Keystone.

mod api;
mod clouds;

use itertools::Itertools;

use super::config::{Config, first_on};
use super::construction::Construction;
use super::machine::{self, Machine, Record};
use super::reader::Reader;
use api::Server;
use kspray_data::error::Attempt;
use kspray_data::{Map, Result, Value, warnings};

const OPTIONS: [&str; 12] = [
    "clouds_yaml_path",
    "only_clouds",
    "all_projects",
    "server_filters",
    "inventory_hostname",
    "legacy_groups",
    "private",
    "use_names",
    "only_ipv4",
    "fail_on_errors",
    "expand_hostvars",
    "show_all",
];

pub fn beyond(options: &Map) -> Option<&'static str> {
    first_on(options, &["expand_hostvars", "show_all"])
}

pub fn read(reader: &mut Reader, options: &Map) -> Result<()> {
    let config = Config::new(options, &OPTIONS, reader)?;
    let construction = Construction::new(&config, reader.inventory)?;
    let mut filters = config.map("server_filters")?;
    if config.flag("all_projects", false)? {
        filters.insert("all_tenants", true);
    }
    let clouds = clouds::find(
        &config.texts("clouds_yaml_path"),
        &config.texts("only_clouds"),
        reader.templar.keyring(),
    )?;
    let mut machines = Vec::new();
    for cloud in &clouds {
        let listed = api::list_servers(cloud, &filters);
        match listed.attempt(|| format!("in the cloud `{}`", cloud.name)) {
            Ok(servers) => {
                for server in servers {
                    machines.push(machine(&server, &cloud.name, &config)?);
                }
            }
            Err(error) if config.flag("fail_on_errors", true)? => return Err(error),
            Err(error) => warnings::warn(error),
        }
    }
    // As in Ansible, servers of one name go by their ids, and the name is their group.
    let names = machines.iter().map(|machine| machine.name.clone()).counts();
    for machine in machines.iter_mut().filter(|it| names[&it.name] > 1) {
        let name = std::mem::replace(&mut machine.name, machine.id.clone());
        machine.groups.push(name);
    }
    // Nova lists the newest first, and the first control-plane host should stay the first.
    machines.sort_by(|a, b| a.name.cmp(&b.name));
    let asked = clouds.iter().map(|cloud| &cloud.name).join(", ");
    let renaming = "two clouds lead to one project; choose one with `only_clouds`";
    let hosts = machine::add_all(reader, machines, &format!("OpenStack ({asked})"), renaming)?;
    if config.flag("use_names", false)? {
        for host in &hosts {
            let variables = reader.inventory.graph.host_variables(*host);
            let server = variables.get("openstack");
            let name = server.and_then(|server| server.get("name")).cloned();
            variables.insert("ansible_host", name);
        }
    }
    construction.apply_to_machines(reader, &hosts)
}

fn machine(Server { record, region }: &Server, cloud: &str, config: &Config) -> Result<Machine> {
    let [id, name, zone] = ["id", "name", "OS-EXT-AZ:availability_zone"]
        .map(|key| record.text(key).unwrap_or_default());
    let mut machine = Machine {
        id: id.to_owned(),
        metadata: record.entries("metadata"),
        ..Machine::default()
    };
    match config.text("inventory_hostname").as_deref() {
        None | Some("name") => machine.name = name.to_owned(),
        Some("uuid") => (machine.name, machine.groups) = (id.to_owned(), vec![name.to_owned()]),
        Some(_) => return Err(config.refuse("inventory_hostname", "must be `name` or `uuid`")),
    }
    take_addresses(&mut machine, record, config)?;
    let mut facts = record.as_map().cloned().unwrap_or_default();
    facts.remove("OS-EXT-SRV-ATTR:user_data");
    facts.insert("availability_zone", zone);
    facts.insert("project_id", record.get("tenant_id"));
    let location = kspray_data::map! { "cloud" => cloud, "region_name" => region, "zone" => zone };
    facts.insert("location", location);
    machine.variables.insert("openstack", facts);
    if config.flag("legacy_groups", true)? {
        let groups = legacy_groups(&machine, [cloud, region, zone]);
        machine.groups.extend(groups);
    }
    Ok(machine)
}

fn take_addresses(machine: &mut Machine, record: &Value, config: &Config) -> Result<()> {
    let only_ipv4 = config.flag("only_ipv4", false)?;
    let (mut fixed, mut floating) = (Vec::new(), Vec::new());
    let networks = record.entries("addresses");
    for entry in networks.entries().values().flat_map(Value::one_or_many) {
        let address = entry.address("addr");
        let address = address.filter(|address| address.is_ipv4() || !only_ipv4);
        match entry.text("OS-EXT-IPS:type") {
            Some("floating") => floating.extend(address),
            _ => fixed.extend(address),
        }
    }
    let access = record.address("accessIPv4");
    floating.extend(access.filter(|access| !fixed.contains(access)));
    machine.take_addresses(fixed, floating.first().copied());
    if config.flag("private", false)? && machine.private.is_some() {
        machine.public = None;
    }
    Ok(())
}

/// The groups that Ansible's plugin makes of a server's place and metadata.
fn legacy_groups(machine: &Machine, [cloud, region, zone]: [&str; 3]) -> Vec<String> {
    let places: [&[&str]; 6] = [
        &[cloud],
        &[region],
        &[cloud, region],
        &[zone],
        &[region, zone],
        &[cloud, region, zone],
    ];
    let known = places.iter().filter(|parts| !parts.contains(&""));
    let mut groups: Vec<_> = known.map(|parts| parts.join("_")).collect();
    let named = ["group", "groups"].map(|key| machine.metadata.get(key)?.as_str());
    for names in named.into_iter().flatten() {
        groups.extend(names.split(',').map(|name| name.trim().to_owned()));
    }
    for (key, value) in &machine.metadata {
        groups.push(format!("meta-{key}_{value}"));
    }
    groups.push(format!("instance-{}", machine.id));
    groups
}
