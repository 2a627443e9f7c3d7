//! A cluster's groups: from instance metadata, and under both of their spellings.

use std::sync::Arc;

use super::graph::{Graph, GroupId};
use super::routing::BASTION;
use super::variables::Reach;
use super::{Inventory, Layer};
use kspray_data::{Error, Map, Result, Value, warnings};
use kspray_template::Templar;

pub const LOGIN_KEY: &str = "ssh_user";

/// The groups that the built-in playbooks rely on.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// The entry of a host's metadata that names its groups, and a value for it.
    pub groups_key: &'static str,
    pub example: &'static str,
    /// Groups of one name.
    pub plain: &'static [&'static str],
    /// Groups of two names, which together make up `whole`.
    pub parts: &'static [[&'static str; 2]],
    pub whole: [&'static str; 2],
    /// Where the first group of a pair exists, it becomes a child of the second.
    pub renamed: &'static [[&'static str; 2]],
    /// The group whose first public host leads to the others, where there is no bastion.
    pub gateways: &'static str,
    /// Files of an inventory folder that are no sources if they have an `apiVersion`.
    pub specs: &'static [&'static str],
}

/// An entry of a host's metadata, written directly or under `metadata:`.
fn metadata<'a>(variables: &'a Map, key: &str) -> Option<&'a Value> {
    variables
        .get(key)
        .or_else(|| variables.get("metadata")?.get(key))
}

/// The layer, after one that gives its `ssh_user` as `ansible_user`. So a login from metadata
/// counts as much as one written in the same place, and yields to it.
pub fn with_login(layer: Layer) -> impl Iterator<Item = Layer> {
    let login = metadata(&layer.variables, LOGIN_KEY)
        .filter(|user| user.is_truthy())
        .map(|user| Layer {
            origin: format!("`{LOGIN_KEY}` in the {}", layer.origin).into(),
            variables: kspray_data::map! { "ansible_user" => user },
        });
    login.into_iter().chain([layer])
}

impl Inventory {
    /// Puts each host in the groups that its metadata names.
    pub(super) fn place_by_metadata(&mut self, templar: &Templar) -> Result<()> {
        self.read_vars_files(templar)?;
        let layout = self.options.layout;
        let key = layout.groups_key;
        for host in self.graph.hosts().collect::<Vec<_>>() {
            let stack = self.written_stack(host, Reach::WithFiles);
            let mut layers = stack.layers.iter().rev();
            let written = layers.find_map(|layer| metadata(&layer.variables, key));
            let Some(written) = written.cloned() else {
                continue;
            };
            self.has_metadata = true;
            let groups = templar.scope(Arc::new(stack)).resolve(&written)?;
            for item in groups.one_or_many() {
                let Some(text) = item.as_text() else {
                    let (name, found) = (self.name(host), item.describe());
                    let message =
                        format!("`{key}` of `{name}` must name groups, but holds {found}");
                    let place = item.place().or(self.graph.host(host).variables.place());
                    return Err(Error::parse(message)
                        .at(place)
                        .hint(format!("write it as \"{}\"", layout.example)));
                };
                let is_separator = |c: char| c == ',' || c == ';' || c.is_whitespace();
                for name in text.split(is_separator).filter(|name| !name.is_empty()) {
                    let name = layout.standard_case(name);
                    let name = self.settings.group_name(name, text.place());
                    layout.warn_if_mistyped(&name, item);
                    let group = self.graph.add_group(name);
                    self.graph.join(group, host);
                }
            }
        }
        Ok(())
    }
}

impl Layout {
    fn pairs(&self) -> impl Iterator<Item = [&'static str; 2]> {
        self.parts.iter().copied().chain([self.whole])
    }

    pub(super) fn other_spelling(&self, group: &str) -> Option<&'static str> {
        self.pairs()
            .find_map(|pair| Some(pair[1 - pair.iter().position(|name| *name == group)?]))
    }

    fn known_groups(&self) -> impl Iterator<Item = &'static str> {
        let single = self.plain.iter().chain(self.renamed.as_flattened());
        let paired = self.pairs().flatten();
        paired.chain(single.copied()).chain([BASTION])
    }

    /// Tags are typed into web consoles, in any letter case.
    fn standard_case<'a>(&self, name: &'a str) -> &'a str {
        let known = self
            .known_groups()
            .find(|known| known.eq_ignore_ascii_case(name));
        known.unwrap_or(name)
    }

    fn warn_if_mistyped(&self, name: &str, written: &Value) {
        let distances = self
            .known_groups()
            .map(|known| (strsim::osa_distance(name, known), known));
        if let Some((1, known)) = distances.min() {
            let key = self.groups_key;
            let message = format!("`{name}` in `{key}` is not one of the cluster's groups");
            let warning = Error::new(message).at(written.place());
            warnings::warn(warning.hint(format!("did you mean `{known}`?")));
        }
    }
}

impl Graph {
    /// Makes the layout's groups, each pair with the same hosts in the same order.
    pub fn add_layout(&mut self, layout: &Layout) -> Result<()> {
        for name in layout.plain {
            self.add_group((*name).into());
        }
        let pairs = layout
            .pairs()
            .map(|pair| pair.map(|name| self.add_group(name.into())));
        let pairs: Vec<_> = pairs.collect();
        for pair in layout.renamed {
            if let [Some(child), Some(parent)] = pair.map(|name| self.find_group(name)) {
                self.link_unless_above(parent, child)?;
            }
        }
        for pair in &pairs {
            self.unite(*pair, layout)?;
        }
        let (whole, parts) = pairs.split_last().expect("the whole comes last");
        for spelling in 0..2 {
            for part in parts {
                self.link(whole[spelling], part[spelling])?;
            }
        }
        Ok(())
    }

    /// Gives both groups the hosts, children and parents of either.
    fn unite(&mut self, pair: [GroupId; 2], layout: &Layout) -> Result<()> {
        for (from, to) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            for host in self.direct_members(from).collect::<Vec<_>>() {
                self.join(to, host);
            }
            for child in self.group(from).children.clone() {
                // The whole gets its own spelling of these.
                if layout.other_spelling(&self.group(child).name).is_none() {
                    self.link_unless_above(to, child)?;
                }
            }
            for parent in self.group(from).parents.clone() {
                if layout.other_spelling(&self.group(parent).name).is_none() {
                    self.link_unless_above(parent, to)?;
                }
            }
        }
        self.copy_order(pair);
        Ok(())
    }

    fn link_unless_above(&mut self, parent: GroupId, child: GroupId) -> Result<()> {
        if !self.ancestry([parent]).contains(&child) {
            self.link(parent, child)?;
        }
        Ok(())
    }
}
