//! Block devices, LVM, and the host's names on storage networks.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Reading, pairs};
use kspray_data::{Map, Value, map};

/// The names under /dev/disk, by folder and then by device.
pub struct Links<'a>(BTreeMap<(&'a str, &'a str), Vec<&'a str>>);

impl<'a> Links<'a> {
    pub fn of(reading: &'a Reading) -> Self {
        let mut links = BTreeMap::<_, Vec<_>>::new();
        let lines = reading.section("links").lines();
        for (link, target) in lines.filter_map(|line| line.split_once(" -> ")) {
            let mut parts = link.trim_matches('\'').rsplit('/');
            let (name, folder) = parts.next_tuple().unwrap_or_default();
            let device = target.trim_matches('\'').trim_start_matches("../");
            links.entry((folder, device)).or_default().push(name);
        }
        let paths = reading.existing("/sys/block/").into_iter();
        for (device, holder) in paths.filter_map(|path| path.split_once("/holders/")) {
            let device = device.rsplit('/').next().unwrap_or(device);
            links.entry(("holders", device)).or_default().push(holder);
        }
        Self(links)
    }

    const KINDS: [(&'static str, &'static str); 4] = [
        ("ids", "by-id"),
        ("labels", "by-label"),
        ("masters", "holders"),
        ("uuids", "by-uuid"),
    ];

    fn names(&self, folder: &'a str, device: &'a str) -> Vec<&'a str> {
        self.0.get(&(folder, device)).cloned().unwrap_or_default()
    }

    pub fn uuid(&self, device: &'a str) -> Option<&'a str> {
        self.names("by-uuid", device).first().copied()
    }

    fn to(&self, device: &'a str) -> Map {
        Map::from_iter(Self::KINDS.map(|(kind, folder)| (kind, self.names(folder, device))))
    }

    fn all(&self) -> Map {
        let under = |wanted| -> Map {
            let inside = self.0.iter().filter(|((folder, _), _)| *folder == wanted);
            Map::from_iter(inside.map(|((_, device), names)| (*device, names.clone())))
        };
        Map::from_iter(Self::KINDS.map(|(kind, folder)| (kind, under(folder))))
    }
}

fn human(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10) as usize;
    let unit = ["Bytes", "KB", "MB", "GB", "TB", "PB", "EB"][power];
    format!("{:.2} {unit}", bytes as f64 / (1u64 << (10 * power)) as f64)
}

pub fn storage(reading: &Reading, facts: &mut Map) {
    let links = Links::of(reading);
    let disks = reading.files_between("/sys/block/", "/removable");
    let devices = disks.map(|name| (name, disk(reading, &links, name)));
    facts.insert("devices", Map::from_iter(devices));
    facts.insert("device_links", links.all());
    facts.insert("lvm", lvm(reading));
}

fn disk(reading: &Reading, links: &Links, name: &str) -> Map {
    let folder = format!("/sys/block/{name}/");
    let file = |path: &str| reading.file(&format!("{folder}{path}"));
    let sector_size = file("queue/logical_block_size").unwrap_or("512");
    let common = |device: &str, size: Option<&str>| {
        // The kernel counts in 512 bytes, whatever the device does.
        let sectors: u64 = size.and_then(|size| size.parse().ok()).unwrap_or(0);
        let mapped = |holder| {
            reading
                .file(&format!("/sys/block/{holder}/dm/name"))
                .unwrap_or(holder)
        };
        map! {
            "links" => links.to(device),
            "holders" => links.names("holders", device).into_iter().map(mapped).collect_vec(),
            "sectors" => sectors,
            "size" => human(sectors.saturating_mul(512)),
        }
    };
    let partition = |part| {
        let mut facts = common(part, file(&format!("{part}/size")));
        facts.merge(&map! { "start" => file(&format!("{part}/start")), "sectorsize" => sector_size.parse::<i64>().ok(), "uuid" => links.uuid(part) });
        (part, facts)
    };
    let scheduler =
        file("queue/scheduler").and_then(|all| Some(all.split_once('[')?.1.split_once(']')?.0));
    let mut facts = common(name, file("size"));
    facts.merge(&map! {
        "partitions" => reading.files_between(&folder, "/start").map(partition).collect::<Map>(),
        "virtual" => 1,
        "host" => "",
        "removable" => file("removable"),
        "rotational" => file("queue/rotational"),
        "support_discard" => file("queue/discard_granularity"),
        "scheduler_mode" => scheduler.unwrap_or_default(),
        "sectorsize" => sector_size,
    });
    for key in ["vendor", "model", "sas_address", "sas_device_handle"] {
        facts.insert(key, file(&format!("device/{key}")));
    }
    facts
}

fn lvm(reading: &Reading) -> Value {
    if reading.sections("vgs").next().is_none() {
        return "N/A".into();
    }
    let report = |name, columns: &[&str]| -> Map {
        let lines = reading.section(name).lines();
        let rows = lines.filter_map(|line| line.trim().split_once(','));
        let fields = |row: &str| Map::from_iter(columns.iter().copied().zip(row.split(',')));
        rows.map(|(key, rest)| (key, fields(rest))).collect()
    };
    Value::from(map! {
        "vgs" => report("vgs", &["num_pvs", "num_lvs", "size_g", "free_g"]),
        "lvs" => report("lvs", &["vg", "size_g"]),
        "pvs" => report("pvs", &["vg", "size_g", "free_g"]),
    })
}

pub fn iscsi(reading: &Reading, facts: &mut Map) {
    let settings = pairs(reading.text("/etc/iscsi/initiatorname.iscsi"), '=');
    facts.insert("iscsi_iqn", *settings.get("InitiatorName").unwrap_or(&""));
}

pub fn nvme(reading: &Reading, facts: &mut Map) {
    let mut lines = reading.text("/etc/nvme/hostnqn").lines();
    let name = lines.find(|line| line.starts_with("nqn."));
    facts.insert("hostnqn", name.unwrap_or_default());
}

pub fn fibre_channel(reading: &Reading, facts: &mut Map) {
    let ports = reading.files_between("/sys/class/fc_host/", "/port_name");
    let name = |port| reading.text(&format!("/sys/class/fc_host/{port}/port_name"));
    let names = ports.map(|port| name(port).trim_start_matches("0x"));
    facts.insert("fibre_channel_wwn", names.collect_vec());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn partitions_have_sizes_uuids_and_holders() {
        let printed = "\n@links\n'/dev/disk/by-uuid/ab-12' -> '../../sda1'\n\n@exist\n/sys/block/sda/sda1/holders/dm-0\n\n@files\n\
            /sys/block/sda/removable:0\n/sys/block/sda/size:41943040\n/sys/block/sda/sda1/start:2048\n\
            /sys/block/sda/sda1/size:1048576\n/sys/block/dm-0/dm/name:vg-root\n";
        let mut facts = Map::new();
        storage(&Reading::parse(printed, "@"), &mut facts);
        let disk = facts.get("devices").unwrap().get("sda").unwrap();
        let partition = disk.get("partitions").unwrap().get("sda1").unwrap();
        assert_eq!(disk.get("size"), Some(&"20.00 GB".into()));
        assert_eq!(partition.get("size"), Some(&"512.00 MB".into()));
        assert_eq!(partition.get("uuid"), Some(&"ab-12".into()));
        assert_eq!(partition.get("holders"), Some(&vec!["vg-root"].into()));
    }
}
