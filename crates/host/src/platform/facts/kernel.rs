//! The running kernel's parameters, load and security modules.

use itertools::Itertools;

use super::identity::flag_or_value;
use super::{Reading, pairs};
use kspray_data::{Map, map};

pub fn command_line(reading: &Reading, facts: &mut Map) {
    let words = shlex::split(reading.text("/proc/cmdline")).unwrap_or_default();
    let (mut last, mut every) = (Map::new(), Map::new());
    for (name, value) in words.iter().map(|word| flag_or_value(word, '=')) {
        let all = match every.get(name) {
            Some(earlier) if value.as_str().is_some() => {
                earlier.one_or_many().iter().chain([&value]).collect()
            }
            _ => value.clone(),
        };
        every.insert(name, all);
        last.insert(name, value);
    }
    facts.merge(&map! { "cmdline" => last, "proc_cmdline" => every });
}

pub fn fips(reading: &Reading, facts: &mut Map) {
    facts.insert("fips", reading.text("/proc/sys/crypto/fips_enabled") == "1");
}

pub fn apparmor(reading: &Reading, facts: &mut Map) {
    let is_on = reading.exists("/sys/kernel/security/apparmor");
    let status = if is_on { "enabled" } else { "disabled" };
    facts.insert("apparmor", map! { "status" => status });
}

pub fn selinux(reading: &Reading, facts: &mut Map) {
    let config = pairs(reading.text("/etc/selinux/config"), '=');
    let selinux = match reading.file("/sys/fs/selinux/enforce") {
        None => map! { "status" => "disabled" },
        Some(enforce) => map! {
            "status" => "enabled",
            "policyvers" => reading.text("/sys/fs/selinux/policyvers").parse::<i64>().ok(),
            "config_mode" => *config.get("SELINUX").unwrap_or(&"unknown"),
            "mode" => if enforce == "1" { "enforcing" } else { "permissive" },
            "type" => *config.get("SELINUXTYPE").unwrap_or(&"unknown"),
        },
    };
    // Roles test the second to learn whether the first can be believed.
    facts.merge(&map! { "selinux" => selinux, "selinux_python_present" => true });
}

pub fn load(reading: &Reading, facts: &mut Map) {
    let words = reading.text("/proc/loadavg").split(' ');
    let numbers = words.map_while(|word| word.parse::<f64>().ok());
    if let Some((one, five, fifteen)) = numbers.collect_tuple() {
        let averages = map! { "1m" => one, "5m" => five, "15m" => fifteen };
        facts.insert("loadavg", averages);
    }
}

pub fn chroot(reading: &Reading, facts: &mut Map) {
    facts.insert("is_chroot", reading.section("chroot") == "yes");
}
