//! The kinds of plugin, and where a project keeps each.

use kspray_data::settings::{self, Setting};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Filter,
    Test,
    Lookup,
    Inventory,
    Vars,
    Action,
    Callback,
    Connection,
    Become,
    Cache,
}

impl Kind {
    pub(super) const ALL: [Self; 10] = [
        Self::Filter,
        Self::Test,
        Self::Lookup,
        Self::Inventory,
        Self::Vars,
        Self::Action,
        Self::Callback,
        Self::Connection,
        Self::Become,
        Self::Cache,
    ];

    /// As in the name of its folder.
    pub fn word(self) -> &'static str {
        self.row().0
    }

    pub(super) fn search_path(self) -> Setting<Vec<String>> {
        self.row().1
    }

    fn row(self) -> (&'static str, Setting<Vec<String>>) {
        match self {
            Self::Filter => ("filter", settings::DEFAULT_FILTER_PLUGIN_PATH),
            Self::Test => ("test", settings::DEFAULT_TEST_PLUGIN_PATH),
            Self::Lookup => ("lookup", settings::DEFAULT_LOOKUP_PLUGIN_PATH),
            Self::Inventory => ("inventory", settings::DEFAULT_INVENTORY_PLUGIN_PATH),
            Self::Vars => ("vars", settings::DEFAULT_VARS_PLUGIN_PATH),
            Self::Action => ("action", settings::DEFAULT_ACTION_PLUGIN_PATH),
            Self::Callback => ("callback", settings::DEFAULT_CALLBACK_PLUGIN_PATH),
            Self::Connection => ("connection", settings::DEFAULT_CONNECTION_PLUGIN_PATH),
            Self::Become => ("become", settings::BECOME_PLUGIN_PATH),
            Self::Cache => ("cache", settings::DEFAULT_CACHE_PLUGIN_PATH),
        }
    }
}
