//! Plugins that give hosts and variables: inventories, vars plugins and fact caches.

use std::path::Path;

use serde_json::json;

use super::wire::encode;
use super::{Kind, Plugins};
use kspray_data::error::Attempt;
use kspray_data::{Error, Map, Result, Value};

impl Plugins {
    /// The groups and hosts of an inventory plugin, in the form that a script prints.
    pub fn inventory(&self, name: &str, file: &Path) -> Result<Value> {
        self.request(
            "sources.inventory",
            json!([name, file.to_string_lossy()]),
            None,
        )
        .attempt(|| format!("the inventory plugin `{name}` failed"))
    }

    /// The vars plugins that `group_vars` and `host_vars` win over, and those that win over them.
    pub fn vars_plugins(&self) -> (Vec<String>, Vec<String>) {
        let known = self.known.lock();
        let own = known
            .own
            .iter()
            .filter(|(kind, name)| *kind == Kind::Vars && !self.enabled.contains(name));
        let mut sides = self
            .enabled
            .splitn(2, |name| name.rsplit('.').next() == Some("host_group_vars"));
        let under = own
            .map(|(_, name)| name)
            .chain(sides.next().unwrap_or_default());
        (
            under.cloned().collect(),
            sides.next().unwrap_or_default().to_vec(),
        )
    }

    /// What a vars plugin has in `folder` for each group, or each host with its groups.
    pub fn variables(
        &self,
        plugin: &str,
        folder: &Path,
        subjects: &[(&str, Option<Vec<&str>>)],
    ) -> Result<Vec<Map>> {
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        self.require(Kind::Vars, plugin, None, || {
            Error::new(format!("no vars plugin named `{plugin}`"))
        })?;
        let is_enabled = self.enabled.iter().any(|name| name == plugin);
        let found = self.request(
            "sources.variables",
            json!([plugin, is_enabled, folder.to_string_lossy(), subjects]),
            None,
        );
        let found = found.attempt(|| format!("the vars plugin `{plugin}` failed"))?;
        Ok(found
            .one_or_many()
            .iter()
            .map(|each| each.as_map().cloned().unwrap_or_default())
            .collect())
    }

    /// For each host its facts, or null.
    pub fn cached_facts(&self, plugin: &str, hosts: &[&str]) -> Result<Value> {
        self.request("sources.cached_facts", json!([plugin, hosts]), None)
            .attempt(|| format!("cannot read the fact cache `{plugin}`"))
    }

    /// Null removes the host.
    pub fn cache_facts(&self, plugin: &str, host: &str, facts: &Value) -> Result<()> {
        self.request(
            "sources.cache_facts",
            json!([plugin, host, encode(facts)]),
            None,
        )
        .attempt(|| format!("cannot write the fact cache `{plugin}`"))
        .map(drop)
    }
}
