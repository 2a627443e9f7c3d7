//! The distribution's name, version and family, spelt as Ansible spells them.

use super::{Reading, pairs};
use kspray_data::{Map, map};

pub const SCRIPT: &str =
    "want /etc/os-release /usr/lib/os-release /etc/debian_version /etc/redhat-release";
pub const LSB_SCRIPT: &str =
    "want /etc/lsb-release; section lsb; has lsb_release && lsb_release -a";

/// The `ID` of os-release, the name, and the family.
const KNOWN: &[(&str, &str, &str)] = &[
    ("debian", "Debian", "Debian"),
    ("raspbian", "Debian", "Debian"),
    ("ubuntu", "Ubuntu", "Debian"),
    ("linuxmint", "Linux Mint", "Debian"),
    ("pop", "Pop!_OS", "Debian"),
    ("rhel", "RedHat", "RedHat"),
    ("centos", "CentOS", "RedHat"),
    ("rocky", "Rocky", "RedHat"),
    ("almalinux", "AlmaLinux", "RedHat"),
    ("ol", "OracleLinux", "RedHat"),
    ("fedora", "Fedora", "RedHat"),
    ("amzn", "Amazon", "RedHat"),
    ("openEuler", "openEuler", "RedHat"),
    ("sles", "SLES", "Suse"),
    ("sles_sap", "SLES_SAP", "Suse"),
    ("opensuse-leap", "openSUSE Leap", "Suse"),
    ("opensuse-tumbleweed", "openSUSE Tumbleweed", "Suse"),
    ("alpine", "Alpine", "Alpine"),
    ("arch", "Archlinux", "Archlinux"),
    ("flatcar", "Flatcar", "Flatcar"),
];

fn bracketed(text: &str) -> Option<&str> {
    Some(text.split_once('(')?.1.split_once(')')?.0)
}

pub fn distribution(reading: &Reading, facts: &mut Map) {
    let fallback = reading.text("/usr/lib/os-release");
    let os_release = pairs(reading.file("/etc/os-release").unwrap_or(fallback), '=');
    let field = |name| os_release.get(name).copied();
    let known = |id: &str| KNOWN.iter().find(|(own, ..)| *own == id);
    let id = field("ID").unwrap_or_default();
    let known_name = known(id).map(|(_, name, _)| *name);
    let name = known_name.or(field("NAME")).unwrap_or("OtherLinux");
    let relatives = field("ID_LIKE").unwrap_or_default().split(' ');
    let mut families = [id].into_iter().chain(relatives).filter_map(|id| match id {
        "suse" => Some("Suse"),
        _ => Some(known(id)?.2),
    });
    let family = families.next().unwrap_or(name);

    let debian_version = reading.file("/etc/debian_version");
    let mut red_hat_words = reading.text("/etc/redhat-release").split(' ');
    let red_hat_number = red_hat_words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let version = match (id, field("VERSION_ID")) {
        ("debian", Some(major)) => debian_version
            .filter(|full| full.starts_with(major))
            .unwrap_or(major),
        ("centos", Some(major)) => red_hat_number.map_or(major, |full| {
            full.match_indices('.')
                .nth(1)
                .map_or(full, |(end, _)| &full[..end])
        }),
        (_, version) => version.unwrap_or("NA"),
    };
    let (major, minor) = version.split_once('.').unwrap_or((version, ""));
    let is_stream = field("NAME") == Some("CentOS Stream");
    let release = match id {
        _ if is_stream => "Stream",
        "sles" | "sles_sap" if minor.is_empty() => "0",
        _ if family == "Suse" => minor,
        _ => field("VERSION_CODENAME")
            .or(field("VERSION").and_then(bracketed))
            .unwrap_or("NA"),
    };
    let (variety, path) = match id {
        _ if is_stream => ("CentOS", "/etc/centos-release"),
        "ol" => (name, "/etc/oracle-release"),
        "alpine" => (name, "/etc/alpine-release"),
        "arch" => (name, "/etc/arch-release"),
        "amzn" | "flatcar" => (name, "/etc/os-release"),
        _ if family == "Debian" => (family, "/etc/os-release"),
        _ if family == "Suse" => ("SUSE", "/etc/os-release"),
        _ if red_hat_number.is_some() => ("RedHat", "/etc/redhat-release"),
        _ => ("NA", "/etc/os-release"),
    };
    facts.merge(&map! {
        "distribution" => name,
        "distribution_version" => version,
        "distribution_major_version" => major,
        "distribution_release" => release,
        "distribution_file_variety" => variety,
        "distribution_file_path" => path,
        "distribution_file_parsed" => true,
        "os_family" => family,
    });
    if id == "debian" && !minor.is_empty() {
        facts.insert("distribution_minor_version", minor);
    }
}

pub fn lsb(reading: &Reading, facts: &mut Map) {
    let printed = pairs(reading.section("lsb"), ':');
    let file = pairs(reading.text("/etc/lsb-release"), '=');
    let mut lsb = Map::new();
    for (name, label) in [
        ("id", "Distributor ID"),
        ("description", "Description"),
        ("release", "Release"),
        ("codename", "Codename"),
    ] {
        let key = format!("DISTRIB_{}", name.to_uppercase());
        let Some(value) = printed.get(label).or(file.get(&*key)) else {
            continue;
        };
        lsb.insert(name, *value);
        if name == "release" {
            lsb.insert("major_release", value.split('.').next());
        }
    }
    facts.insert("lsb", lsb);
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// Each case is what ansible-core 2.19 reported, then the files that it was given.
    #[test]
    fn distributions_are_named_as_ansible_names_them() {
        for case in include_str!("distribution_cases.txt").split("\n\n") {
            let (expected, files) = case.split_once('\n').unwrap();
            let mut facts = Map::new();
            distribution(
                &Reading::parse(&format!("\n@files\n{files}"), "@"),
                &mut facts,
            );
            let names = [
                "",
                "_version",
                "_major_version",
                "_release",
                "_file_variety",
                "_file_path",
            ]
            .map(|end| format!("distribution{end}"));
            let found = names
                .iter()
                .map(String::as_str)
                .chain(["os_family"])
                .map(|name| facts.get(name).unwrap())
                .join("|");
            assert_eq!(found, expected);
        }
    }
}
