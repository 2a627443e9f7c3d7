//! The table of subjects, and which of them `gather_subset` picks.

use super::Reading;
use super::{
    distribution, hardware, kernel, local, managers, mounts, network, platform, session, storage,
    virtualization,
};
use crate::prelude::*;
use kspray_host::platform::facts::Topic;

pub struct Subject {
    /// What `gather_subset` calls it, separated by spaces.
    names: &'static str,
    pub topic: Topic,
    /// Adds facts, named without `ansible_`. Those of earlier subjects are there already.
    pub read: fn(&Reading, &mut Map),
    is_minimal: bool,
    needs: &'static [&'static str],
}

const fn minimal(names: &'static str, topic: Topic, read: fn(&Reading, &mut Map)) -> Subject {
    Subject {
        names,
        topic,
        read,
        is_minimal: true,
        needs: &[],
    }
}

const fn further(names: &'static str, topic: Topic, read: fn(&Reading, &mut Map)) -> Subject {
    Subject {
        is_minimal: false,
        ..minimal(names, topic, read)
    }
}

impl Subject {
    const fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    fn is_called(&self, name: &str) -> bool {
        self.names.split(' ').any(|own| own == name)
    }
}

const HARDWARE: &str = "hardware devices mounts processor processor_cores processor_count";

static SUBJECTS: &[Subject] = &[
    minimal(
        "platform system kernel kernel_version machine architecture machine_id",
        Topic::PLATFORM,
        platform::platform,
    ),
    minimal(
        "distribution distribution_version distribution_release distribution_major_version os_family",
        Topic::DISTRIBUTION,
        distribution::distribution,
    ),
    minimal("lsb", Topic::LSB, distribution::lsb),
    minimal("pkg_mgr", Topic::MANAGERS, managers::package_manager).needs(&["distribution"]),
    minimal("service_mgr", Topic::MANAGERS, managers::service_manager)
        .needs(&["platform", "distribution"]),
    further("systemd", Topic::SYSTEMD, managers::systemd),
    minimal("python python_version", Topic::PYTHON, managers::python),
    minimal(
        "user user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids",
        Topic::USER,
        session::user,
    ),
    minimal("env", Topic::ENVIRONMENT, session::environment),
    minimal("date_time", Topic::DATE_TIME, session::date_time),
    minimal(
        "caps system_capabilities system_capabilities_enforced",
        Topic::CAPABILITIES,
        session::capabilities,
    ),
    minimal("dns", Topic::DNS, platform::dns),
    minimal(
        "ssh_pub_keys ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public ssh_host_key_ecdsa_public ssh_host_key_ed25519_public",
        Topic::HOST_KEYS,
        platform::host_keys,
    ),
    minimal("cmdline", Topic::COMMAND_LINE, kernel::command_line),
    minimal("fips", Topic::FIPS, kernel::fips),
    minimal("apparmor", Topic::APPARMOR, kernel::apparmor),
    minimal("selinux", Topic::SELINUX, kernel::selinux),
    minimal("local", Topic::LOCAL, local::local),
    further("loadavg", Topic::LOAD, kernel::load),
    further("chroot is_chroot", Topic::CHROOT, kernel::chroot),
    further(HARDWARE, Topic::HARDWARE, hardware::hardware).needs(&["platform"]),
    further(HARDWARE, Topic::STORAGE, storage::storage),
    further(HARDWARE, Topic::MOUNTS, mounts::mounts),
    further(
        "network interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses",
        Topic::NETWORK,
        network::network,
    )
    .needs(&["platform", "distribution"]),
    further(
        "virtual virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host",
        Topic::VIRTUALIZATION,
        virtualization::virtualization,
    ),
    further("iscsi", Topic::ISCSI, storage::iscsi),
    further("nvme", Topic::NVME, storage::nvme),
    further(
        "fibre_channel_wwn",
        Topic::FIBRE_CHANNEL,
        storage::fibre_channel,
    ),
];

/// Ansible runs these two programs if they are installed. kspray never does, so it can only leave them out.
const FOREIGN: [&str; 2] = ["facter", "ohai"];

/// The minimal subjects are there unless excluded, and a subject asked for by name always is.
pub fn select(subsets: &[String]) -> Result<Vec<&'static Subject>> {
    let subsets: Vec<&str> = subsets.iter().map(|subset| subset.trim()).collect();
    for subset in subsets
        .iter()
        .filter(|subset| !subset.starts_with('!') && !["all", "min"].contains(subset))
    {
        if FOREIGN.contains(subset) {
            bail!(
                "the `{subset}` subset is not supported: run `{subset}` with the `command` module"
            );
        }
        if !SUBJECTS.iter().any(|subject| subject.is_called(subset)) {
            let names = SUBJECTS.iter().flat_map(|subject| subject.names.split(' '));
            return Err(
                Error::new(format!("Bad subset '{subset}' in `gather_subset`"))
                    .suggest(subset, names),
            );
        }
    }
    let has = |word| subsets.contains(&word);
    let is_picked = |subject: &&Subject| {
        let is_implied = match subject.is_minimal {
            true => !has("!min"),
            false => (has("all") || subsets.is_empty()) && !has("!all"),
        };
        let is_excluded = subsets
            .iter()
            .filter_map(|subset| subset.strip_prefix('!'))
            .any(|name| subject.is_called(name));
        subsets.iter().any(|name| subject.is_called(name)) || is_implied && !is_excluded
    };
    let needed: Vec<_> = SUBJECTS
        .iter()
        .filter(is_picked)
        .flat_map(|subject| subject.needs)
        .collect();
    Ok(SUBJECTS
        .iter()
        .filter(|subject| is_picked(subject) || needed.iter().any(|name| subject.is_called(name)))
        .collect())
}
