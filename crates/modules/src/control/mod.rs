//! Modules that act on the run itself.

mod add_host;
mod argument_spec;
mod assert;
mod debug;
mod fail;
mod group_by;
mod include_vars;
mod pause;
mod set_fact;
mod set_stats;
mod validate_argument_spec;

use super::declare::{Table, define};
use super::{Effect, Outcome};

pub fn table() -> Table {
    vec![
        define::<add_host::AddHost>(),
        define::<assert::Assert>(),
        define::<debug::Debug>(),
        define::<fail::Fail>(),
        define::<group_by::GroupBy>(),
        define::<include_vars::IncludeVars>(),
        define::<pause::Pause>(),
        define::<set_fact::SetFact>(),
        define::<set_stats::SetStats>(),
        define::<validate_argument_spec::ValidateArgumentSpec>(),
    ]
}

impl Outcome {
    fn with_effect(mut self, effect: Effect) -> Self {
        self.effects.push(effect);
        self
    }

    fn failing(self) -> Self {
        Self {
            failed: true,
            ..self
        }
    }
}
