//! Installs roles and collections from git, archives and Galaxy servers, where Ansible puts them.

mod collection;
mod collections;
pub mod installed;
mod requirements;
mod resolver;
mod roles;
mod server;
mod sign_on;
mod signatures;
pub mod skeleton;
mod staging;
pub(crate) mod version;

use std::path::PathBuf;

pub(crate) use collections::namespaces_folder;
pub use requirements::{Requirements, is_collection_name};
pub use server::{Login, Server};
pub use sign_on::Grant;
pub use signatures::Verifier;

/// Which of the things that are already installed are installed again.
#[derive(Clone, Copy, PartialEq)]
pub enum Force {
    Nothing,
    Named,
    Dependencies,
}

pub struct Installer {
    /// Asked in order.
    pub servers: Vec<Server>,
    /// For addresses that are not a server's.
    pub downloads: Server,
    pub roles_folder: PathBuf,
    /// Each holds `ansible_collections`. The first is written to.
    pub collections_folders: Vec<PathBuf>,
    /// For collections from servers.
    pub verifier: Option<Verifier>,
    pub force: Force,
    pub with_dependencies: bool,
    pub upgrade: bool,
    pub prereleases: bool,
    pub ignore_errors: bool,
    /// A role from git keeps its `.git`.
    pub keep_git: bool,
    /// Takes a line of progress.
    pub say: fn(&str),
}

impl Installer {
    fn is_forced(&self, is_named: bool) -> bool {
        self.force == Force::Dependencies || (self.force == Force::Named && is_named)
    }

    /// With `ignore_errors`, a failure becomes a warning.
    fn tolerate<T: Default>(&self, result: kspray_data::Result<T>) -> kspray_data::Result<T> {
        result.or_else(|error| {
            if !self.ignore_errors {
                return Err(error);
            }
            kspray_data::warnings::warn(error);
            Ok(T::default())
        })
    }
}
