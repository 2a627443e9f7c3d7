//! A package, as its manager's database has it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Packager {
    Apt,
    Dnf,
    Zypper,
    Pacman,
    Apk,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Package {
    pub name: String,
    /// Empty under pacman and apk.
    pub architecture: String,
    pub version: String,
    /// `installed`, or another of dpkg's words.
    pub status: String,
    /// Only dpkg tells.
    pub provides: String,
}

impl Package {
    pub fn installed(name: &str, version: &str) -> Self {
        Self {
            name: name.into(),
            architecture: String::new(),
            version: version.into(),
            status: "installed".into(),
            provides: String::new(),
        }
    }

    /// Also if it is only half installed.
    pub fn is_there(&self) -> bool {
        !matches!(&*self.status, "config-files" | "not-installed")
    }

    pub fn is_installed(&self) -> bool {
        self.status == "installed"
    }
}
