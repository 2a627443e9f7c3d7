//! The table of subjects, and which of them `gather_subset` picks.

use super::Reading;
use super::{
    distribution, hardware, identity, kernel, local, managers, mounts, network, session, storage,
    virtualization,
};
use kspray_data::{Error, Map, Result, bail};

pub struct Subject {
    /// What `gather_subset` calls it, separated by spaces.
    names: &'static str,
    pub script: &'static str,
    /// Adds facts, named without `ansible_`. Those of earlier subjects are there already.
    pub read: Reader,
    is_minimal: bool,
    needs: &'static [&'static str],
}

type Reader = fn(&Reading, &mut Map);

const fn minimal(names: &'static str, script: &'static str, read: Reader) -> Subject {
    Subject {
        names,
        script,
        read,
        is_minimal: true,
        needs: &[],
    }
}

const fn further(names: &'static str, script: &'static str, read: Reader) -> Subject {
    Subject {
        is_minimal: false,
        ..minimal(names, script, read)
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
const MANAGERS: &str = include_str!("managers.sh");

static SUBJECTS: &[Subject] = &[
    minimal(
        "platform system kernel kernel_version machine architecture machine_id",
        include_str!("platform.sh"),
        identity::platform,
    ),
    minimal(
        "distribution distribution_version distribution_release distribution_major_version os_family",
        distribution::SCRIPT,
        distribution::distribution,
    ),
    minimal("lsb", distribution::LSB_SCRIPT, distribution::lsb),
    minimal("pkg_mgr", MANAGERS, managers::package_manager).needs(&["distribution"]),
    minimal("service_mgr", MANAGERS, managers::service_manager)
        .needs(&["platform", "distribution"]),
    further(
        "systemd",
        "section systemd; [ -d /run/systemd/system ] && systemctl --version",
        managers::systemd,
    ),
    minimal(
        "python python_version",
        "section python; command -v python3 && python3 -V",
        managers::python,
    ),
    minimal(
        "user user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids",
        include_str!("user.sh"),
        session::user,
    ),
    minimal("env", "", session::environment),
    minimal(
        "date_time",
        "section date; date '+%s %z %Z %N'",
        session::date_time,
    ),
    minimal(
        "caps system_capabilities system_capabilities_enforced",
        "want /proc/self/status",
        session::capabilities,
    ),
    minimal("dns", "want /etc/resolv.conf", identity::dns),
    minimal(
        "ssh_pub_keys ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public ssh_host_key_ecdsa_public ssh_host_key_ed25519_public",
        "want '/etc/ssh/ssh_host_*_key.pub'",
        identity::host_keys,
    ),
    minimal("cmdline", "want /proc/cmdline", kernel::command_line),
    minimal("fips", "want /proc/sys/crypto/fips_enabled", kernel::fips),
    minimal(
        "apparmor",
        "exist /sys/kernel/security/apparmor",
        kernel::apparmor,
    ),
    minimal(
        "selinux",
        "want /sys/fs/selinux/enforce /sys/fs/selinux/policyvers /etc/selinux/config",
        kernel::selinux,
    ),
    minimal("local", include_str!("local.sh"), local::local),
    further("loadavg", "want /proc/loadavg", kernel::load),
    further(
        "chroot is_chroot",
        "section chroot; [ -d /proc/1/root ] && ! [ / -ef /proc/1/root ] && echo yes",
        kernel::chroot,
    ),
    further(HARDWARE, hardware::SCRIPT, hardware::hardware).needs(&["platform"]),
    further(HARDWARE, include_str!("storage.sh"), storage::storage),
    further(
        HARDWARE,
        concat!("mounted='^(/|[^ ]*:/)'\n", include_str!("mounts.sh")),
        mounts::mounts,
    ),
    further(
        "network interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses",
        include_str!("network.sh"),
        network::network,
    )
    .needs(&["platform", "distribution"]),
    further(
        "virtual virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host",
        virtualization::SCRIPT,
        virtualization::virtualization,
    ),
    further(
        "iscsi",
        "want /etc/iscsi/initiatorname.iscsi",
        storage::iscsi,
    ),
    further("nvme", "want /etc/nvme/hostnqn", storage::nvme),
    further(
        "fibre_channel_wwn",
        "want '/sys/class/fc_host/*/port_name'",
        storage::fibre_channel,
    ),
];

/// Ansible runs these two programs if they are installed. kspray never does, so it can only leave them out.
const FOREIGN: [&str; 2] = ["facter", "ohai"];

/// The minimal subjects are there unless excluded, and a subject asked for by name always is.
pub fn select(subsets: &[String]) -> Result<Vec<&'static Subject>> {
    let subsets: Vec<&str> = subsets.iter().map(|subset| subset.trim()).collect();
    let is_subject = |subset: &&&str| !subset.starts_with('!') && !["all", "min"].contains(subset);
    for subset in subsets.iter().filter(is_subject) {
        if FOREIGN.contains(subset) {
            bail!(
                "the `{subset}` subset is not supported: run `{subset}` with the `command` module"
            );
        }
        if !SUBJECTS.iter().any(|subject| subject.is_called(subset)) {
            let names = SUBJECTS.iter().flat_map(|subject| subject.names.split(' '));
            let error = Error::new(format!("Bad subset '{subset}' in `gather_subset`"));
            return Err(error.suggest(subset, names));
        }
    }
    let has = |word| subsets.contains(&word);
    let is_picked = |subject: &&Subject| {
        let is_implied = match subject.is_minimal {
            true => !has("!min"),
            false => (has("all") || subsets.is_empty()) && !has("!all"),
        };
        let mut excluded = subsets.iter().filter_map(|subset| subset.strip_prefix('!'));
        let is_excluded = excluded.any(|name| subject.is_called(name));
        subsets.iter().any(|name| subject.is_called(name)) || is_implied && !is_excluded
    };
    let picked = SUBJECTS.iter().filter(is_picked);
    let needed: Vec<_> = picked.flat_map(|subject| subject.needs).collect();
    let is_needed = |subject: &Subject| needed.iter().any(|name| subject.is_called(name));
    let selected = SUBJECTS.iter().filter(|it| is_picked(it) || is_needed(it));
    Ok(selected.collect())
}
