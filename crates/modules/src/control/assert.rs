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
        let is_template = self.that.as_str().is_some_and(|it| it.starts_with("{{"));
        let conditions = match is_template.then(|| context.scope.resolve(&self.that)) {
            Some(Ok(list @ Value::List(_))) => list,
            _ => self.that.clone(),
        };
        for condition in conditions.one_or_many() {
            let holds = context.scope.condition(condition);
            if !holds.map_err(|error| error.at(condition.place()))? {
                let assertion = condition
                    .as_text()
                    .map_or_else(|| condition.clone(), |text| text.clone().untrusted().into());
                let fields = map! { "evaluated_to" => false, "assertion" => assertion, "msg" => &self.fail_msg };
                return Ok(shown(Outcome::unchanged(fields).failing()));
            }
        }
        let fields = map! { "msg" => &self.success_msg };
        Ok(shown(Outcome::unchanged(fields)))
    }
}
