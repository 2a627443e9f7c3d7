//! The kernel's name for the machine, its resolver and its SSH host keys.

use itertools::Itertools;

use super::Reading;
use kspray_data::{Map, Value, map};

pub fn platform(reading: &Reading, facts: &mut Map) {
    let kernel = |name: &str| reading.text(&format!("/proc/sys/kernel/{name}"));
    let (node, machine) = (kernel("hostname"), reading.section("machine"));
    let entry = reading.section("names").lines().next().unwrap_or_default();
    let names = entry.split_whitespace().skip(1);
    let fqdn = names.find_or_first(|it| it.contains('.')).unwrap_or(node);
    let bits = match reading.section("bits") {
        "" if machine.contains("64") || machine == "s390x" => "64",
        "" => "32",
        bits => bits,
    };
    let is_i386 = machine.starts_with('i') && machine.ends_with("86");
    facts.merge(&map! {
        "system" => kernel("ostype"),
        "kernel" => kernel("osrelease"),
        "kernel_version" => kernel("version"),
        "machine" => machine,
        "architecture" => if is_i386 { "i386" } else { machine },
        "userspace_bits" => bits,
        "fqdn" => fqdn,
        "hostname" => node.split('.').next(),
        "nodename" => node,
        "domain" => fqdn.split_once('.').map_or("", |(_, domain)| domain),
    });
    if is_i386 || machine == "x86_64" {
        let architecture = if bits == "64" { "x86_64" } else { "i386" };
        facts.insert("userspace_architecture", architecture);
    }
    if let Some(id) = reading.file("/etc/machine-id") {
        facts.insert("machine_id", id);
    }
}

pub fn dns(reading: &Reading, facts: &mut Map) {
    let (mut dns, mut servers) = (Map::new(), Vec::new());
    for line in reading.text("/etc/resolv.conf").lines() {
        match line.split_whitespace().collect_vec().as_slice() {
            ["nameserver", addresses @ ..] => {
                servers.extend_from_slice(addresses);
                dns.insert("nameservers", servers.clone())
            }
            ["domain", name, ..] => dns.insert("domain", *name),
            [key @ ("search" | "sortlist"), words @ ..] => dns.insert(*key, words.to_vec()),
            ["options", words @ ..] => {
                let options = words.iter().map(|word| flag_or_value(word, ':'));
                dns.insert("options", Map::from_iter(options))
            }
            _ => None,
        };
    }
    facts.insert("dns", dns);
}

/// A bare word stands for `true`.
pub fn flag_or_value(word: &str, separator: char) -> (&str, Value) {
    word.split_once(separator)
        .map_or((word, true.into()), |(name, value)| (name, value.into()))
}

pub fn host_keys(reading: &Reading, facts: &mut Map) {
    for name in ["dsa", "rsa", "ecdsa", "ed25519"] {
        let line = reading.text(&format!("/etc/ssh/ssh_host_{name}_key.pub"));
        if let Some((kind, key)) = line.split_whitespace().next_tuple() {
            facts.insert(format!("ssh_host_key_{name}_public"), key);
            facts.insert(format!("ssh_host_key_{name}_public_keytype"), kind);
        }
    }
}
