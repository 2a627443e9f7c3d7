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
    /// A program that prints a line for each package, and the pattern that names its fields.
    fn query(self) -> (&'static [&'static str], &'static str) {
        match self {
            Self::Auto | Self::Apt => (
                &[
                    "dpkg-query",
                    "-Wf",
                    r"${db:Status-Status} ${Package} ${Version} ${Architecture} ${Section} ${Origin}\n",
                ],
                r"^(?:installed|unpacked|half-\w+|triggers-\w+) (?<name>\S*) (?<version>\S*) (?<arch>\S*) (?<category>\S*) (?<origin>.*)",
            ),
            Self::Rpm => (
                &[
                    "rpm",
                    "-qa",
                    r"--qf=%{NAME} %{VERSION} %{RELEASE} %{EPOCH} %{ARCH}\n",
                ],
                r"^(?<name>\S*) (?<version>\S*) (?<release>\S*) (?<epoch>\S*) (?<arch>.*)",
            ),
            Self::Pacman => (&["pacman", "-Q"], r"^(?<name>\S*) (?<version>.*)"),
            Self::Apk => (
                &["apk", "info", "-v"],
                r"^(?<name>.+)-(?<version>[^-]+)-(?<release>[^-]+)$",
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
    type Probe = Vec<Program>;

    fn probe(&self) -> Vec<Program> {
        let program = |manager: Manager| Program::default().args(manager.query().0);
        self.managers().into_iter().map(program).collect()
    }

    fn plan(&self, replies: Vec<Output>) -> Result<Plan> {
        let mut packages = IndexMap::<String, Vec<Map>>::new();
        for (manager, reply) in self.managers().into_iter().zip(replies) {
            let pattern = regex::Regex::new(manager.query().1).expect("a valid pattern");
            let listed = text(&reply.stdout);
            for row in listed.lines().filter_map(|it| pattern.captures(it)) {
                let value = |column| match &row[column] {
                    "(none)" => (column, Value::Null),
                    text if column == "epoch" => (column, text.parse::<i64>().ok().into()),
                    text => (column, text.into()),
                };
                let mut package: Map = pattern.capture_names().flatten().map(value).collect();
                package.insert("source", manager.as_str());
                let versions = packages.entry(row["name"].into()).or_default();
                versions.push(package);
            }
            if self.strategy == Strategy::First && !packages.is_empty() {
                break;
            }
        }
        if packages.is_empty() {
            let asked = self.managers().iter().map(|it| it.as_str()).join(", ");
            bail!("Could not detect a supported package manager among {asked}");
        }
        Ok(Plan::reporting(
            map! { "ansible_facts" => map! { "packages" => Map::from_iter(packages) } },
        ))
    }
}
