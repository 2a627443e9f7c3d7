//! `plugin: azure_rm`: virtual machines, through the user's own `az` command and so their login.

use std::process::Command;
use std::sync::Arc;

use super::config::{Config, first_on};
use super::construction::{Construction, evaluate};
use super::machine::{self, Machine, Record};
use super::program;
use super::reader::Reader;
use kspray_data::{Error, Map, Result, Value, warnings};
use kspray_template::Scope;

const OPTIONS: [&str; 11] = [
    "auth_source",
    "subscription_id",
    "include_vm_resource_groups",
    "include_host_filters",
    "exclude_host_filters",
    "default_host_filters",
    "conditional_groups",
    "hostvar_expressions",
    "hostnames",
    "plain_host_names",
    "fail_on_template_errors",
];

const LEFT_TO_ANSIBLE: [&str; 12] = [
    "include_vmss_resource_groups",
    "include_hcivm_resource_groups",
    "include_arc_resource_groups",
    "use_contrib_script_compatible_sanitization",
    "ad_user",
    "password",
    "client_id",
    "secret",
    "tenant",
    "profile",
    "cloud_environment",
    "x509_certificate_path",
];

pub fn beyond(options: &Map) -> Option<&'static str> {
    let login = options.get("auth_source").and_then(Value::as_str);
    let is_plain = options.get("plain_host_names").and_then(Value::to_bool);
    first_on(options, &LEFT_TO_ANSIBLE)
        .or(login
            .filter(|it| !["cli", "auto"].contains(it))
            .and(Some("auth_source")))
        .or((is_plain == Some(false)).then_some("plain_host_names"))
}

pub fn read(reader: &mut Reader, options: &Map) -> Result<()> {
    let config = Config::new(options, &[&OPTIONS[..], &LEFT_TO_ANSIBLE].concat(), reader)?;
    let construction = Construction::new(&config, reader.inventory)?;
    let strict = config.flag("fail_on_template_errors", true)?;
    let mut machines = Vec::new();
    for mut machine in list(&config)?.iter().map(machine) {
        let scope = reader.templar.scope(Arc::new(machine.variables.clone()));
        let is_in_cluster = machine.is_in_cluster(&reader.inventory.options.layout);
        if is_wanted(&machine, is_in_cluster, &scope, &config, strict)? {
            machine.name = chosen_name(&scope, &config).unwrap_or(machine.name);
            machines.push(machine);
        }
    }
    let renaming = "name hosts by something unique: `hostnames: [\"resource_group ~ '-' ~ name\"]`";
    let hosts = machine::add_all(reader, machines, "Azure", renaming)?;
    let compose = config.map("hostvar_expressions")?;
    let own = Construction::of(compose, config.map("conditional_groups")?, strict);
    own.apply_to_machines(reader, &hosts)?;
    construction.apply_to_machines(reader, &hosts)
}

fn list(config: &Config) -> Result<Vec<Value>> {
    let named = config.texts("include_vm_resource_groups");
    let mut groups: Vec<_> = named.into_iter().map(Some).collect();
    if groups.is_empty() || groups.contains(&Some("*".into())) {
        groups = vec![None];
    }
    let mut found = Vec::new();
    for group in groups {
        let mut command = Command::new("az");
        command.args(["vm", "list", "--show-details", "--output", "json"]);
        for (flag, value) in [
            ("--resource-group", group),
            ("--subscription", config.text("subscription_id")),
        ] {
            command.args(value.iter().flat_map(|value| [flag, value]));
        }
        found.extend_from_slice(program::json_output(&mut command)?.one_or_many());
    }
    Ok(found)
}

fn machine(vm: &Value) -> Machine {
    let split = |key| -> Vec<&str> {
        let parts = vm.text(key).into_iter().flat_map(|list| list.split(','));
        parts.map(str::trim).collect()
    };
    let within = |outer, key| vm.get(outer).and_then(|inner| inner.get(key));
    let first_address = |key| split(key).iter().find_map(|address| address.parse().ok());
    let ipv4 = |key| {
        let addresses = split(key).into_iter();
        addresses.filter(|it| !it.contains(':')).collect::<Value>()
    };
    let system = within("storageProfile", "osDisk").and_then(|disk| disk.text("osType"));
    let variables = kspray_data::map! {
        "id" => vm.get("id"),
        "name" => vm.get("name"),
        "vmid" => vm.get("vmId"),
        "location" => vm.get("location"),
        "availability_zone" => vm.get("zones"),
        "resource_group" => vm.text("resourceGroup").map(str::to_lowercase),
        "resource_type" => vm.get("type"),
        "tags" => vm.entries("tags"),
        "powerstate" => vm.text("powerState").map_or("unknown", |state| state.trim_start_matches("VM ")),
        "provisioning_state" => vm.text("provisioningState").map(str::to_lowercase),
        "virtual_machine_size" => within("hardwareProfile", "vmSize"),
        "computer_name" => within("osProfile", "computerName"),
        "image" => within("storageProfile", "imageReference"),
        "os_profile" => kspray_data::map! { "system" => system.map(str::to_lowercase) },
        "creation_time" => vm.get("timeCreated"),
        "private_ipv4_addresses" => ipv4("privateIps"),
        "public_ipv4_addresses" => ipv4("publicIps"),
        "public_dns_hostnames" => split("fqdns"),
    };
    Machine {
        name: vm.text("name").unwrap_or_default().to_owned(),
        id: vm.text("id").unwrap_or_default().to_owned(),
        metadata: vm.entries("tags"),
        private: first_address("privateIps"),
        public: first_address("publicIps"),
        chosen_address: None,
        variables,
        groups: Vec::new(),
    }
}

fn is_wanted(
    machine: &Machine,
    is_in_cluster: bool,
    scope: &Scope,
    config: &Config,
    strict: bool,
) -> Result<bool> {
    let any = |option| -> Result<bool> {
        for filter in config.list(option) {
            match scope.condition(filter) {
                Ok(true) => return Ok(true),
                Err(error) if strict => {
                    return Err(error.during(format!("for the machine `{}`", machine.name)));
                }
                _ => {}
            }
        }
        Ok(false)
    };
    let included = config.get("include_host_filters").is_null() || any("include_host_filters")?;
    if !included || any("exclude_host_filters")? {
        return Ok(false);
    }
    if !config.get("default_host_filters").is_null() {
        return Ok(!any("default_host_filters")?);
    }
    let state = |key| machine.variables.get(key).and_then(Value::as_str);
    let power = state("powerstate").unwrap_or_default();
    let provisioning = state("provisioning_state").unwrap_or_default();
    let is_ready = power == "running" && provisioning == "succeeded";
    if !is_ready && is_in_cluster {
        let message = format!(
            "`{}` is left out: it is {power}, and its provisioning state is {provisioning}",
            machine.name
        );
        warnings::warn(Error::new(message).hint("start it, or set `default_host_filters: []`"));
    }
    Ok(is_ready)
}

/// The first of `hostnames` that gives a name, unless `default` comes before it.
fn chosen_name(scope: &Scope, config: &Config) -> Option<String> {
    let choices = config.list("hostnames").iter();
    choices
        .take_while(|choice| choice.as_str() != Some("default"))
        .filter_map(|choice| evaluate(scope, choice).ok())
        .find(Value::is_truthy)
        .map(|name| name.to_string())
}
