//! `group_by`: put the host in a group for the rest of the run.

use crate::Effect;
use crate::prelude::*;

options! {
    /// Puts the host in a group, which is made if needed.
    pub struct GroupBy {
        /// The group's name. Spaces become dashes.
        key: String,
        /// The group's parents.
        parents: Vec<String> = "all",
    }
}

impl Module for GroupBy {
    const ABOUT: About = About::new(
        "ansible.builtin.group_by",
        "key: \"os_{{ ansible_distribution }}\"",
    )
    .manner(Manner::Computes);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let group = self.key.replace(' ', "-");
        let parents: Vec<_> = self
            .parents
            .iter()
            .map(|parent| parent.replace(' ', "-"))
            .collect();
        let joined = context.scope.variable("group_names")?.unwrap_or_default();
        let is_in = |name: &String| name == "all" || joined.one_or_many().contains(&name.into());
        let changed = !is_in(&group) || !parents.iter().all(is_in);
        let fields = map! { "add_group" => &group, "parent_groups" => parents.clone() };
        Ok(Outcome::new(changed, fields).with_effect(Effect::GroupBy { group, parents }))
    }
}
