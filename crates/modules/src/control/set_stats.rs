//! `set_stats`: add figures to the end of the run.

use crate::prelude::*;
use kspray_contract::Effect;

options! {
    /// Adds figures that are printed after the recap when `show_custom_stats` is set.
    pub struct SetStats {
        /// The figures by name.
        data: Map,
        /// Keep them for each host, not for the whole run.
        per_host: bool = false,
        /// Add to earlier figures of the same name.
        aggregate: bool = true,
    }
}

built_in!(SetStats);

impl Module for SetStats {
    const ABOUT: About = About::new("ansible.builtin.set_stats", "data: {upgraded: 1}")
        .manner(Manner::Computes)
        .only_observes();

    async fn run(&self, _: &Context) -> Result<Outcome> {
        let (data, per_host, aggregate) = (self.data.clone(), self.per_host, self.aggregate);
        let stats =
            map! { "data" => data.clone(), "per_host" => per_host, "aggregate" => aggregate };
        let effect = Effect::SetStats {
            data,
            per_host,
            aggregate,
        };
        Ok(Outcome::unchanged(map! { "ansible_stats" => stats }).with_effect(effect))
    }
}
