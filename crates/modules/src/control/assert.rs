//! `assert`: fail unless conditions hold.

use crate::prelude::*;
use kspray_contract::Effect;

options! {
    /// Fails unless every condition holds.
    pub struct Assert {
        /// One condition or a list of them, written as for `when`.
        that: Value,
        /// The message when one does not hold.
        fail_msg | msg: Value = "Assertion failed",
        /// The message when all hold.
        success_msg: Value = "All assertions passed",
        /// Do not print the message of success.
        quiet: bool = false,
    }
}

built_in!(Assert);

impl Module for Assert {
    const ABOUT: About = About::new(
        "ansible.builtin.assert",
        "that:\n  - ansible_memtotal_mb >= 2048",
    )
    .expressions(&["that"])
    .manner(Manner::Computes)
    .only_observes();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let shown = |outcome: Outcome| {
            if self.quiet {
                outcome
            } else {
                outcome.with_effect(Effect::Show)
            }
        };
        // `that: "{{ conditions }}"` may give a list.
        let listed = self
            .that
            .as_text()
            .filter(|text| text.starts_with("{{"))
            .and_then(|_| context.scope.resolve(&self.that).ok());
        for condition in listed
            .as_ref()
            .filter(|list| list.as_list().is_some())
            .unwrap_or(&self.that)
            .one_or_many()
        {
            if !context
                .scope
                .condition(condition)
                .map_err(|error| error.at(condition.place()))?
            {
                let assertion = condition
                    .as_text()
                    .map_or_else(|| condition.clone(), |text| text.clone().untrusted().into());
                let fields = map! { "evaluated_to" => false, "assertion" => assertion, "msg" => &self.fail_msg };
                return Ok(shown(Outcome::unchanged(fields).failing()));
            }
        }
        Ok(shown(Outcome::unchanged(
            map! { "msg" => &self.success_msg },
        )))
    }
}
