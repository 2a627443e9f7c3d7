//! The container or hypervisor that a host runs in, or is.

use itertools::Itertools;

use super::Reading;
use kspray_data::{Map, map};

pub const SCRIPT: &str =
    "want /run/systemd/container /proc/1/cgroup /proc/modules /proc/xen/capabilities
want /sys/class/dmi/id/product_name /sys/class/dmi/id/sys_vendor /sys/class/dmi/id/bios_vendor
exist /.dockerenv /run/.containerenv /proc/xen /proc/vz /dev/kvm
section container; grep -ao 'container=[[:alnum:]_-]*' /proc/1/environ";

/// Words in the firmware's names, and the hypervisor that they betray.
const HYPERVISORS: &[(&str, &str)] = &[
    ("OpenStack", "openstack"),
    ("KubeVirt", "KubeVirt"),
    ("oVirt", "oVirt"),
    ("RHEV", "RHEV"),
    ("VMware", "VMware"),
    ("HVM domU", "xen"),
    ("Xen", "xen"),
    ("innotek", "virtualbox"),
    ("Parallels", "parallels"),
    ("Virtual Machine", "VirtualPC"),
    ("KVM", "kvm"),
    ("QEMU", "kvm"),
    ("Bochs", "kvm"),
    ("Amazon EC2", "kvm"),
    ("Google", "kvm"),
    ("DigitalOcean", "kvm"),
    ("Hetzner", "kvm"),
    ("Nutanix", "kvm"),
];

pub fn virtualization(reading: &Reading, facts: &mut Map) {
    let variable = reading.section("container").lines().next();
    let inherited = variable.map(|line| line.trim_start_matches("container="));
    let declared = reading.file("/run/systemd/container").or(inherited);
    let groups = reading.text("/proc/1/cgroup");
    let container = match declared {
        Some(name @ ("lxc" | "podman" | "docker")) => Some(name),
        Some(_) => Some("container"),
        None if reading.exists("/.dockerenv") || groups.contains("/docker") => Some("docker"),
        None if reading.exists("/run/.containerenv") => Some("podman"),
        None if groups.contains("/lxc/") => Some("lxc"),
        None => reading.exists("/proc/vz").then_some("openvz"),
    };
    let firmware = ["product_name", "sys_vendor", "bios_vendor"]
        .map(|name| reading.text(&format!("/sys/class/dmi/id/{name}")))
        .join(" ");
    let is_xen_host = reading.text("/proc/xen/capabilities").contains("control_d");
    let hypervisor = HYPERVISORS
        .iter()
        .find(|(word, _)| firmware.contains(word) && !firmware.contains(".metal"))
        .map(|(_, name)| *name);
    let hypervisor = hypervisor.or((reading.exists("/proc/xen") && !is_xen_host).then_some("xen"));
    let guest = container
        .into_iter()
        .chain(container.and(Some("container")))
        .chain(declared)
        .chain(hypervisor)
        .unique()
        .collect_vec();
    let modules = || reading.text("/proc/modules").lines();
    let has_module = |name: &str| modules().any(|line| line.split(' ').next() == Some(name));
    let hosted = [
        ("xen", is_xen_host),
        ("kvm", has_module("kvm") || reading.exists("/dev/kvm")),
        ("virtualbox", has_module("vboxdrv")),
    ];
    let host = hosted
        .into_iter()
        .filter_map(|(name, is_there)| is_there.then_some(name))
        .collect_vec();
    let (kind, role) = match (guest.first(), host.first()) {
        (Some(kind), _) => (*kind, "guest"),
        (_, Some(kind)) => (*kind, "host"),
        _ => ("NA", "NA"),
    };
    facts.merge(&map! {
        "virtualization_type" => kind,
        "virtualization_role" => role,
        "virtualization_tech_guest" => guest,
        "virtualization_tech_host" => host,
    });
}
