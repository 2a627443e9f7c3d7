//! Typed reading of a host's `ansible_*` variables.

use std::sync::Arc;

use kspray_data::{Error, Map, Result, Value, secrets};
use kspray_python::{Access, Kind, Plugins};

/// One host's connection and become settings, rendered on demand.
pub trait Settings {
    /// The first of `names` (spellings of one setting, such as `ansible_user` and `ansible_ssh_user`)
    /// that the host's variables define; failing that, the task's keyword, the command line or
    /// ansible.cfg, which are all filed under their `ansible_*` variable's name.
    fn get(&self, names: &[&str]) -> Result<Option<Value>>;

    /// For a connection or a become method that is not built in.
    fn plugins(&self) -> Option<&Arc<Plugins>> {
        None
    }
}

impl Settings for Map {
    fn get(&self, names: &[&str]) -> Result<Option<Value>> {
        Ok(names.iter().find_map(|name| Map::get(self, name)).cloned())
    }
}

/// A setting that is null, omitted or blank counts as not set. The last of `names` is the usual one.
impl dyn Settings + '_ {
    fn typed<T>(
        &self,
        names: &[&str],
        wanted: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let is_set = |value: &Value| {
            !matches!(value, Value::Null | Value::Omit)
                && value.as_str().is_none_or(|text| !text.trim().is_empty())
        };
        let Some(value) = self.get(names)?.filter(is_set) else {
            return Ok(None);
        };
        let name = names.last().copied().unwrap_or_default();
        convert(&value)
            .map(Some)
            .ok_or_else(|| Error::new(format!("`{name}` must be {wanted}")).at(value.place()))
    }

    pub fn text(&self, names: &[&str]) -> Result<Option<String>> {
        self.typed(names, "text", |value| {
            scalar(value).map(|text| text.trim().to_owned())
        })
    }

    pub(crate) fn secret(&self, names: &[&str]) -> Result<Option<String>> {
        Ok(self
            .typed(names, "text", scalar)?
            .inspect(|secret| secrets::register(secret)))
    }

    /// `fallback` has the variables that the host may lack.
    pub(crate) fn plugin(
        &self,
        kind: Kind,
        name: &str,
        fallback: &Map,
        unknown: Error,
    ) -> Result<Access> {
        let Some(plugins) = self.plugins() else {
            return Err(unknown);
        };
        let variable = |name: &str| Ok(self.get(&[name])?.or_else(|| fallback.get(name).cloned()));
        Access::read(plugins, (kind, name), variable, unknown)
    }

    pub fn flag(&self, names: &[&str]) -> Result<Option<bool>> {
        self.typed(names, "true or false", Value::to_bool)
    }

    pub(crate) fn number<T: TryFrom<i64>>(
        &self,
        names: &[&str],
        wanted: &str,
    ) -> Result<Option<T>> {
        self.typed(names, wanted, |value| value.to_int()?.try_into().ok())
    }

    pub(crate) fn words(&self, names: &[&str]) -> Result<Option<Vec<String>>> {
        let wanted = "command-line arguments with every quote closed";
        self.typed(names, wanted, |value| shlex::split(value.as_str()?))
    }
}

fn scalar(value: &Value) -> Option<String> {
    (!matches!(value, Value::List(_) | Value::Map(_) | Value::Encrypted(_)))
        .then(|| value.to_string())
}
