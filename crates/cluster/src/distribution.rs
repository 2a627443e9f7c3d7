//! What differs between the families of Linux distributions.

use serde::{Deserialize, Serialize};

use kspray_data::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Distribution {
    #[default]
    Debian,
    RedHat,
    Suse,
    Flatcar,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Layout {
    pub bin_dir: &'static str,
    /// Where one more certificate authority goes, and what then rebuilds the system's list.
    trust_file: &'static str,
    trust_command: &'static str,
    /// The file in which the package manager looks for a proxy.
    package_proxy_file: Option<&'static str>,
    docker_package: Option<&'static str>,
}

/// Cloud images of Red Hat 10 and small ones of Ubuntu come without it. `kernel` is `uname -r`.
pub fn modules_package(names: &str, kernel: &str) -> Option<String> {
    if names.split_whitespace().any(|name| name == "ubuntu") {
        return Some(format!("linux-modules-extra-{kernel}"));
    }
    let (version, flavour) = match kernel.split_once('+') {
        Some((version, flavour)) => (version, format!("-{flavour}")),
        None if kernel.contains("uek") => (kernel, "-uek".into()),
        None => (kernel, String::new()),
    };
    matches!(Distribution::of(names), Ok(Distribution::RedHat))
        .then(|| format!("kernel{flavour}-modules-extra-{version}"))
}

impl Distribution {
    /// `names` are the `ID` and `ID_LIKE` of os-release.
    pub fn of(names: &str) -> Result<Self> {
        let family = names.split_whitespace().find_map(|name| match name {
            "debian" | "ubuntu" => Some(Self::Debian),
            "rhel" | "fedora" | "centos" => Some(Self::RedHat),
            "suse" | "opensuse" | "sles" => Some(Self::Suse),
            "flatcar" => Some(Self::Flatcar),
            _ => None,
        });
        family.ok_or_else(|| {
            Error::new(format!(
                "the cluster's roles do not know the distribution `{}`",
                names.trim()
            ))
            .hint("use one of the Debian, Red Hat or SUSE families, or Flatcar")
        })
    }

    pub fn layout(self) -> Layout {
        let debian = Layout {
            bin_dir: "/usr/local/bin",
            trust_file: "/usr/local/share/ca-certificates/kspray.crt",
            trust_command: "update-ca-certificates",
            package_proxy_file: Some("/etc/apt/apt.conf.d/90kspray-proxy"),
            docker_package: Some("docker.io"),
        };
        match self {
            Self::Debian => debian,
            Self::RedHat => Layout {
                trust_file: "/etc/pki/ca-trust/source/anchors/kspray.crt",
                trust_command: "update-ca-trust extract",
                package_proxy_file: Some("/etc/dnf/dnf.conf"),
                docker_package: Some("docker-ce"),
                ..debian
            },
            Self::Suse => Layout {
                trust_file: "/etc/pki/trust/anchors/kspray.crt",
                package_proxy_file: Some("/etc/sysconfig/proxy"),
                docker_package: Some("docker"),
                ..debian
            },
            // Its /usr is read-only, and comes with Docker.
            Self::Flatcar => Layout {
                bin_dir: "/opt/bin",
                trust_file: "/etc/ssl/certs/kspray.pem",
                package_proxy_file: None,
                docker_package: None,
                ..debian
            },
        }
    }
}
