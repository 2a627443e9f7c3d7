//! `set_fact`: give the host variables for the rest of the run.

use crate::prelude::*;
use kspray_contract::Effect;

options! {
    /// Sets host variables: every option but `cacheable` is one.
    pub struct SetFact {
        /// Also store them as facts, and so in the fact cache.
        cacheable: bool = false,
    } + { variables: Others }
}

built_in!(SetFact);

impl Module for SetFact {
    const ABOUT: About = About::new(
        "ansible.builtin.set_fact",
        "workers: \"{{ ansible_processor_vcpus * 2 }}\"",
    )
    .any_option()
    .manner(Manner::Computes)
    .sets_variables();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let mut variables = Map::new();
        for (name, value) in &self.variables.0 {
            let name = context.scope.resolve(name)?;
            kspray_project::vars::check_name(&name)?;
            variables.insert(name, context.dialect().fact(value.clone()));
        }
        if variables.is_empty() {
            bail!("`set_fact` was given no variable");
        }
        let outcome = Outcome::unchanged(map! { "ansible_facts" => variables.clone() });
        Ok(outcome.with_effect(Effect::SetFacts {
            variables,
            cacheable: self.cacheable,
        }))
    }
}
