//! `module_defaults`, by module and by a collection's action group.

use itertools::Itertools;

use super::keywords;
use super::{Inherited, Loader, Signature};
use kspray_data::{Error, Map, Result, Value, settings, warnings};
use kspray_template::Scope;

/// Groups that keep a short name from before there were collections.
const MOVED_GROUPS: [(&str, &str); 7] = [
    ("aws", "amazon.aws"),
    ("aws", "community.aws"),
    ("azure", "azure.azcollection"),
    ("docker", "community.docker"),
    ("gcp", "google.cloud"),
    ("k8s", "kubernetes.core"),
    ("os", "openstack.cloud"),
];

/// How far groups may extend one another.
const DEEPEST_GROUPS: usize = 8;

impl Loader {
    /// For each name its nearest definition counts, and a module's own win over its groups'.
    pub fn module_defaults(
        &self,
        module: &dyn Signature,
        inherited: &Inherited,
        scope: &Scope,
    ) -> Result<Map> {
        let is_module = |name: &str| {
            self.find_module(name, inherited).is_some_and(|named| {
                named.name() == module.name()
                    || (named.name(), module.name()) == ("setup", "gather_facts")
            })
        };
        let (mut of_groups, mut own) = (Map::new(), None);
        for written in &inherited.module_defaults {
            let by_name = if written.as_map().is_some() {
                written.clone()
            } else {
                scope.resolve(written)?
            };
            for (key, defaults) in by_name.as_map().into_iter().flatten() {
                let name = key.to_string();
                let members = match name.strip_prefix("group/") {
                    Some(group) => self.members(group, inherited, DEEPEST_GROUPS),
                    None => {
                        Vec::from_iter(self.find_module(&name, inherited).map(|_| name.clone()))
                    }
                };
                if members.is_empty() {
                    let unknown = format!(
                        "`module_defaults` names `{name}`, which is no known module or action group"
                    );
                    warnings::warn(Error::new(unknown).at(key.place()));
                } else if members.iter().any(|member| is_module(member)) {
                    if name.starts_with("group/") {
                        of_groups.insert(key, defaults);
                    } else {
                        own = Some(defaults.clone());
                    }
                }
            }
        }
        let mut merged = Map::new();
        for defaults in of_groups.entries().values().chain(&own) {
            if let Value::Map(defaults) = scope.resolve(defaults)? {
                merged.merge(&defaults);
            }
        }
        Ok(merged)
    }

    /// The full names of a group's modules, from its collection's `meta/runtime.yml`.
    fn members(&self, group: &str, inherited: &Inherited, depth: usize) -> Vec<String> {
        let moved = MOVED_GROUPS.iter().filter(|(name, _)| *name == group);
        let searched = inherited.collections.iter().map(String::as_str);
        let homes = searched.chain(moved.map(|(_, home)| *home));
        let names = homes
            .map(|home| format!("{home}.{group}"))
            .chain([group.to_owned()]);
        let listed = |name: String| {
            let (folder, group) = self
                .in_collection(&name, &inherited.playbook_dir)
                .filter(|_| depth > 0)?;
            let runtime = self.read(&folder.join("meta/runtime.yml")).ok()?;
            let home = &name[..name.len() - group.len()];
            let in_full = |name: &Value| match name.to_string() {
                name if name.contains('.') => name,
                name => format!("{home}{name}"),
            };
            let expand = |entry: &Value| match entry.get("metadata").and_then(Value::as_map) {
                Some(metadata) => self
                    .extended_groups(metadata)
                    .iter()
                    .flat_map(|other| self.members(&in_full(other), inherited, depth - 1))
                    .collect(),
                None => vec![in_full(entry)],
            };
            let entries = runtime.get("action_groups")?.get(group)?.one_or_many();
            Some(entries.iter().flat_map(expand).collect_vec())
        };
        names.filter_map(listed).flatten().collect()
    }

    fn extended_groups(&self, metadata: &Map) -> Vec<Value> {
        if settings::VALIDATE_ACTION_GROUP_METADATA.value(self.templar().config()) {
            keywords::only(metadata, &["extend_group"], "metadata of an action_group")
                .unwrap_or_else(warnings::warn);
        }
        keywords::many(metadata, "extend_group")
    }
}
