//! What each kind of host needs, and where upstream publishes it.

use crate::architecture::Architecture;
use crate::hosts::Roles;
use crate::parts::PARTS;
use crate::resolve::{ChartSource, Manifest, Node, Published, Settings, Versions, shown_address};

/// The oldest with which containerd's dynamic build starts.
const CONTAINERD_GLIBC: [u32; 2] = [2, 34];

/// All that decides which artifacts a host needs.
#[derive(Clone, Copy)]
pub struct Machine {
    roles: Roles,
    architecture: Architecture,
    has_old_glibc: bool,
}

impl Machine {
    pub fn of(node: &Node) -> Self {
        let is_old = |glibc: &String| {
            let numbers = glibc.split('.').map_while(|it| it.parse::<u32>().ok());
            numbers.lt(CONTAINERD_GLIBC)
        };
        Self {
            roles: node.roles,
            architecture: node.architecture,
            has_old_glibc: node.system.glibc.as_ref().is_some_and(is_old),
        }
    }

    /// Between them, these need all that a host which is not known yet may.
    pub fn any(settings: &Settings, architecture: Architecture) -> [Self; 2] {
        let roles = Roles {
            etcd: settings.etcd.external.is_none(),
            ..Roles::ALL
        };
        [false, true].map(|has_old_glibc| Self {
            roles,
            architecture,
            has_old_glibc,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Artifact {
    Release(Release),
    /// Kept as an OCI archive.
    Image(String, Architecture),
    /// One with a URL.
    Manifest(Manifest),
    Chart(Published),
}

impl Artifact {
    /// Its name in the cache and in bundles, whichever mirror it came from.
    pub fn key(&self) -> String {
        match self {
            Self::Release(release) => release.url.clone(),
            Self::Image(image, architecture) => format!("{image} for linux/{architecture}"),
            Self::Manifest(manifest) => format!("the manifest {}", manifest.name),
            Self::Chart(Published {
                chart,
                repository,
                version,
            }) => {
                let home = repository
                    .iter()
                    .map(|it| format!(" of {}", shown_address(it)));
                format!("the chart {chart} {version}{}", String::from_iter(home))
            }
        }
    }

    /// Of upstream's file, or of its image's index, if kspray knows it.
    pub fn sha256(&self) -> Option<&'static str> {
        match self {
            Self::Release(release) => PARTS.sha256(&release.url),
            Self::Image(image, _) => PARTS.sha256(image),
            Self::Manifest(_) | Self::Chart(_) => None,
        }
    }

    pub fn lacks_published_checksum(&self) -> bool {
        matches!(self, Self::Release(release) if release.checksums.is_none())
    }

    pub fn all_for(settings: &Settings, machine: Machine) -> impl Iterator<Item = Self> + use<> {
        let (roles, wanted) = (machine.roles, &settings.confidential);
        let mut all = Vec::from_iter(releases(settings, machine).into_iter().map(Self::Release));
        let images = images(settings, roles).into_iter();
        all.extend(images.map(|image| Self::Image(image, machine.architecture)));
        if roles.control_plane {
            all.extend(wanted.all_charts().filter_map(|chart| match &chart.source {
                ChartSource::Published(published) => Some(Self::Chart(published.clone())),
                ChartSource::Local(_) => None,
            }));
            let remote = wanted.extra_manifests.iter().filter(|it| it.url.is_some());
            all.extend(remote.cloned().map(Self::Manifest));
        }
        all.into_iter()
    }
}

/// One file of a project's release.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Release {
    pub name: &'static str,
    pub url: String,
    /// The URL of the file that has its checksum.
    pub checksums: Option<String>,
    /// For a gzipped tar, the folder in it that holds the programs. Otherwise the file is the program.
    pub archive_folder: Option<String>,
}

pub fn releases(settings: &Settings, machine: Machine) -> Vec<Release> {
    let (roles, architecture) = (machine.roles, machine.architecture);
    let Versions {
        kubernetes,
        etcd,
        containerd,
        runc,
        cni_plugins,
        ..
    } = &settings.versions;
    let release =
        |name, folder: String, file: &str, checksums: &str, archive_folder: Option<&str>| Release {
            name,
            url: format!("{folder}/{file}"),
            checksums: Some(format!("{folder}/{}", checksums.replace('*', file))),
            archive_folder: archive_folder.map(String::from),
        };
    let github =
        |project, version| format!("https://github.com/{project}/releases/download/v{version}");
    let program = |name| {
        let folder = format!("https://dl.k8s.io/release/v{kubernetes}/bin/linux/{architecture}");
        release(name, folder, name, "*.sha256", None)
    };

    let mut releases = Vec::new();
    if roles.etcd {
        let stem = format!("etcd-v{etcd}-linux-{architecture}");
        let (home, archive) = (github("etcd-io/etcd", etcd), format!("{stem}.tar.gz"));
        releases.push(release("etcd", home, &archive, "SHA256SUMS", Some(&stem)));
    }
    if roles.runs_kubelet() {
        if settings.runtime.install_containerd {
            let build = if machine.has_old_glibc { "-static" } else { "" };
            let archive = format!("containerd{build}-{containerd}-linux-{architecture}.tar.gz");
            let home = github("containerd/containerd", containerd);
            let containerd = release("containerd", home, &archive, "*.sha256sum", Some("bin"));
            let home = github("opencontainers/runc", runc);
            let file = format!("runc.{architecture}");
            let runc = release("runc", home, &file, "runc.sha256sum", None);
            releases.extend([containerd, runc]);
        }
        let version = PARTS.program("criDockerd");
        let url = format!(
            "https://github.com/Mirantis/cri-dockerd/releases/download/v{version}/cri-dockerd-{version}.{architecture}.tgz"
        );
        if settings.runtime.is_docker() && PARTS.sha256(&url).is_some() {
            releases.push(Release {
                name: "cri-dockerd",
                url,
                checksums: None,
                archive_folder: Some("cri-dockerd".into()),
            });
        }
        let plugins = format!("cni-plugins-linux-{architecture}-v{cni_plugins}.tgz");
        let home = github("containernetworking/plugins", cni_plugins);
        let plugins = release("cni-plugins", home, &plugins, "*.sha256", Some("."));
        releases.extend([plugins, program("kubelet")]);
    }
    if roles.control_plane {
        releases.extend(["kubeadm", "kubectl"].map(program));
    }
    if roles.control_plane && settings.installed.charts {
        let folder = format!("linux-{architecture}");
        let archive = format!("helm-v{}-{folder}.tar.gz", PARTS.program("helm"));
        let home = "https://get.helm.sh".into();
        let helm = release("helm", home, &archive, "*.sha256sum", Some(&folder));
        releases.push(helm);
    }
    releases
}

/// Nodes work without it, so a mirror or a bundle may lack it.
pub fn crictl(settings: &Settings, architecture: Architecture) -> Release {
    let (major, minor) = settings.versions.kubernetes.series();
    let tag = format!("v{major}.{minor}.0");
    let url = format!(
        "https://github.com/kubernetes-sigs/cri-tools/releases/download/{tag}/crictl-{tag}-linux-{architecture}.tar.gz"
    );
    Release {
        name: "crictl",
        checksums: Some(format!("{url}.sha256")),
        url,
        archive_folder: Some(".".into()),
    }
}

pub fn images(settings: &Settings, roles: Roles) -> Vec<String> {
    let is_loaded = roles.runs_kubelet() && settings.runtime.takes_images();
    let images = settings.images.for_node(roles.control_plane);
    images.filter(|_| is_loaded).cloned().collect()
}
