//! Each provider's instances, joined with the separate resources that give them addresses.

use std::collections::HashMap;
use std::net::IpAddr;

use super::super::machine::{Machine, Record};
use super::state::Resource;
use crate::inventory::placement::{LOGIN_KEY, Layout};
use kspray_data::{Map, Value};

/// Resources that attach a public address: their type, the address's attribute, and those that
/// may name an instance or a port. Associations come first, since they are never out of date.
const ATTACHMENTS: [(&str, &str, &[&str]); 6] = [
    (
        "openstack_compute_floatingip_associate_v2",
        "floating_ip",
        &["instance_id"],
    ),
    (
        "openstack_networking_floatingip_associate_v2",
        "floating_ip",
        &["port_id"],
    ),
    (
        "aws_eip_association",
        "public_ip",
        &["instance_id", "network_interface_id"],
    ),
    (
        "openstack_compute_floatingip_v2",
        "address",
        &["instance_id"],
    ),
    (
        "openstack_networking_floatingip_v2",
        "address",
        &["port_id"],
    ),
    ("aws_eip", "public_ip", &["instance", "network_interface"]),
];

/// Resources that say which instance a port is in: their type, and the two attributes.
const PORTS: [(&str, &str, &str); 3] = [
    ("openstack_networking_port_v2", "id", "device_id"),
    (
        "openstack_compute_interface_attach_v2",
        "port_id",
        "instance_id",
    ),
    (
        "aws_network_interface_attachment",
        "network_interface_id",
        "instance_id",
    ),
];

/// Attributes that become variables. The rest may hold secrets, such as `user_data`.
const SHOWN: [&str; 20] = [
    "public_dns",
    "datacenter",
    "image",
    "labels",
    "machine_type",
    "server_type",
    "id",
    "ami",
    "availability_zone",
    "flavor_name",
    "image_name",
    "instance_type",
    "key_name",
    "key_pair",
    "location",
    "region",
    "resource_group_name",
    "size",
    "tags",
    "zone",
];

#[derive(Default)]
struct Links<'a> {
    /// By lower-case id, since Azure spells one id in several ways.
    by_id: HashMap<String, &'a Value>,
    /// By the id of an instance or a port.
    public: HashMap<&'a str, IpAddr>,
    ports: HashMap<&'a str, Vec<&'a str>>,
}

pub fn machines(resources: &[Resource], layout: &Layout) -> Vec<Machine> {
    let links = Links::new(resources);
    let machine = |resource: &Resource| {
        let values = resource.values;
        let mut machine = match resource.kind {
            "openstack_compute_instance_v2" => openstack(values, &links),
            "aws_instance" | "aws_spot_instance_request"
                if values.text("instance_state") != Some("terminated") =>
            {
                aws(values, &links)
            }
            "azurerm_linux_virtual_machine" | "azurerm_virtual_machine" => azure(values, &links),
            "hcloud_server" => hetzner(values, resources, layout),
            "google_compute_instance" | "google_compute_instance_from_template" => {
                google(values, layout)
            }
            _ => return None,
        };
        let mut shown = picked(&SHOWN, |key| values.get(key));
        shown.insert("address", &resource.address);
        machine.variables.insert("terraform", shown);
        machine.id = resource.address.clone();
        Some(machine)
    };
    let managed = resources.iter().filter(|resource| resource.managed);
    managed.filter_map(machine).collect()
}

fn picked<'a>(keys: &[&str], get: impl Fn(&str) -> Option<&'a Value>) -> Map {
    keys.iter()
        .filter_map(|key| Some((*key, get(key)?)))
        .collect()
}

impl<'a> Links<'a> {
    fn new(resources: &[Resource<'a>]) -> Self {
        let mut links = Links::default();
        let of_kind = |kind| {
            let own = resources.iter().filter(move |it| it.kind == kind);
            own.map(|resource| resource.values)
        };
        for values in resources.iter().map(|resource| resource.values) {
            if let Some(id) = values.text("id") {
                links.by_id.insert(id.to_lowercase(), values);
            }
        }
        let mut attached = std::collections::HashSet::new();
        for (kind, address, targets) in ATTACHMENTS {
            for values in of_kind(kind) {
                let targets: Vec<_> = targets.iter().filter_map(|key| values.text(key)).collect();
                if let Some(address) = values.address(address)
                    && !targets.is_empty()
                    && attached.insert(address)
                {
                    for target in targets {
                        links.public.entry(target).or_insert(address);
                    }
                }
            }
        }
        for (kind, port, instance) in PORTS {
            for (port, instance) in
                of_kind(kind).filter_map(|values| values.text(port).zip(values.text(instance)))
            {
                links.ports.entry(instance).or_default().push(port);
            }
        }
        links
    }

    /// The address attached to the instance, to one of its `own_ports`, or to a port that names it.
    fn attached(
        &self,
        instance: Option<&'a str>,
        own_ports: impl IntoIterator<Item = &'a str>,
    ) -> Option<IpAddr> {
        let other_ports = instance.and_then(|id| self.ports.get(id));
        let other_ports = other_ports.into_iter().flatten().copied();
        let mut ids = instance.into_iter().chain(own_ports).chain(other_ports);
        ids.find_map(|id| self.public.get(id)).copied()
    }

    fn resource(&self, id: &str) -> Option<&'a Value> {
        self.by_id.get(&id.to_lowercase()).copied()
    }
}

/// What the configuration sets, over what the provider last saw.
fn metadata(values: &Value, seen: &str, set: &str) -> Map {
    let mut metadata = values.entries(seen);
    metadata.merge(&values.entries(set));
    metadata
}

fn openstack<'a>(values: &'a Value, links: &Links<'a>) -> Machine {
    let networks = values.items("network");
    let fixed = networks
        .iter()
        .flat_map(|network| ["fixed_ip_v4", "fixed_ip_v6"].map(|key| network.address(key)));
    let mut fixed: Vec<_> = fixed.flatten().collect();
    let access = values.address("access_ip_v4");
    if fixed.is_empty() {
        fixed.extend(access.or(values.address("access_ip_v6")));
    }
    let ports = networks.iter().filter_map(|network| network.text("port"));
    let mut holders = [values].into_iter().chain(networks);
    let floating = links
        .attached(values.text("id"), ports)
        .or_else(|| holders.find_map(|holder| holder.address("floating_ip")))
        .or(access.filter(|access| !fixed.contains(access)));
    let name = values.text("name").unwrap_or_default().to_owned();
    let mut machine = Machine {
        name,
        metadata: metadata(values, "all_metadata", "metadata"),
        ..Machine::default()
    };
    machine.take_addresses(fixed, floating);
    machine
}

fn aws<'a>(values: &'a Value, links: &Links<'a>) -> Machine {
    let id = values.text("spot_instance_id").or(values.text("id"));
    let metadata = metadata(values, "tags_all", "tags");
    let name = metadata.get("Name").and_then(Value::as_str).or(id);
    let first_ipv6 = values.items("ipv6_addresses").first();
    let ipv6 = || first_ipv6?.as_str()?.parse().ok();
    let elastic = links.attached(id, values.text("primary_network_interface_id"));
    Machine {
        name: name.unwrap_or_default().to_owned(),
        metadata,
        private: values.address("private_ip").or_else(ipv6),
        // The instance's own attribute keeps the address that an elastic one replaced.
        public: elastic.or(values.address("public_ip")),
        ..Machine::default()
    }
}

fn azure(values: &Value, links: &Links) -> Machine {
    let primary = values.text("primary_network_interface_id");
    let listed = values.items("network_interface_ids").iter();
    let settings: Vec<_> = itertools::chain(primary, listed.filter_map(Value::as_str))
        .filter_map(|id| links.resource(id))
        .flat_map(|interface| interface.items("ip_configuration"))
        .collect();
    let public = settings.iter().find_map(|setting| {
        let resource = links.resource(setting.text("public_ip_address_id")?)?;
        resource.address("ip_address")
    });
    let mut holders = [values].into_iter().chain(settings);
    Machine {
        name: values.text("name").unwrap_or_default().to_owned(),
        metadata: values.entries("tags"),
        private: holders.find_map(|holder| holder.address("private_ip_address")),
        public: public.or(values.address("public_ip_address")),
        ..Machine::default()
    }
}

fn hetzner(values: &Value, resources: &[Resource], layout: &Layout) -> Machine {
    let id = values.get("id").map(Value::to_string);
    // The id is text in a server, and a number in what refers to it.
    let attached = resources.iter().filter(|it| {
        it.kind == "hcloud_server_network" && it.values.get("server_id").map(Value::to_string) == id
    });
    let mut networks = itertools::chain(values.items("network"), attached.map(|it| it.values));
    let mut metadata = values.entries("labels");
    // A label cannot hold a comma.
    if let Some(groups) = metadata.get_mut(layout.groups_key) {
        *groups = groups.to_string().replace('.', ",").into();
    }
    let public = values
        .address("ipv4_address")
        .or(values.address("ipv6_address"));
    Machine {
        name: values.text("name").unwrap_or_default().to_owned(),
        metadata,
        private: networks.find_map(|it| it.address("ip")).or(public),
        public,
        ..Machine::default()
    }
}

fn google(values: &Value, layout: &Layout) -> Machine {
    let interfaces = values.items("network_interface");
    let mut accesses = interfaces.iter().flat_map(|it| it.items("access_config"));
    let mut metadata = metadata(values, "effective_labels", "labels");
    // The rest of its metadata holds keys and start-up scripts.
    let own = values.entries("metadata");
    metadata.merge(&picked(&[layout.groups_key, LOGIN_KEY], |key| own.get(key)));
    Machine {
        name: values.text("name").unwrap_or_default().to_owned(),
        metadata,
        private: interfaces.iter().find_map(|it| it.address("network_ip")),
        public: accesses.find_map(|access| access.address("nat_ip")),
        ..Machine::default()
    }
}
