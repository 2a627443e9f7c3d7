//! `package_facts`: every installed package.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::prelude::*;
use kspray_host::text;

choices! {
    pub enum Manager { Auto = "auto", Apt = "apt", Rpm = "rpm" | "dnf" | "dnf5" | "yum" | "zypper", Pacman = "pacman", Apk = "apk" }
}

choices! {
    pub enum Strategy { First = "first", All = "all" }
}

options! {
    /// Describes the installed packages in the fact `packages`.
    pub struct PackageFacts {
        /// The package managers to ask.
        manager: Vec<Manager> = "auto",
        /// Whether to stop at the first that has packages.
        strategy: Strategy = "first",
    }
}

impl Manager {
    /// Shell text that prints these fields, with a line for each package.
    fn query(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Auto | Self::Apt => (
                r"dpkg-query -W -f '${db:Status-Status} ${Package} ${Version} ${Architecture} ${Section} ${Origin}\n' | sed -nE 's/^(not-installed|config-files) .*//; s/^[^ ]+ //p'",
                &["name", "version", "arch", "category", "origin"],
            ),
            Self::Rpm => (
                r"rpm -qa --qf '%{NAME} %{VERSION} %{RELEASE} %{EPOCH} %{ARCH}\n'",
                &["name", "version", "release", "epoch", "arch"],
            ),
            Self::Pacman => ("pacman -Q", &["name", "version"]),
            Self::Apk => (
                r"apk info -v | sed -nE 's/^(.+)-([^-]+)-([^-]+)$/\1 \2 \3/p'",
                &["name", "version", "release"],
            ),
        }
    }
}

impl PackageFacts {
    fn managers(&self) -> Vec<Manager> {
        let is_asked = |manager: &Manager| {
            self.manager.contains(manager) || self.manager.contains(&Manager::Auto)
        };
        [Manager::Apt, Manager::Rpm, Manager::Pacman, Manager::Apk]
            .into_iter()
            .filter(is_asked)
            .collect()
    }
}

built_in!(PackageFacts);

impl Planned for PackageFacts {
    const ABOUT: About = About::new("ansible.builtin.package_facts", "manager: auto")
        .only_observes()
        .for_linux();
    type Probe = Vec<Shell>;

    fn probe(&self) -> Vec<Shell> {
        self.managers()
            .iter()
            .map(|manager| {
                Shell::new(format!(
                    "(PATH=$PATH:/sbin:/usr/sbin; {})",
                    manager.query().0
                ))
            })
            .collect()
    }

    fn plan(&self, replies: Vec<Output>) -> Result<Plan> {
        let mut packages = IndexMap::<String, Vec<Map>>::new();
        for (manager, reply) in self.managers().into_iter().zip(replies) {
            let columns = manager.query().1;
            for line in text(&reply.stdout).lines() {
                let value = |(column, text): (&&'static str, &str)| match *column {
                    _ if text == "(none)" => (*column, Value::Null),
                    "epoch" => (*column, text.parse::<i64>().ok().into()),
                    _ => (*column, text.into()),
                };
                let mut package: Map = columns
                    .iter()
                    .zip(line.splitn(columns.len(), ' '))
                    .map(value)
                    .collect();
                package.insert("source", manager.as_str());
                packages
                    .entry(line.split(' ').next().unwrap_or(line).into())
                    .or_default()
                    .push(package);
            }
            if self.strategy == Strategy::First && !packages.is_empty() {
                break;
            }
        }
        if packages.is_empty() {
            bail!(
                "Could not detect a supported package manager among {}",
                self.managers()
                    .iter()
                    .map(|manager| manager.as_str())
                    .join(", ")
            );
        }
        Ok(Plan::reporting(
            map! { "ansible_facts" => map! { "packages" => Map::from_iter(packages) } },
        ))
    }
}
