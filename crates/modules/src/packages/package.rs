//! `package`: hand a task to the host's own package manager.

use std::sync::LazyLock;

use crate::prelude::*;
use kspray_contract::Registry;

options! {
    /// Installs or removes packages with whichever manager the host has. Other options go to that manager's module.
    pub struct Package {
        /// The packages.
        name | pkg: Vec<String>,
        /// `present`, `absent`, or what else the manager knows, such as `latest`.
        state: String = "present",
        /// The module to use. `auto` takes `ansible_package_use`, then the facts, and then asks the host.
        r#use: String = "auto",
    } + { others: Others }
}

const MANAGERS: [&str; 7] = ["apt", "dnf", "dnf5", "yum", "zypper", "pacman", "apk"];

static MODULES: LazyLock<Registry> = LazyLock::new(|| Registry::built_in(crate::all()));

built_in!(Package);

impl Module for Package {
    const ABOUT: About = About::new(
        "ansible.builtin.package",
        "name: [curl, git]\nstate: present",
    )
    .any_option()
    .for_linux()
    .manner(Manner::Probes)
    .demands(Demand::Packages);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let names = super::names(&self.name)?;
        let known = match &*self.r#use {
            "auto" => context
                .scope
                .variable("ansible_package_use")?
                .or_else(|| context.facts.get("pkg_mgr").cloned()),
            named => Some(named.into()),
        };
        let manager = match known {
            Some(manager) => manager.to_string(),
            None => {
                let (manager, installed) = context.probe(&tools::package_manager(&names)).await?;
                let is_installed = |name: &&str| installed.iter().any(|it| it == name);
                if self.state == "present"
                    && self.others.0.is_empty()
                    && names.iter().all(is_installed)
                {
                    return Ok(Outcome::default());
                }
                manager
            }
        };
        let short = manager
            .rsplit('.')
            .next()
            .filter(|it| MANAGERS.contains(it));
        let module = short.and_then(|short| MODULES.find(short));
        let module = module.attempt(|| {
            let known = MANAGERS.join(", ");
            format!("the package manager is `{manager}`, which is none of {known}")
        })?;
        if module.about().manner != Manner::Probes {
            context.engine.stand_aside()?;
        }
        let mut arguments = self.others.0.clone();
        arguments.insert("state", &self.state);
        if !names.is_empty() {
            arguments.insert("name", names);
        }
        module.run(arguments, context).await
    }
}
