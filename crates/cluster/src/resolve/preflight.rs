//! What must hold on a host before it joins. Members are past that, and a full disk must not block their repair.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Cluster, Problems, Settings};
use crate::hosts::Host;
use crate::spec::{Check, ProxyMode};
use crate::survey::Survey;

const LONGEST_SKEW_SECONDS: i64 = 30;
const FREE_DISK_MIB: u64 = 2048;

impl Settings {
    pub fn kernel_modules(&self) -> Vec<&'static str> {
        let proxy = &self.networking.services.kube_proxy;
        let mut modules = vec!["overlay", "br_netfilter"];
        modules.extend(self.vxlan_port().map(|_| "vxlan"));
        if proxy.enabled && proxy.mode == ProxyMode::Ipvs {
            modules.extend(["ip_vs", "ip_vs_rr", "nf_conntrack"]);
        }
        modules
    }
}

pub(super) fn check(
    cluster: &Cluster,
    hosts: &[Host],
    surveys: &HashMap<String, Survey>,
    problems: &mut Problems,
) {
    let ignored = &problems.document.spec.preflight.ignore;
    let mut names: HashMap<String, (&str, bool)> = HashMap::new();
    for (host, survey) in hosts
        .iter()
        .filter_map(|host| Some((host, surveys.get(&host.name)?)))
    {
        let is_new = survey.cluster_id.is_none();
        let mut found = if is_new {
            findings(cluster, host, survey)
        } else {
            Vec::new()
        };
        let hostname = &survey.hostname;
        if let Some((other, other_is_new)) =
            names.insert(hostname.to_lowercase(), (&host.name, is_new))
            && (is_new || other_is_new)
            && !hostname.is_empty()
        {
            found.push((
                Check::Hostname,
                format!("has the same host name as `{other}`: {hostname}"),
                "give each machine its own with `hostnamectl set-hostname`",
            ));
        }
        for (check, what, fix) in found
            .into_iter()
            .filter(|(check, ..)| !ignored.contains(check))
        {
            let name = format!("{check:?}").to_lowercase();
            problems.add_for(
                host,
                format!("`{}` {what}", host.name),
                format!("{fix}, or add `{name}` to `preflight.ignore` in the cluster spec"),
            );
        }
        if let Some(disk) = &cluster.settings.installation_disk
            && let Some(content) = &survey.disk_fault
        {
            let message = format!("the installation disk {disk} of `{}` {content}", host.name);
            problems.add(
                "bootstrapInPlace.installationDisk",
                message,
                "name an empty disk: kspray never formats one that holds anything",
            );
        }
    }
}

fn findings(cluster: &Cluster, host: &Host, survey: &Survey) -> Vec<(Check, String, &'static str)> {
    let mut found = Vec::new();
    for (port, user) in cluster.settings.listeners(host.roles) {
        if survey.listening.contains(&port) {
            found.push((
                Check::Ports,
                format!("already uses port {port}, which {user} needs"),
                "stop what `ss -tlnp` shows there",
            ));
        }
    }
    let needed = cluster.settings.kernel_modules();
    let lacking = survey
        .lacks_modules
        .iter()
        .filter(|module| needed.contains(&module.as_str()))
        .join(", ");
    if host.roles.runs_kubelet() && !lacking.is_empty() && survey.modules_package.is_none() {
        found.push((
            Check::Modules,
            format!("runs a kernel that lacks the modules {lacking}"),
            "install the distribution's full kernel, and reboot into it",
        ));
    }
    let skew = survey.clock_skew.abs();
    if skew > LONGEST_SKEW_SECONDS {
        let side = if survey.clock_skew > 0 {
            "ahead of"
        } else {
            "behind"
        };
        found.push((
            Check::Clock,
            format!("has a clock that is {skew} s {side} this machine's"),
            "set up NTP on both",
        ));
    }
    // A machine of 2 GiB shows less than that.
    let least = if host.roles.control_plane { 1700 } else { 800 };
    if let Some(memory) = survey.memory_mib.filter(|memory| *memory < least) {
        found.push((
            Check::Memory,
            format!("has {memory} MiB of memory, and needs {least}"),
            "use a larger machine",
        ));
    }
    if let Some(free) = survey
        .free_disk_mib
        .filter(|free| *free < FREE_DISK_MIB && cluster.settings.installation_disk.is_none())
    {
        found.push((
            Check::Disk,
            format!("has {free} MiB of free disk space in /var/lib, and needs {FREE_DISK_MIB}"),
            "make room",
        ));
    }
    found
}
