//! The programs that manage packages and services, and Python if it is there.

use itertools::Itertools;

use super::Reading;
use kspray_data::{Map, Value, map};

pub fn package_manager(reading: &Reading, facts: &mut Map) {
    let is_dnf5 = reading.section("dnf5") == "yes";
    let dnf = if is_dnf5 { "dnf5" } else { "dnf" };
    let managers = [
        ("apt", "/usr/bin/apt-get", "Debian"),
        (dnf, "/usr/bin/dnf", "RedHat"),
        ("yum", "/usr/bin/yum", "RedHat"),
        ("zypper", "/usr/bin/zypper", "Suse"),
        ("pacman", "/usr/bin/pacman", "Archlinux"),
        ("apk", "/sbin/apk", "Alpine"),
        ("portage", "/usr/bin/emerge", "Gentoo"),
    ];
    let family = facts.get("os_family").and_then(Value::as_str);
    // A host may have another family's manager too, for building images.
    let found = managers
        .into_iter()
        .filter(|(_, path, _)| reading.exists(path))
        .find_or_first(|(.., own)| Some(*own) == family);
    let name = if reading.exists("/run/ostree-booted") {
        "atomic_container"
    } else {
        found.map_or("unknown", |(name, ..)| name)
    };
    facts.insert("pkg_mgr", name);
}

pub fn service_manager(reading: &Reading, facts: &mut Map) {
    let name = match reading.text("/proc/1/comm") {
        "openrc-init" => "openrc",
        "runit-init" => "runit",
        first if !first.is_empty() && first != "init" && !first.ends_with("sh") => first,
        _ if reading.exists("/run/systemd/system") => "systemd",
        _ if reading.exists("/sbin/openrc") => "openrc",
        _ if reading.exists("/etc/init.d") => "sysvinit",
        _ => "service",
    };
    facts.insert("service_mgr", name);
}

pub fn systemd(reading: &Reading, facts: &mut Map) {
    if let Some((first, features)) = reading.section("systemd").lines().next_tuple() {
        let number = first.split(' ').nth(1);
        let version = number.and_then(|number| number.parse::<i64>().ok());
        let systemd = map! { "version" => version, "features" => features };
        facts.insert("systemd", systemd);
    }
}

pub fn python(reading: &Reading, facts: &mut Map) {
    let Some((path, banner)) = reading.section("python").lines().next_tuple() else {
        return;
    };
    let version = banner.trim_start_matches("Python ");
    let numbers = version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|part| part.parse::<i64>().ok());
    let Some((major, minor, micro)) = numbers.take(3).collect_tuple() else {
        return;
    };
    let parts = map! { "major" => major, "minor" => minor, "micro" => micro, "releaselevel" => "final", "serial" => 0 };
    let listed: Value = parts.iter().map(|(_, part)| part).collect();
    facts.insert("python_version", version);
    facts.insert("python", map! { "executable" => path, "type" => "cpython", "has_sslcontext" => true, "version" => parts, "version_info" => listed });
}
