//! Connection and become plugins.

use std::process::Command;
use std::sync::Arc;

use serde_json::json;

use super::wire::encode;
use super::{Kind, Plugins, helper};
use kspray_data::error::Attempt;
use kspray_data::{Error, Map, Result, Value, secrets};

/// One of them, with a host's values for the variables that it reads.
#[derive(Clone)]
pub struct Access {
    plugins: Arc<Plugins>,
    pub name: String,
    pub variables: Map,
    pub needs_terminal: bool,
}

impl PartialEq for Access {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.variables == other.variables
    }
}

impl Eq for Access {}

impl Access {
    /// `unknown` is the error if there is no such plugin.
    pub fn read(
        plugins: &Arc<Plugins>,
        (kind, name): (Kind, &str),
        variable: impl Fn(&str) -> Result<Option<Value>>,
        unknown: Error,
    ) -> Result<Self> {
        plugins.require(kind, name, None, || unknown)?;
        let key = (kind, name.to_owned());
        let known = plugins.known.lock().described.get(&key).cloned();
        let (names, needs_terminal) = match known {
            Some(known) => known,
            None => {
                let described = plugins
                    .request("access.describe", json!([kind.word(), name]), None)
                    .attempt(|| format!("cannot use the {} plugin `{name}`", kind.word()))?;
                let described: (Vec<String>, bool) = serde_json::from_value(json!(described))
                    .attempt(|| "cannot read Python's answer")?;
                let mut known = plugins.known.lock();
                known.described.entry(key).or_insert(described).clone()
            }
        };
        let mut variables = Map::new();
        for name in names {
            let Some(value) = variable(&name)? else {
                continue;
            };
            if ["pass", "token", "secret"]
                .iter()
                .any(|word| name.contains(word))
            {
                secrets::register_all(&value);
            }
            variables.insert(name, value);
        }
        Ok(Self {
            plugins: plugins.clone(),
            name: name.into(),
            variables,
            needs_terminal,
        })
    }

    /// The shell text by which a become plugin runs `command`.
    pub fn wrap(&self, command: &str) -> Result<String> {
        let arguments = json!([self.name, encode(&self.variables.clone().into()), command]);
        let line = self.plugins.request("access.become", arguments, None);
        Ok(line
            .attempt(|| format!("the become plugin `{}` failed", self.name))?
            .to_string())
    }

    /// A program that, once it has read these bytes, acts as `command` on the host would. It ends
    /// with 255 if the connection plugin fails.
    pub fn carrier(&self, command: &str) -> Result<(Command, Vec<u8>)> {
        let request = json!({ "do": "bridge.carry", "with": [
            self.plugins.start_arguments(),
            self.name,
            encode(&self.variables.clone().into()),
            include_str!("bridge.sh"),
            command,
        ]});
        Ok((
            helper::command()?,
            format!("{}\n{request}\n", helper::package()).into(),
        ))
    }
}
