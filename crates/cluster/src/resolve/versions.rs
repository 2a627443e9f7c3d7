//! Which release of each part a cluster runs.

use std::str::FromStr;

use itertools::Itertools;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Problems;
use crate::parts::PARTS;
use crate::spec;
use crate::version::Version;
use kspray_data::Result;

const OLDEST_KUBERNETES: Version = Version(1, 32, 0);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Versions {
    pub kubernetes: Version,
    pub etcd: Version,
    pub containerd: Version,
    pub runc: Version,
    pub cni_plugins: Version,
    /// Two or three numbers, spelled as Docker does: `18.09.3`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub docker: Option<String>,
}

impl Versions {
    pub(super) fn docker_series(&self) -> Option<(u32, u32)> {
        self.docker
            .as_ref()?
            .split('.')
            .filter_map(|number| number.parse::<u32>().ok())
            .next_tuple()
    }
}

pub(super) fn resolve(
    spec: &spec::Spec,
    runtime: &str,
    applied: Option<&Versions>,
    problems: &mut Problems,
) -> Versions {
    let given = &spec.versions;
    let mut read = |name: &str, given: &Option<String>, oldest: Version| {
        let field = format!("versions.{name}");
        match given.as_deref().map(Version::from_str)? {
            Ok(version) if version >= oldest => return Some(version),
            Ok(version) => problems.add(
                &field,
                format!("{name} {version} is too old for kspray"),
                format!("use {oldest} or newer"),
            ),
            Err(error) => problems.add(
                &field,
                error,
                format!("give all three numbers, as in {oldest}"),
            ),
        }
        None
    };
    for (index, release) in given.through.iter().enumerate() {
        let name = format!("through.{index}");
        read(&name, &Some(release.clone()), OLDEST_KUBERNETES);
    }
    let kubernetes = read("kubernetes", &given.kubernetes, OLDEST_KUBERNETES)
        .or(applied.map(|applied| applied.kubernetes))
        .unwrap_or(PARTS.program("kubernetes"));
    let versions = Versions {
        kubernetes,
        etcd: read("etcd", &given.etcd, Version(3, 5, 11))
            .or(applied.map(|applied| applied.etcd))
            .unwrap_or(PARTS.series(kubernetes).etcd),
        containerd: read("containerd", &given.containerd, Version(1, 7, 0))
            .or(applied.map(|applied| applied.containerd))
            .unwrap_or(PARTS.program("containerd")),
        runc: read("runc", &given.runc, Version(1, 1, 0))
            .or(applied.map(|applied| applied.runc))
            .unwrap_or(PARTS.program("runc")),
        cni_plugins: read("cniPlugins", &given.cni_plugins, Version(1, 1, 0))
            .or(applied.map(|applied| applied.cni_plugins))
            .unwrap_or(PARTS.program("cniPlugins")),
        docker: if runtime == "docker" {
            let applied = applied.and_then(|applied| applied.docker.as_ref());
            docker(given.docker.as_ref().or(applied), problems)
        } else {
            None
        },
    };

    let installs =
        matches!(runtime, "containerd" | "docker") && spec.containerd.skip_install != Some(true);
    if !PARTS.knows(kubernetes) && installs && given.containerd.is_none() && applied.is_none() {
        problems.add(
            "versions.kubernetes",
            format!("kspray knows no containerd version for Kubernetes {kubernetes}"),
            "use an older Kubernetes or a newer kspray, or choose one in `versions.containerd`",
        );
    }
    // The kubelet asks the runtime for its cgroup driver, and loses its fallback in 1.38.
    if installs
        && runtime == "containerd"
        && kubernetes >= Version(1, 38, 0)
        && versions.containerd.0 < 2
    {
        problems.add(
            "versions.containerd",
            format!(
                "Kubernetes {kubernetes} cannot use containerd {}",
                versions.containerd
            ),
            format!("use {}", PARTS.program("containerd")),
        );
    }
    let today = jiff::ZonedDateTime::now().date();
    for (part, doubt, hint) in doubts(&versions, installs, today) {
        problems.warn(&format!("versions.{part}"), doubt, hint);
    }
    versions
}

/// The part, what speaks against its version, and what to do.
fn doubts(
    versions: &Versions,
    installs_runtime: bool,
    today: Date,
) -> Vec<(&'static str, String, String)> {
    let Versions {
        kubernetes,
        containerd,
        runc,
        ..
    } = *versions;
    let remedy = |part| {
        let default = PARTS.program(part);
        format!(
            "the default is {default}; `kspray run upgrade` moves a running cluster towards it, unless the spec pins another"
        )
    };
    let mut parts = vec![("kubernetes", kubernetes)];
    if installs_runtime {
        parts.extend([("containerd", containerd), ("runc", runc)]);
    }
    let mut doubts = Vec::new();
    for (part, version) in parts {
        if let Some(end) = PARTS.end_of_life(part, version).filter(|end| *end < today) {
            let doubt =
                format!("{part} {version} gets no more security fixes: its life ended on {end}");
            doubts.push((part, doubt, remedy(part)));
        }
    }
    let recommended = &PARTS.series(kubernetes).containerd;
    let fits = recommended
        .last()
        .is_some_and(|newest| *newest <= containerd)
        || (recommended.iter())
            .any(|oldest| oldest.series() == containerd.series() && *oldest <= containerd);
    if !PARTS.knows(kubernetes) {
        let doubt = format!("Kubernetes {kubernetes} is newer than this kspray, and untested");
        doubts.push(("kubernetes", doubt, "look for a newer kspray".into()));
    } else if installs_runtime && !fits {
        let doubt = format!("containerd {containerd} is untested with Kubernetes {kubernetes}");
        doubts.push(("containerd", doubt, remedy("containerd")));
    }
    doubts
}

fn docker(given: Option<&String>, problems: &mut Problems) -> Option<String> {
    let Some(given) = given else {
        problems.add(
            "containerRuntime",
            "Docker's version is required",
            "add it, as in `versions: {docker: \"28.3\"}`",
        );
        return None;
    };
    let release = given
        .trim_start_matches(['v', 'V'])
        .split(['-', '+', '~'])
        .next()
        .unwrap_or_default();
    let numbers: Result<Vec<u32>, _> = release.split('.').map(str::parse).collect();
    match numbers.as_deref() {
        Ok([major, minor, patch @ ..]) if patch.len() <= 1 => {
            // From 17 to 20, the numbers were a year and a month.
            let digits = if (17..=20).contains(major) { 2 } else { 1 };
            let patch = patch.iter().map(|patch| format!(".{patch}")).join("");
            Some(format!("{major}.{minor:0digits$}{patch}"))
        }
        _ => {
            problems.add(
                "versions.docker",
                format!("`{given}` is not a version of Docker"),
                "write it like `28.3` or `20.10.24`",
            );
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::tests::resolved;

    #[test]
    fn refuses_containerd_1_where_the_kubelet_would() {
        let with = |kubernetes| {
            resolved(
                &format!("versions: {{kubernetes: {kubernetes}, containerd: 1.7.28}}"),
                None,
            )
        };
        assert!(with("1.37.4").is_ok() && with("1.38.0").is_err());
    }

    #[test]
    fn warns_of_ended_and_unfit_versions() {
        for (given, today, expected) in [
            ("", "2026-12-30", ""),
            ("kubernetes: 1.37.4", "2026-12-30", ""),
            ("kubernetes: 1.34.3", "2026-10-27", ""),
            ("kubernetes: 1.34.3", "2026-10-28", "ended on 2026-10-27"),
            (
                "kubernetes: 1.35.8, containerd: 2.1.9",
                "2026-12-30",
                "containerd 2.1.9 gets no more",
            ),
            (
                "containerd: 2.1.9",
                "2026-01-01",
                "untested with Kubernetes 1.36",
            ),
            (
                "kubernetes: 1.50.0, containerd: 2.3.4",
                "2026-12-30",
                "newer than this kspray",
            ),
        ] {
            let cluster = resolved(&format!("versions: {{{given}}}"), None).unwrap();
            let found = doubts(&cluster.settings.versions, true, today.parse().unwrap());
            assert_eq!(found.len(), usize::from(!expected.is_empty()), "{found:?}");
            assert!(found.iter().all(|it| it.1.contains(expected)), "{found:?}");
        }
    }
}
