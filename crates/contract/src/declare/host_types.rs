//! The host's own types, as options.

use super::{OptionType, choices, options};
use kspray_data::{Result, Value, bail};
use kspray_host::platform::tools::Format;
use kspray_host::{Algorithm, Attributes, HostPath, Manager, Mode, Scope};

options! {
    impl Attributes {
        /// The owning user, by name or number.
        owner: Option<String>,
        /// The owning group, by name or number.
        group: Option<String>,
        /// Permissions, such as '0644' or u=rw,go=r. A new file otherwise follows the umask.
        mode: Option<Mode>,
        /// The user part of the SELinux label.
        seuser: Option<String>,
        /// The role part of the SELinux label.
        serole: Option<String>,
        /// The type part of the SELinux label.
        setype: Option<String>,
        /// The level part of the SELinux label.
        selevel: Option<String>,
        /// Flags for chattr, such as +i.
        attributes | attr: Option<String>,
        /// Write in place if the file cannot be replaced, as with a bind mount.
        unsafe_writes: bool = false,
    }
}

choices! {
    impl Algorithm {
        Md5 = "md5",
        Sha1 = "sha1",
        Sha224 = "sha224",
        Sha256 = "sha256",
        Sha384 = "sha384",
        Sha512 = "sha512",
    }
}

choices! {
    impl Format { Bzip2 = "bz2", Gzip = "gz", Tar = "tar", Xz = "xz", Zip = "zip" }
}

choices! {
    impl Scope { System = "system", User = "user", Global = "global" }
}

choices! {
    impl Manager {
        Auto = "auto" | "service" | "ansible.builtin.service" | "ansible.legacy.service",
        Systemd = "systemd" | "systemd_service" | "ansible.builtin.systemd" | "ansible.builtin.systemd_service",
        Scripts = "sysvinit" | "openrc" | "ansible.builtin.sysvinit",
    }
}

impl OptionType for HostPath {
    fn type_name() -> String {
        "path".into()
    }

    fn read(value: &Value) -> Result<Self> {
        let text = String::read(value)?;
        if text.contains('\0') {
            bail!("a path cannot hold a NUL character");
        }
        Ok(Self::expanding(text))
    }
}

impl OptionType for Mode {
    fn type_name() -> String {
        "mode".into()
    }

    fn read(value: &Value) -> Result<Self> {
        Self::read(value)
    }
}
