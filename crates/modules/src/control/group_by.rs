//! `group_by`: put the host in a group for the rest of the run.

use crate::prelude::*;
use kspray_contract::Effect;

options! {
    /// Puts the host in a group, which is made if needed.
    pub struct GroupBy {
        /// The group's name. Before 2.22, spaces become dashes.
        key: String,
        /// The group's parents.
        parents: Vec<String> = "all",
    }
}

built_in!(GroupBy);

impl Module for GroupBy {
    const ABOUT: About = About::new(
        "ansible.builtin.group_by",
        "key: \"os_{{ ansible_distribution }}\"",
    )
    .manner(Manner::Computes);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let dashed = |name: &String| name.replace(' ', "-");
        let fields = map! { "add_group" => dashed(&self.key), "parent_groups" => self.parents.iter().map(dashed).collect::<Value>() };
        let keeps_names = context.dialect().keeps_names();
        let named = |name: &String| match keeps_names {
            true => name.clone(),
            false => dashed(name),
        };
        let group = named(&self.key);
        let parents = Vec::from_iter(self.parents.iter().map(named));
        let joined = context.scope.variable("group_names")?.unwrap_or_default();
        let is_in = |name: &String| name == "all" || joined.one_or_many().contains(&name.into());
        let changed = !is_in(&group) || !parents.iter().all(is_in);
        Ok(Outcome::new(changed, fields).with_effect(Effect::GroupBy { group, parents }))
    }
}
