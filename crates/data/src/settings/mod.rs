//! Settings: their forms, their defaults, and reading one from the map that holds a run's.

mod table;

use std::path::{Path, PathBuf};

use super::{Map, Place, Text, Value, files};
pub use table::*;

#[derive(Clone, Copy)]
pub enum Form {
    Text,
    Switch,
    Number,
    /// Separated by commas.
    List,
    /// Relative to the configuration file.
    Path,
    /// With their separator.
    Paths(char),
}

impl Form {
    /// Paths are relative to `base`. On failure, what was expected.
    pub fn read(self, text: &Text, base: &Path) -> Result<Value, &'static str> {
        let unquote = |text: &'_ str| -> String {
            let inner = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
            inner('"')
                .or_else(|| inner('\''))
                .unwrap_or(text)
                .to_owned()
        };
        let plain = unquote(text);
        let parts = |separator| {
            plain
                .split(separator)
                .map(str::trim)
                .filter(|part| !part.is_empty())
        };
        let path = |part: &str| {
            Value::from(
                files::normalize(&base.join(files::expand_home(files::expand_variables(part))))
                    .as_path(),
            )
        };
        Ok(match self {
            Form::Text => text.derive(plain.as_str()).into(),
            Form::Switch if plain.is_empty() => false.into(),
            Form::Switch => Value::from(plain.split('#').next().unwrap_or_default())
                .to_bool()
                .ok_or("true or false")?
                .into(),
            Form::Number => Value::from(plain.split('#').next().unwrap_or_default())
                .to_int()
                .ok_or("a whole number")?
                .into(),
            Form::List => parts(',').map(unquote).collect(),
            Form::Path if plain.is_empty() => Value::Null,
            Form::Path => path(&plain),
            Form::Paths(separator) => parts(separator).map(path).collect(),
        })
    }
}

pub struct Row {
    pub name: &'static str,
    /// Ansible's name for it.
    pub known_as: &'static str,
    pub help: &'static str,
    /// Each `section.key`. Of these and of `variables`, later spellings win.
    pub keys: &'static str,
    /// Without `ANSIBLE_`.
    pub variables: &'static str,
    pub form: Form,
    /// As it would be written. Empty if there is none.
    pub default: &'static str,
}

impl Row {
    /// Whether Ansible has it as a setting of its own, and not of a plugin such as `ssh`.
    pub fn is_general(&self) -> bool {
        !self.known_as.starts_with("ansible_")
    }

    /// What is set, or else the default.
    pub fn value(&self, config: &Map) -> Value {
        let default = || match (self.default, self.form) {
            ("", Form::Text) => Value::Null,
            (written, form) => {
                let home = ANSIBLE_HOME
                    .get(config)
                    .unwrap_or_else(|| "~/.ansible".into());
                let written = written.replace("~/.ansible", &home);
                form.read(&written.into(), Path::new("."))
                    .unwrap_or_default()
            }
        };
        config.get(self.name).cloned().unwrap_or_else(default)
    }
}

/// A setting whose value is a `T`.
pub struct Setting<T> {
    pub name: &'static str,
    read: fn(&Value) -> Option<T>,
}

/// The path of the file that was read.
pub const CONFIG_FILE: Setting<String> = Setting {
    name: "CONFIG_FILE",
    read: text,
};

fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

fn number(value: &Value) -> Option<u64> {
    value.to_int()?.try_into().ok()
}

fn list(value: &Value) -> Option<Vec<String>> {
    Some(value.one_or_many().iter().map(Value::to_string).collect())
}

impl<T> Setting<T> {
    pub fn get(&self, config: &Map) -> Option<T> {
        (self.read)(config.get(self.name)?)
    }

    /// What is set, or else the default.
    pub fn value(&self, config: &Map) -> T
    where
        T: Default,
    {
        let row = ALL.iter().find(|row| row.name == self.name);
        row.and_then(|row| (self.read)(&row.value(config)))
            .unwrap_or_default()
    }

    /// Where it is set.
    pub fn place(&self, config: &Map) -> Option<Place> {
        config.get(self.name)?.place()
    }
}

impl Setting<bool> {
    pub fn is_on(&self, config: &Map) -> bool {
        self.get(config) == Some(true)
    }
}

impl Setting<Vec<String>> {
    pub fn folders(&self, config: &Map) -> Vec<PathBuf> {
        self.value(config).into_iter().map(PathBuf::from).collect()
    }
}
