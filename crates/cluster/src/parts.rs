//! `parts.json`: the default release of each part, and what its files and images must hash to.
//!
//! docs/reference/versions.md says where each figure comes from.

use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::civil::Date;
use serde::Deserialize;

use super::version::Version;

pub static PARTS: LazyLock<Parts> = LazyLock::new(|| {
    serde_json::from_str(include_str!("parts.json")).expect("a test reads parts.json")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    /// The releases that upgrades pass through, oldest first. The last is the default.
    pub programs: HashMap<String, Vec<Version>>,
    /// Likewise.
    pub images: HashMap<String, Vec<String>>,
    series: indexmap::IndexMap<String, Series>,
    /// The last day on which upstream supports each series of a program.
    ends: HashMap<String, HashMap<String, String>>,
    /// By a file's URL, or an image's name. An image's is that of its index.
    sha256: HashMap<String, String>,
}

/// What goes with the Kubernetes releases of one minor version.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Series {
    /// The oldest release of each series that containerd recommends for it.
    pub containerd: Vec<Version>,
    pub etcd: Version,
    pub sandbox: String,
}

fn series_name(version: Version) -> String {
    format!("{}.{}", version.0, version.1)
}

impl Parts {
    pub fn program(&self, name: &str) -> Version {
        *self.programs[name].last().expect("a default")
    }

    pub fn image(&self, name: &str) -> &str {
        self.images[name].last().expect("a default")
    }

    pub fn knows(&self, kubernetes: Version) -> bool {
        self.series.contains_key(&series_name(kubernetes))
    }

    /// A Kubernetes that is newer than this kspray gets what the newest known one does.
    pub fn series(&self, kubernetes: Version) -> &Series {
        let newest = || self.series.values().last().expect("a series");
        let known = self.series.get(&series_name(kubernetes));
        known.unwrap_or_else(newest)
    }

    pub fn end_of_life(&self, program: &str, version: Version) -> Option<Date> {
        let day = self.ends.get(program)?.get(&series_name(version))?;
        day.parse().ok()
    }

    pub fn sha256(&self, url_or_image: &str) -> Option<&str> {
        self.sha256.get(url_or_image).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::architecture::Architecture;
    use crate::artifacts::{Artifact, Machine};
    use crate::resolve::tests::resolved;

    #[test]
    fn has_the_checksum_of_all_that_a_default_cluster_needs() {
        for network in ["flannel", "kubenet", "calico", "cilium"] {
            let cluster = resolved(&format!("networking: {{networkType: {network}}}"), None);
            let settings = cluster.unwrap().settings;
            for architecture in [
                Architecture::Amd64,
                Architecture::Arm64,
                Architecture::Ppc64le,
            ] {
                for machine in Machine::any(&settings, architecture) {
                    for artifact in Artifact::all_for(&settings, machine) {
                        assert!(artifact.sha256().is_some(), "{}", artifact.key());
                    }
                }
            }
        }
    }

    #[test]
    fn is_well_formed() {
        for (name, sha256) in &PARTS.sha256 {
            assert_eq!(hex::decode(sha256).map(|it| it.len()), Ok(32), "{name}");
        }
        assert!(PARTS.programs.values().all(|steps| steps.is_sorted()));
        for day in PARTS.ends.values().flat_map(HashMap::values) {
            assert!(day.parse::<Date>().is_ok(), "{day}");
        }
    }
}
