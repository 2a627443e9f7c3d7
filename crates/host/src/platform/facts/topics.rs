//! What can be asked of a host for its facts.

/// Shell text that uses the functions of start.sh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Topic(pub(super) &'static str);

impl Topic {
    pub const PLATFORM: Self = Self(include_str!("platform.sh"));
    pub const DISTRIBUTION: Self =
        Self("want /etc/os-release /usr/lib/os-release /etc/debian_version /etc/redhat-release");
    pub const LSB: Self =
        Self("want /etc/lsb-release; section lsb; has lsb_release && lsb_release -a");
    pub const MANAGERS: Self = Self(include_str!("managers.sh"));
    pub const SYSTEMD: Self =
        Self("section systemd; [ -d /run/systemd/system ] && systemctl --version");
    pub const PYTHON: Self = Self("section python; command -v python3 && python3 -V");
    pub const USER: Self = Self(include_str!("user.sh"));
    pub const ENVIRONMENT: Self = Self("");
    pub const DATE_TIME: Self = Self("section date; date '+%s %z %Z %N'");
    pub const CAPABILITIES: Self = Self("want /proc/self/status");
    pub const DNS: Self = Self("want /etc/resolv.conf");
    pub const HOST_KEYS: Self = Self("want '/etc/ssh/ssh_host_*_key.pub'");
    pub const COMMAND_LINE: Self = Self("want /proc/cmdline");
    pub const FIPS: Self = Self("want /proc/sys/crypto/fips_enabled");
    pub const APPARMOR: Self = Self("exist /sys/kernel/security/apparmor");
    pub const SELINUX: Self =
        Self("want /sys/fs/selinux/enforce /sys/fs/selinux/policyvers /etc/selinux/config");
    pub const LOCAL: Self = Self(include_str!("local.sh"));
    pub const LOAD: Self = Self("want /proc/loadavg");
    pub const CHROOT: Self =
        Self("section chroot; [ -d /proc/1/root ] && ! [ / -ef /proc/1/root ] && echo yes");
    pub const HARDWARE: Self = Self(
        "want /proc/cpuinfo /proc/meminfo /proc/uptime '/sys/class/dmi/id/*_*'; section nproc; nproc",
    );
    pub const STORAGE: Self = Self(include_str!("storage.sh"));
    pub const MOUNTS: Self = Self(concat!(
        "mounted='^(/|[^ ]*:/)'\n",
        include_str!("mounts.sh")
    ));
    pub const NETWORK: Self = Self(include_str!("network.sh"));
    pub const VIRTUALIZATION: Self = Self(
        "want /run/systemd/container /proc/1/cgroup /proc/modules /proc/xen/capabilities
want /sys/class/dmi/id/product_name /sys/class/dmi/id/sys_vendor /sys/class/dmi/id/bios_vendor
exist /.dockerenv /run/.containerenv /proc/xen /proc/vz /dev/kvm
section container; grep -ao 'container=[[:alnum:]_-]*' /proc/1/environ",
    );
    pub const ISCSI: Self = Self("want /etc/iscsi/initiatorname.iscsi");
    pub const NVME: Self = Self("want /etc/nvme/hostnqn");
    pub const FIBRE_CHANNEL: Self = Self("want '/sys/class/fc_host/*/port_name'");
}
