//! `validate_argument_spec`: check variables against a role's argument spec.

use super::argument_spec;
use crate::prelude::*;

options! {
    /// Checks variables against an argument spec: presence, types, choices and sub-options.
    pub struct ValidateArgumentSpec {
        /// The options, as in a role's `meta/argument_specs.yml`.
        argument_spec: Map,
        /// Values to check in place of the variables of the same names.
        provided_arguments: Map,
        /// Returned as it is, to say whose arguments these are.
        validate_args_context: Map,
    }
}

built_in!(ValidateArgumentSpec);

impl Module for ValidateArgumentSpec {
    const ABOUT: About = About::new(
        "ansible.builtin.validate_argument_spec",
        "argument_spec:\n  port: {type: int, required: true}",
    )
    .manner(Manner::Computes)
    .only_observes();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let mut values = Map::new();
        for name in self.argument_spec.names() {
            let value = context.scope.variable(name)?;
            if let Some(value) = value.filter(|value| *value != Value::Omit) {
                values.insert(name, value);
            }
        }
        values.merge(&self.provided_arguments);
        for (name, spec) in &self.argument_spec {
            if argument_spec::is_on(spec, "no_log")
                && let Some(value) = values.entries().get(name)
            {
                kspray_data::secrets::register_all(value);
            }
        }
        let problems = argument_spec::problems(&self.argument_spec, &values);
        let mut fields = map! { "msg" => "The arg spec validation passed", "validate_args_context" => self.validate_args_context.clone() };
        if problems.is_empty() {
            return Ok(Outcome::unchanged(fields));
        }
        let message = format!("Validation of arguments failed:\n{}", problems.join("\n"));
        fields.merge(&map! { "msg" => message, "argument_errors" => problems, "argument_spec_data" => self.argument_spec.clone() });
        Ok(Outcome::unchanged(fields).failing())
    }
}
