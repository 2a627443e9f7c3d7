//! Modules for packages, their repositories and their signing keys.

mod apk;
mod apt;
mod apt_key;
mod apt_repository;
mod deb822_repository;
mod debconf;
mod difference;
mod dnf;
mod dnf_listing;
mod dpkg_selections;
mod package;
mod package_facts;
mod pacman;
mod pip;
mod rpm_key;
mod yum_repository;
mod zypper;
mod zypper_repository;

use super::system::common::not_an_option;
use kspray_contract::choices;
use kspray_data::Result;
use kspray_host::platform::tools::rpm;

choices! {
    pub enum State { Present = "present" | "installed", Absent = "absent" | "removed", Latest = "latest" }
}

/// Package names without blanks, none of which a program could take for an option.
fn names(listed: &[String]) -> Result<Vec<&str>> {
    listed
        .iter()
        .map(|name| name.trim())
        .filter(|name| !name.is_empty())
        .map(|name| not_an_option("name", name))
        .collect()
}
