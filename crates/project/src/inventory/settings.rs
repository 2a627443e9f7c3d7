//! The settings of ansible.cfg that bear on inventories.

use std::sync::Arc;

use kspray_data::settings::{self, Setting};
use kspray_data::{Error, Map, Place, Result, warnings};
use kspray_template::Dialect;

/// The kinds of group variables, as `VARIABLE_PRECEDENCE` names them.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    AllInline,
    GroupsInline,
    AllBesideSources,
    AllBesidePlaybook,
    GroupsBesideSources,
    GroupsBesidePlaybook,
}

const LEVELS: [(&str, Level); 6] = [
    ("all_inventory", Level::AllInline),
    ("groups_inventory", Level::GroupsInline),
    ("all_plugins_inventory", Level::AllBesideSources),
    ("all_plugins_play", Level::AllBesidePlaybook),
    ("groups_plugins_inventory", Level::GroupsBesideSources),
    ("groups_plugins_play", Level::GroupsBesidePlaybook),
];

const IGNORED_ENDINGS: [&str; 12] = [
    ".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry",
];

const YAML_ENDINGS: [&str; 3] = [".yml", ".yaml", ".json"];

#[derive(Clone, Copy, PartialEq)]
pub enum Mismatch {
    Warn,
    Fail,
    Ignore,
}

const MISMATCHES: [(&str, Mismatch); 3] = [
    ("warning", Mismatch::Warn),
    ("error", Mismatch::Fail),
    ("ignore", Mismatch::Ignore),
];
const MERGING: [(&str, bool); 2] = [("replace", false), ("merge", true)];
/// Whether to replace invalid characters, and whether to warn of that.
const RENAMINGS: [(&str, (bool, bool)); 4] = [
    ("never", (false, false)),
    ("ignore", (false, false)),
    ("always", (true, true)),
    ("silently", (true, false)),
];

#[derive(Clone)]
pub struct Settings {
    pub merge_maps: bool,
    pub precedence: Vec<Level>,
    pub mismatch: Mismatch,
    pub ignored_endings: Vec<String>,
    pub ignored_patterns: Vec<regex::Regex>,
    pub yaml_extensions: Vec<String>,
    pub runs_scripts: bool,
    replace_invalid_characters: bool,
    warn_of_renaming: bool,
}

impl Settings {
    pub fn read(config: &Map, dialect: Dialect) -> Result<Self> {
        let mut endings = IGNORED_ENDINGS.to_vec();
        if dialect == Dialect::V2_18 {
            endings.push(".ini");
        }
        let patterns = list(config, settings::INVENTORY_IGNORE_PATTERNS, &[])
            .into_iter()
            .map(|pattern| {
                regex::Regex::new(&pattern).map_err(|error| {
                    Error::new(error).during("in the setting `inventory_ignore_patterns`")
                })
            });
        let usual_levels = LEVELS.map(|(name, _)| name);
        let levels = list(config, settings::VARIABLE_PRECEDENCE, &usual_levels);
        let levels = levels
            .iter()
            .map(|name| choose(settings::VARIABLE_PRECEDENCE.name, name, &LEVELS));
        let (replace_invalid_characters, warn_of_renaming) =
            choice(config, settings::TRANSFORM_INVALID_GROUP_CHARS, &RENAMINGS)?;
        Ok(Settings {
            merge_maps: choice(config, settings::DEFAULT_HASH_BEHAVIOUR, &MERGING)?,
            runs_scripts: (settings::INVENTORY_ENABLED.value(config).iter())
                .any(|name| name.rsplit('.').next() == Some("script")),
            precedence: levels.collect::<Result<_>>()?,
            mismatch: choice(config, settings::HOST_PATTERN_MISMATCH, &MISMATCHES)?,
            ignored_endings: list(config, settings::INVENTORY_IGNORE_EXTS, &endings),
            ignored_patterns: patterns.collect::<Result<_>>()?,
            yaml_extensions: list(config, settings::YAML_FILENAME_EXTENSIONS, &YAML_ENDINGS),
            replace_invalid_characters,
            warn_of_renaming,
        })
    }

    pub fn is_named_as_yaml(&self, name: &str) -> bool {
        self.yaml_extensions.iter().any(|it| name.ends_with(it))
    }

    /// A group's name after `force_valid_group_names`.
    pub fn group_name(&self, written: &str, place: Option<Place>) -> Arc<str> {
        if !self.replace_invalid_characters {
            return written.into();
        }
        let valid = super::names::valid_group_name(written);
        if self.warn_of_renaming && valid != written {
            let message = format!("the group `{written}` is renamed `{valid}`");
            warnings::warn(Error::new(message).at(place));
        }
        valid.into()
    }
}

fn list(config: &Map, setting: Setting<Vec<String>>, default: &[&str]) -> Vec<String> {
    let default = || default.iter().map(ToString::to_string).collect();
    setting.get(config).unwrap_or_else(default)
}

/// The first of `choices` is the default.
fn choice<T: Copy>(config: &Map, setting: Setting<String>, choices: &[(&str, T)]) -> Result<T> {
    let given = setting.get(config);
    let given = given.as_deref().unwrap_or(choices[0].0);
    choose(setting.name, given, choices)
}

fn choose<T: Copy>(setting: &str, given: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(given));
    found.map(|(_, value)| *value).ok_or_else(|| {
        let names = itertools::join(choices.iter().map(|(name, _)| name), ", ");
        Error::new(format!("the setting {setting} cannot be `{given}`"))
            .hint(format!("choose from {names}"))
    })
}
