//! `mount_facts`: every mounted or configured file system.

use itertools::Itertools;

use crate::prelude::*;
use kspray_data::warnings;
use kspray_host::platform::facts::{MountDetails, MountEntry, Reading};

choices! {
    pub enum OnTimeout { Error = "error", Warn = "warn", Ignore = "ignore" }
}

options! {
    /// Describes file systems in the facts `mount_points` and `aggregate_mounts`.
    pub struct MountFacts {
        /// Shell-style patterns for the devices to report.
        devices: Vec<String>,
        /// Shell-style patterns for the types to report.
        fstypes: Vec<String>,
        /// Files to read, or `all`, `static` (fstab) or `dynamic` (the kernel's list). The first entry for a path wins.
        sources: Vec<String> = "all",
        /// Also list every entry, with those that repeat a path.
        include_aggregate_mounts: bool = false,
        /// Seconds to wait for the sizes.
        timeout: f64 = 10.0,
        /// Whether to fail after that, or to leave the sizes out.
        on_timeout: OnTimeout = "error",
        /// The kernel's list is always there.
        mount_binary: Moot<Value>,
    }
}

built_in!(MountFacts);

impl Module for MountFacts {
    const ABOUT: About = About::new("ansible.builtin.mount_facts", "fstypes: [ext4, xfs]")
        .only_observes()
        .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let devices = super::patterns(&self.devices)?;
        let fstypes = super::patterns(&self.fstypes)?;
        let sources = self
            .sources
            .iter()
            .flat_map(|source| match source.as_str() {
                "all" => vec!["/etc/mtab", "/proc/mounts", "/etc/fstab"],
                "dynamic" => vec!["/etc/mtab", "/proc/mounts"],
                "static" => vec!["/etc/fstab"],
                "mount" => vec!["/proc/mounts"],
                path => vec![path],
            });
        let sources = sources.unique().collect_vec();
        let reading = Reading::of_mounts(&sources, self.timeout.ceil() as u64);
        let reading = context.probe(&reading).await?;
        if reading.section("late") == "yes" {
            let error = Error::new(format!(
                "a file system gave no size within {} seconds",
                self.timeout
            ));
            match self.on_timeout {
                OnTimeout::Error => return Err(error),
                OnTimeout::Warn => warnings::warn(error),
                OnTimeout::Ignore => {}
            }
        }
        let details = MountDetails::of(&reading);
        let fits = |patterns: &[glob::Pattern], text: &str| {
            patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(text))
        };
        let (mut points, mut every) = (Map::new(), Vec::new());
        // /etc/mtab is usually a link to /proc/mounts.
        let tables = sources
            .iter()
            .enumerate()
            .map(|(index, source)| (source, reading.section(&format!("source{index}"))));
        for (source, table) in tables.unique_by(|(_, table)| *table) {
            let is_asked =
                |it: &MountEntry| fits(&devices, &it.device) && fits(&fstypes, &it.fstype);
            for line in table.lines() {
                let Some(entry) = MountEntry::parse(line).filter(is_asked) else {
                    continue;
                };
                let mut facts = details.describe(&entry);
                let origin = map! { "source" => *source, "source_data" => line };
                facts.insert("ansible_context", origin);
                if !points.contains(&entry.path) {
                    points.insert(&entry.path, facts.clone());
                }
                every.extend(self.include_aggregate_mounts.then_some(facts));
            }
        }
        Ok(Outcome::unchanged(
            map! { "ansible_facts" => map! { "mount_points" => points, "aggregate_mounts" => every } },
        ))
    }
}
