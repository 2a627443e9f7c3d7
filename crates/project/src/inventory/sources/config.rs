//! The YAML file that names an inventory plugin and its options.

use std::sync::Arc;

use super::reader::{Reader, mapping, only_keys};
use kspray_data::{Error, Map, Result, Value, warnings};

/// The options of every plugin. Their expressions are for each host, so they stay unrendered.
const COMMON: [&str; 7] = [
    "plugin",
    "strict",
    "compose",
    "groups",
    "keyed_groups",
    "leading_separator",
    "use_extra_vars",
];
const CACHING: [&str; 5] = [
    "cache",
    "cache_plugin",
    "cache_timeout",
    "cache_connection",
    "cache_prefix",
];

pub struct Config(Map);

impl Config {
    /// Renders the plugin's `own` options, and refuses any that it does not have.
    pub fn new(options: &Map, own: &[&str], reader: &Reader) -> Result<Self> {
        let mut options = options.clone();
        if options.get("cache").and_then(Value::to_bool) == Some(true) {
            let message = "`cache` has no effect: kspray asks the source on every run";
            warnings::warn(Error::new(message).at(options.place_of("cache")));
        }
        CACHING.iter().for_each(|name| drop(options.remove(name)));
        only_keys(&options, &[own, &COMMON].concat(), "this plugin's file")?;
        let extra_vars = reader.inventory.extra_vars.clone();
        let scope = reader.templar.scope(Arc::new(extra_vars));
        for name in own {
            if let Some(value) = options.get_mut(name) {
                *value = scope.resolve(value)?;
            }
        }
        Ok(Config(options))
    }

    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        let value = self.get(name);
        value.is_truthy().then(|| value.to_string())
    }

    /// An option that has several names.
    pub fn text_of_any(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.text(name))
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        match self.get(name) {
            Value::Null => Ok(default),
            value => value
                .to_bool()
                .ok_or_else(|| self.refuse(name, "must be true or false")),
        }
    }

    pub fn list(&self, name: &str) -> &[Value] {
        self.get(name).one_or_many()
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        self.list(name).iter().map(Value::to_string).collect()
    }

    pub fn map(&self, name: &str) -> Result<Map> {
        mapping(self.get(name), &format!("`{name}`"))
            .map_err(|error| error.at(self.0.place_of(name)))
    }

    pub fn refuse(&self, name: &str, problem: &str) -> Error {
        Error::parse(format!("`{name}` {problem}")).at(self.0.place_of(name))
    }
}

/// The first of `names` that is set to anything but false or nothing.
pub fn first_on(options: &Map, names: &[&'static str]) -> Option<&'static str> {
    let is_on = |value: &Value| value.to_bool().unwrap_or_else(|| value.is_truthy());
    names
        .iter()
        .copied()
        .find(|name| options.get(name).is_some_and(is_on))
}
