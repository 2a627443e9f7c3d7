//! What tasks do: one file a module, in families.

/// Makes these modules known to every run.
macro_rules! built_in {
    ($($module:ty),+) => {$(
        inventory::submit!(crate::BuiltIn(kspray_contract::declare::define::<$module>));
    )+};
}

mod commands;
mod control;
mod facts;
mod files;
pub mod foreign;
mod net;
mod packages;
mod system;

use std::sync::Arc;

use kspray_contract::declare::Table;
use kspray_contract::{Definition, prelude};

struct BuiltIn(fn() -> Arc<dyn Definition>);

inventory::collect!(BuiltIn);

pub fn all() -> Table {
    inventory::iter::<BuiltIn>().map(|it| it.0()).collect()
}
