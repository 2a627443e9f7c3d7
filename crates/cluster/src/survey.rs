//! What one look at a host tells the cluster.

use std::collections::HashMap;
use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::architecture::Architecture;
use super::distribution::{self, Distribution};
use super::script::values;
use super::spec::Spec;
use kspray_data::{Error, Result, bail};
use kspray_host::remote::quote;

pub fn script(spec: &Spec) -> String {
    let in_place = spec.bootstrap_in_place.as_ref();
    let disk = in_place.and_then(|it| it.installation_disk.as_deref());
    let etcd_data = spec.etcd.data_dir.as_deref().unwrap_or("/var/lib/etcd");
    let disk_fault = include_str!("../../../roles/kspray_os/files/disk-fault.sh");
    format!(
        "disk={} etcd_data={}\n{disk_fault}{}",
        quote(disk.unwrap_or_default()),
        quote(etcd_data),
        include_str!("survey.sh")
    )
}

/// What roles need to know of a host's own set-up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct System {
    pub distribution: Distribution,
    /// `firewalld` or `ufw`, if one is active.
    pub firewall: Option<String>,
    pub network_manager: bool,
    pub systemd_resolved: bool,
    /// These two are from the resolver configuration that works inside a pod.
    pub nameservers: Vec<IpAddr>,
    pub search_domains: Vec<String>,
    /// Devices that listen to IPv6 routers, which they would stop doing once the host forwards.
    pub autoconfigured_devices: Vec<String>,
    /// Such as `2.34`.
    pub glibc: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub architecture: Architecture,
    /// Each with the prefix of its network.
    pub addresses: Vec<IpNet>,
    /// On the device of the default route.
    pub default_address: Option<IpAddr>,
    /// Of the device that has each address.
    pub mtus: HashMap<IpAddr, u32>,
    pub user_namespace: bool,
    /// A resolver configuration that works from inside a pod.
    pub resolv_conf: Option<String>,
    /// Programs that a node needs and this host has not got.
    pub lacks: Vec<String>,
    /// Kernel modules that are neither loaded nor on the disk.
    pub lacks_modules: Vec<String>,
    /// The package with the running kernel's less common modules, where there is one.
    pub modules_package: Option<String>,
    /// Those in use, in PEM. The host renews them itself.
    pub certificates: String,
    pub has_etcd_data: bool,
    /// It is one of the first members, and its first start is still to come.
    pub founds_etcd: bool,
    /// Written with the certificates, before anything else of a cluster.
    pub cluster_id: Option<String>,
    /// Files that only a member of a cluster has.
    pub traces: Vec<String>,
    pub system: System,
    pub hostname: String,
    /// The user that SSH logged in as.
    pub login: String,
    /// An earlier run gave it a trust bundle.
    pub trusts: bool,
    pub has_health_user: bool,
    pub asset_tag: Option<String>,
    /// TCP ports.
    pub listening: Vec<u16>,
    /// In seconds since 1970.
    pub clock: i64,
    /// The seconds by which it is surely ahead of the controller.
    pub clock_skew: i64,
    pub memory_mib: Option<u64>,
    pub free_disk_mib: Option<u64>,
    /// Why the installation disk cannot be used.
    pub disk_fault: Option<String>,
}

impl Survey {
    pub fn parse(output: &str) -> Result<Self> {
        let all = |name: &'static str| values(output, name);
        let one = |name| all(name).next();
        if one("uid") != Some("0") {
            return Err(Error::new("the cluster's tasks need root on this host")
                .hint("let the login user run sudo"));
        }
        if one("systemd").is_none() {
            bail!("this host does not run systemd, which a cluster's hosts need");
        }
        if all("lacks").any(|program| program == "ip") {
            return Err(Error::new("this host has no `ip` program").hint("install iproute2"));
        }
        // One end of a point-to-point link has no prefix.
        let with_prefix = |text: &str| {
            let bare = text.parse::<IpAddr>().ok().map(IpNet::from);
            text.parse().ok().or(bare)
        };
        let mebibytes = |name| Some(one(name)?.parse::<u64>().ok()? / 1024);
        let os_names = one("distribution").unwrap_or_default();
        let kernel = one("kernel").unwrap_or_default();
        Ok(Self {
            system: System {
                distribution: Distribution::of(os_names)?,
                firewall: one("firewall").map(String::from),
                network_manager: one("network_manager").is_some(),
                systemd_resolved: one("systemd_resolved").is_some(),
                nameservers: all("nameserver")
                    .filter_map(|server| server.parse().ok())
                    .collect(),
                search_domains: all("search")
                    .flat_map(str::split_whitespace)
                    .map(String::from)
                    .collect(),
                autoconfigured_devices: all("autoconfigured").map(String::from).collect(),
                glibc: one("glibc").map(String::from),
            },
            hostname: one("hostname").unwrap_or_default().into(),
            login: one("login").unwrap_or("root").into(),
            trusts: one("trusts").is_some(),
            has_health_user: one("health_user").is_some(),
            asset_tag: one("asset_tag").map(String::from),
            listening: all("listening")
                .filter_map(|port| u16::from_str_radix(port, 16).ok())
                .collect(),
            clock: one("clock")
                .and_then(|seconds| seconds.parse().ok())
                .unwrap_or_default(),
            clock_skew: 0,
            memory_mib: mebibytes("memory"),
            free_disk_mib: mebibytes("free_disk"),
            disk_fault: one("disk_fault")
                .filter(|fault| !fault.is_empty())
                .map(String::from),
            architecture: one("machine").unwrap_or_default().parse()?,
            addresses: all("address").filter_map(with_prefix).collect(),
            default_address: one("default_address").and_then(|address| address.parse().ok()),
            mtus: all("mtu")
                .filter_map(|line| line.split_once(' '))
                .filter_map(|(address, mtu)| address.parse().ok().zip(mtu.parse().ok()))
                .collect(),
            user_namespace: one("user_namespace").is_some(),
            resolv_conf: one("resolv_conf").map(String::from),
            lacks: all("lacks").map(String::from).collect(),
            lacks_modules: all("lacks_module").map(String::from).collect(),
            modules_package: distribution::modules_package(os_names, kernel),
            certificates: all("certificate").flat_map(|line| [line, "\n"]).collect(),
            has_etcd_data: one("etcd_data").is_some(),
            founds_etcd: one("etcd_founder").is_some(),
            cluster_id: one("cluster_id").map(String::from),
            traces: all("trace").map(String::from).collect(),
        })
    }

    pub fn has(&self, address: IpAddr) -> bool {
        self.addresses.iter().any(|own| own.addr() == address)
    }

    /// Refuses a host of any cluster but the one with the id `ours`, whose state is in `folder`.
    pub fn check_owner(&self, ours: Option<&str>, folder: &str) -> Result<()> {
        let problem = match (self.cluster_id.as_deref(), ours) {
            (Some(id), Some(ours)) if id == ours => return Ok(()),
            (None, _) if self.traces.is_empty() => return Ok(()),
            (None, _) => Error::new("this host belongs to a cluster that kspray did not build")
                .note(format!("it has {}", self.traces.join(", ")))
                .hint("take it out of the inventory, or take that cluster over with `kspray run adopt`"),
            (Some(_), Some(_)) => Error::new(format!(
                "this host belongs to another cluster than the one in {folder}"
            ))
            .hint("run kspray with that cluster's own inventory"),
            (Some(_), None) => Error::new(format!(
                "this host belongs to a cluster whose keys are not in {folder}"
            ))
            .hint(
                "put that folder back, or include a control-plane host, which has a copy: new certificate authorities would break the running cluster",
            ),
        };
        Err(problem.note("no host was changed"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survey(more: &str) -> Result<Survey> {
        Survey::parse(&format!(
            "uid=0\ndistribution=ubuntu debian\nsystemd=yes\n{more}"
        ))
    }

    #[test]
    fn refuses_other_architectures_by_name() {
        assert_eq!(
            survey("machine=aarch64").unwrap().architecture,
            Architecture::Arm64
        );
        assert!(
            survey("machine=riscv64")
                .unwrap_err()
                .message
                .contains("`riscv64`")
        );
    }

    #[test]
    fn knows_which_package_has_the_running_kernels_modules() {
        for (names, kernel, package) in [
            (
                "rocky rhel centos fedora",
                "6.12.0-55.el10_0.x86_64",
                Some("kernel-modules-extra-6.12.0-55.el10_0.x86_64"),
            ),
            (
                "almalinux rhel",
                "6.12.0-55.el10_0.aarch64+64k",
                Some("kernel-64k-modules-extra-6.12.0-55.el10_0.aarch64"),
            ),
            (
                "ol fedora",
                "6.12.0-100.el10uek.x86_64",
                Some("kernel-uek-modules-extra-6.12.0-100.el10uek.x86_64"),
            ),
            (
                "ubuntu debian",
                "6.8.0-1004-raspi",
                Some("linux-modules-extra-6.8.0-1004-raspi"),
            ),
            ("debian", "6.12.48+deb13-amd64", None),
        ] {
            let printed = format!(
                "uid=0\nsystemd=yes\nmachine=x86_64\ndistribution={names}\nkernel={kernel}"
            );
            assert_eq!(
                Survey::parse(&printed).unwrap().modules_package.as_deref(),
                package
            );
        }
    }

    #[test]
    fn takes_only_fresh_hosts_and_our_own() {
        for (found, ours, refusal) in [
            ("", None, None),
            ("", Some("a"), None),
            ("cluster_id=a\ntrace=/x", Some("a"), None),
            ("trace=/x", Some("a"), Some("did not build")),
            ("cluster_id=b", Some("a"), Some("another cluster")),
            ("cluster_id=b", None, Some("keys are not in")),
        ] {
            let verdict = survey(&format!("machine=x86_64\n{found}"))
                .unwrap()
                .check_owner(ours, ".kspray");
            match refusal {
                Some(words) => assert!(verdict.unwrap_err().message.contains(words), "{found}"),
                None => verdict.unwrap(),
            }
        }
    }
}
