//! `setup` and `gather_facts`: what a host is, in one round trip.

use crate::prelude::*;
use kspray_host::platform::facts::gather;

options! {
    /// Gathers facts about the host.
    pub struct Setup {
        /// The subjects to gather: all, min, hardware, network, virtual and others. `!` leaves one out.
        gather_subset: Vec<String> = "all",
        /// Shell-style patterns. Only facts whose names match are returned.
        filter: Vec<String>,
        /// The folder of `*.fact` files, which become `ansible_local`.
        fact_path: HostPath = "/etc/ansible/facts.d",
        /// Seconds to wait for a mounted file system or a name server.
        gather_timeout: u64 = 10,
        /// Whether the modules of `facts_modules` run at once.
        parallel: Moot<bool>,
    }
}

built_in!(Setup);

impl Module for Setup {
    const ABOUT: About = About::new("ansible.builtin.setup", "gather_subset: ['!all', network]")
        .aliases(&["gather_facts", "ansible.builtin.gather_facts"])
        .gathers_facts()
        .only_observes()
        .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let asked = gather(&self.gather_subset, &self.fact_path, self.gather_timeout)?;
        let patterns = super::patterns(self.filter.iter().filter(|pattern| !pattern.is_empty()))?;
        let facts = context.probe(&asked).await?;
        let mut named: Map = facts
            .iter()
            .map(|(name, value)| (format!("ansible_{name}"), value))
            .collect();
        named
            .merge(&map! { "gather_subset" => self.gather_subset.clone(), "module_setup" => true });
        let is_wanted = |name: &str| {
            let short = name.strip_prefix("ansible_").unwrap_or(name);
            let fits = |pattern: &glob::Pattern| pattern.matches(name) || pattern.matches(short);
            patterns.is_empty() || patterns.iter().any(fits)
        };
        named
            .entries_mut()
            .retain(|name, _| name.as_str().is_some_and(is_wanted));
        Ok(Outcome::unchanged(map! { "ansible_facts" => named }))
    }
}
