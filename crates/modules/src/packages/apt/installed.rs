//! What dpkg has installed, and whether that meets a task's package names.

use std::sync::Arc;

use crate::prelude::*;
use crate::system::common::head_and_tail;
use kspray_host::{Package, text};

/// `name`, `name:arch`, `name=1.2*`, `name>=1.2` or `name/suite`. The name may be a pattern.
pub struct Wanted<'a> {
    pub name: &'a str,
    architecture: Option<&'a str>,
    version: Option<&'a str>,
    least_version: Option<&'a str>,
    /// What to tell apt-get to install.
    pub argument: &'a str,
    /// What to tell it to remove.
    pub unversioned: &'a str,
}

impl<'a> Wanted<'a> {
    pub fn parse(spec: &'a str) -> Self {
        let (argument, least_version) = head_and_tail(spec, ">=");
        let (rest, version) = head_and_tail(argument, "=");
        let unversioned = rest.split('/').next().unwrap_or(rest);
        let (name, architecture) = head_and_tail(unversioned, ":");
        Self {
            name,
            architecture,
            version,
            least_version,
            argument,
            unversioned,
        }
    }

    pub fn is_new_enough(&self) -> Option<Query<bool>> {
        let least = self.least_version?;
        Some(tools::apt::is_at_least(self.unversioned, least))
    }

    pub fn is_pattern(&self) -> bool {
        self.name.contains(['*', '?', '['])
    }

    pub fn is_version_of(&self, package: &Package) -> bool {
        (self.version).is_none_or(|version| fits(version, &package.version))
    }
}

/// The packages that apt would remove once nothing needs them.
pub struct Dependencies(String);

impl Dependencies {
    pub fn query() -> Content {
        Content::of("/var/lib/apt/extended_states")
    }

    pub fn read(content: Option<Vec<u8>>) -> Self {
        Self(text(&content.unwrap_or_default()))
    }

    pub fn contains(&self, name: &str) -> bool {
        let head = format!("Package: {name}\n");
        self.0
            .split("\n\n")
            .any(|entry| entry.starts_with(&head) && entry.contains("Auto-Installed: 1"))
    }
}

fn fits(pattern: &str, text: &str) -> bool {
    pattern == text || glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(text))
}

/// Whether there is anything to remove.
pub fn has_traces(package: &Package, purge: bool) -> bool {
    package.status != "not-installed" && (purge || package.status != "config-files")
}

pub struct Database(pub Arc<[Package]>);

impl Database {
    pub fn named<'a>(&'a self, wanted: &'a Wanted) -> impl Iterator<Item = &'a Package> {
        let is_named =
            |name: &str| wanted.name == name || wanted.is_pattern() && fits(wanted.name, name);
        self.0.iter().filter(move |package| {
            let is_for = |kind| [kind, "all", ""].contains(&&*package.architecture);
            is_named(&package.name) && wanted.architecture.is_none_or(is_for)
        })
    }

    /// Whether an installed package stands in for this name.
    pub fn provides(&self, name: &str) -> bool {
        let is_provider = |package: &Package| {
            let mut entries = package.provides.split(", ");
            entries.any(|entry| entry.split(' ').next() == Some(name))
        };
        (self.0.iter()).any(|package| package.is_installed() && is_provider(package))
    }

    /// A pattern is never met, as only apt knows all that it stands for.
    pub fn meets(&self, wanted: &Wanted) -> bool {
        let is_met = |package: &Package| package.is_installed() && wanted.is_version_of(package);
        !wanted.is_pattern() && self.named(wanted).any(is_met)
    }
}
