//! A host's connection settings, read into a value that can be compared.

use std::sync::LazyLock;
use std::time::Duration;

use super::Settings;
use super::container::Container;
use super::ssh::{DEFAULT_TIMEOUT, Login};
use kspray_data::{Error, Result, map};
use kspray_python::{Access, Kind};

/// The controller's user, from the user database.
pub(super) static LOCAL_USER: LazyLock<String> = LazyLock::new(|| {
    if rustix::process::geteuid().is_root() {
        return "root".into();
    }
    let id = std::process::Command::new("id").arg("-un").output();
    id.map(|id| String::from_utf8_lossy(&id.stdout).trim().to_owned())
        .unwrap_or_default()
});

#[derive(Clone, PartialEq, Eq)]
pub enum Target {
    Local { folder: Option<String> },
    Container(Container),
    Plugin(Access),
    Ssh(Box<Login>),
}

impl Target {
    pub fn read(host: &str, settings: &dyn Settings) -> Result<Self> {
        let name = settings.text(&["ansible_connection"])?;
        let name = name.as_deref().unwrap_or("ssh");
        Ok(match name.rsplit('.').next().unwrap_or(name) {
            "local" => Self::Local {
                folder: settings.text(&["playbook_dir"])?,
            },
            "ssh" | "smart" | "paramiko" | "paramiko_ssh" => {
                Self::Ssh(Login::read(host, settings, false)?.into())
            }
            "openssh" => Self::Ssh(Login::read(host, settings, true)?.into()),
            "docker" => Self::Container(Container::docker(host, settings)?),
            "podman" => Self::Container(Container::podman(host, settings)?),
            "kubectl" => Self::Container(Container::kubectl(host, settings)?),
            _ => {
                let unknown = Error::new(format!("there is no connection `{name}`")).hint(
                    "`ssh`, `openssh`, `local`, `docker`, `podman` and `kubectl` are built in",
                );
                let fallback = map! { "ansible_host" => host };
                Self::Plugin(settings.plugin(Kind::Connection, name, &fallback, unknown)?)
            }
        })
    }

    /// Who processes start as, if that is known without connecting.
    pub fn login(&self) -> Option<&str> {
        match self {
            Self::Local { .. } => Some(&LOCAL_USER),
            Self::Container(container) => container.user.as_deref(),
            Self::Plugin(_) => None,
            Self::Ssh(login) => login.user.as_deref(),
        }
    }

    pub fn has_terminal(&self) -> bool {
        matches!(self, Self::Ssh(_))
    }

    pub fn timeout(&self) -> Duration {
        match self {
            Self::Ssh(login) => login.timeout.map_or(DEFAULT_TIMEOUT, Duration::from_secs),
            _ => DEFAULT_TIMEOUT,
        }
    }

    /// A stock sshd allows ten sessions. One is kept for cancelling, and one may still be closing.
    pub fn most_processes(&self) -> usize {
        if matches!(self, Self::Local { .. }) {
            64
        } else {
            8
        }
    }
}
