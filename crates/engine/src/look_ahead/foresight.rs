//! Which modules look-ahead can see through.

use kspray_contract::declare::Manner;
use kspray_data::Map;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Foresight {
    Quiet,
    Probing,
    /// It may do anything.
    Opaque,
}

impl Foresight {
    /// `written` is all of the task's arguments, not rendered, if their names are known.
    pub fn of(manner: Manner, written: Option<&Map>) -> Self {
        let has_any =
            |names: &[&str]| written.map(|written| names.iter().any(|name| written.contains(name)));
        match manner {
            Manner::Computes => Self::Quiet,
            Manner::Probes => Self::Probing,
            Manner::ProbesWith(names) if has_any(names) == Some(true) => Self::Probing,
            Manner::ProbesWithout(names) if has_any(names) == Some(false) => Self::Probing,
            _ => Self::Opaque,
        }
    }
}
