//! Mounted file systems and how full they are.

use std::collections::HashMap;

use itertools::Itertools;

use super::Reading;
use super::storage::Links;
use kspray_data::{Map, Value, map};

/// A line of fstab or /proc/mounts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub device: String,
    pub path: String,
    pub fstype: String,
    pub options: String,
    pub dump: String,
    pub passno: String,
}

const ESCAPES: [(&str, &str); 4] = [
    ("\\", r"\134"),
    (" ", r"\040"),
    ("\t", r"\011"),
    ("\n", r"\012"),
];

impl Entry {
    pub fn parse(line: &str) -> Option<Self> {
        let unescape = |word: &str| {
            let decode = |word: String, (plain, code): &(&str, &str)| word.replace(code, plain);
            ESCAPES.iter().rev().fold(word.to_owned(), decode)
        };
        let mut words = line
            .split_ascii_whitespace()
            .take_while(|word| !word.starts_with('#'))
            .map(unescape);
        let (device, path, fstype) = words.next_tuple()?;
        let [options, dump, passno] =
            ["defaults", "0", "0"].map(|default| words.next().unwrap_or_else(|| default.into()));
        Some(Self {
            device,
            path,
            fstype,
            options,
            dump,
            passno,
        })
    }

    pub fn line(&self) -> String {
        let encode = |word: String, (plain, code): &(&str, &str)| word.replace(plain, code);
        let escape = |word: &String| ESCAPES.iter().fold(word.clone(), encode);
        [
            &self.device,
            &self.path,
            &self.fstype,
            &self.options,
            &self.dump,
            &self.passno,
        ]
        .map(escape)
        .join(" ")
    }
}

/// What is known of file systems besides their entries.
pub struct Details<'a> {
    usage: HashMap<&'a str, Map>,
    links: Links<'a>,
    /// The kernel's name for each device under /dev/mapper.
    mapped: HashMap<&'a str, &'a str>,
}

impl<'a> Details<'a> {
    pub fn of(reading: &'a Reading) -> Self {
        let devices = reading.files_between("/sys/block/", "/dm/name");
        let name = |device: &str| reading.text(&format!("/sys/block/{device}/dm/name"));
        Self {
            usage: reading.section("usage").lines().filter_map(usage).collect(),
            links: Links::of(reading),
            mapped: devices.map(|device| (name(device), device)).collect(),
        }
    }

    pub fn describe(&self, entry: &Entry) -> Map {
        let name = entry.device.rsplit('/').next().unwrap_or_default();
        let linked = self.links.uuid(self.mapped.get(name).unwrap_or(&name));
        let uuid = entry.device.strip_prefix("UUID=").or(linked);
        let mut facts = map! {
            "mount" => &entry.path,
            "device" => &entry.device,
            "fstype" => &entry.fstype,
            "options" => &entry.options,
            "dump" => entry.dump.parse().unwrap_or(0),
            "passno" => entry.passno.parse().unwrap_or(0),
            "uuid" => uuid,
        };
        facts.merge(self.usage.get(&*entry.path).unwrap_or(&Map::new()));
        facts
    }
}

fn usage(line: &str) -> Option<(&str, Map)> {
    let mut words = line.splitn(6, ' ');
    let (size, blocks, free_blocks, inodes, free_inodes) = words
        .by_ref()
        .map_while(|word| word.parse::<u64>().ok())
        .next_tuple()?;
    let usage = map! {
        "size_total" => size.saturating_mul(blocks),
        "size_available" => size.saturating_mul(free_blocks),
        "block_size" => size,
        "block_total" => blocks,
        "block_available" => free_blocks,
        "block_used" => blocks.saturating_sub(free_blocks),
        "inode_total" => inodes,
        "inode_available" => free_inodes,
        "inode_used" => inodes.saturating_sub(free_inodes),
    };
    Some((words.next()?, usage))
}

pub fn mounts(reading: &Reading, facts: &mut Map) {
    let details = Details::of(reading);
    let all = reading.section("mounts").lines().filter_map(Entry::parse);
    let entries = all.filter(|entry| entry.fstype != "none");
    let describe = |entry| {
        let mut facts = details.describe(&entry);
        if facts.get("uuid") == Some(&Value::Null) {
            facts.insert("uuid", "N/A");
        }
        facts
    };
    facts.insert("mounts", entries.map(describe).collect_vec());
}

#[cfg(test)]
mod tests {
    use super::Entry;

    #[test]
    fn any_path_survives_being_written_and_read() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let path = (0..6).map(|_| {
                random
                    .choice([" ", "\t", "\n", "\\", "040", "134", "é", "#"])
                    .unwrap()
            });
            let entry = Entry {
                path: ["/"].into_iter().chain(path).collect(),
                ..Entry::parse("a b c").unwrap()
            };
            assert_eq!(Entry::parse(&entry.line()), Some(entry));
        }
    }
}
