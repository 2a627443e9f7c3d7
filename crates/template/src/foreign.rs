//! Filters, tests and look-ups that kspray lacks, or that the project replaces: those run in Python.

use itertools::Itertools;

use super::call::{self, Call};
use super::item::{Dict, Item};
use super::python::access;
use super::{Scope, Templar, filters, lookups, predicates, trace};
use kspray_data::{Map, Place, Result, Value};
pub use kspray_python::Kind;

/// The variables that a scope has without listing them.
const SUPPLIED: [&str; 2] = ["hostvars", "ansible_version"];

fn is_native(kind: Kind, name: &str) -> bool {
    match kind {
        Kind::Filter => filters::ALL.contains_key(name),
        Kind::Test => predicates::ALL.contains_key(name),
        _ => lookups::ALL.contains_key(name),
    }
}

impl Templar {
    /// Whether Python runs this one. It is an error if neither kspray nor Python has it.
    pub(super) fn is_foreign(&self, kind: Kind, name: &str, place: Option<Place>) -> Result<bool> {
        if is_native(kind, name) && !self.plugins().overrides(kind, name) {
            return Ok(false);
        }
        let unknown = || match kind {
            Kind::Filter => call::unknown("filter", name, &filters::ALL),
            Kind::Test => call::unknown("test", name, &predicates::ALL),
            _ => call::unknown("look-up", name, &lookups::ALL),
        };
        self.plugins()
            .require(kind, name, place, unknown)
            .map(|()| true)
            .map_err(|error| error.at(place))
    }
}

/// `native`, unless Python must run the plugin of this name.
pub fn unless_foreign<F>(
    native: Option<F>,
    kind: Kind,
    name: &str,
    scope: &Scope,
) -> Result<Option<F>> {
    if native.is_some() && !scope.templar().plugins().overrides(kind, name) {
        return Ok(native);
    }
    scope.templar().is_foreign(kind, name, None).map(|_| None)
}

/// What a plugin gives is data, like all that it is given.
pub fn call(kind: Kind, name: &str, input: Option<&Item>, call: &Call) -> Result<Item> {
    trace::volatile();
    call.scope.templar().cue().require()?;
    if matches!(kind, Kind::Lookup) {
        call.scope.templar().epoch().advance();
    }
    let positional = input.into_iter().chain(call.positional);
    let positional = positional.map(Item::to_value).collect::<Result<Value>>()?;
    let named = Item::from(Dict::from_pairs(call.named.iter().cloned())?).to_value()?;
    let answer = |question: &str, path: &[Value]| call.scope.answer(question, path);
    let plugins = call.scope.templar().plugins();
    let result = plugins.call(kind, name, &positional, &named, &answer)?;
    Ok(Item::plain(&result))
}

impl Scope {
    /// Answers a plugin's question about the variable at `path`.
    pub fn answer(&self, question: &str, path: &[Value]) -> Result<Value> {
        let variables = Item::from(Dict::of_variables(self));
        let follow = |path: &[Value]| {
            path.iter().try_fold(variables.clone(), |owner, key| {
                access::entry(&owner, &Item::plain(key))
            })
        };
        match (question, path) {
            ("has", [name])
                if let Some(name) = name.as_str()
                    && self.raw(name).is_some() =>
            {
                Ok(true.into())
            }
            ("has", [owner @ .., key]) => Ok(follow(owner)?.contains(&Item::plain(key))?.into()),
            ("plain", _) => {
                let plain = |name: String| self.raw(&name).filter(is_plain).map(|it| (name, it));
                let variables: Map = self.names().into_iter().filter_map(plain).collect();
                Ok(variables.into())
            }
            ("keys", []) => {
                let names = self.names().into_iter().chain(SUPPLIED.map(String::from));
                Ok(names.unique().collect())
            }
            ("keys", _) => Item::from(follow(path)?.items()?).to_value(),
            _ => follow(path)?.to_value(),
        }
    }

    /// Every variable as it was written, for a plugin that renders them itself. One in a vault that
    /// stays locked is left out.
    pub fn written_variables(&self) -> Map {
        let opened = |name: String| Some((self.decrypted(&self.raw(&name)?).ok()?, name));
        let all = self.names().into_iter().filter_map(opened);
        let mut variables: Map = all.map(|(value, name)| (name, value)).collect();
        variables.insert("ansible_version", self.dialect().version());
        variables
    }

    fn decrypted(&self, value: &Value) -> Result<Value> {
        match value {
            _ if is_plain(value) => Ok(value.clone()),
            Value::Encrypted(_) => self.resolve(value),
            Value::List(items) => items.iter().map(|item| self.decrypted(item)).collect(),
            Value::Map(map) => {
                let entries = map
                    .iter()
                    .map(|(key, item)| Ok((key, self.decrypted(item)?)));
                entries.collect::<Result<Map>>().map(Value::from)
            }
            _ => Ok(value.clone()),
        }
    }
}

fn is_plain(value: &Value) -> bool {
    match value {
        Value::Text(text) => !text.is_template(),
        Value::List(items) => items.iter().all(is_plain),
        Value::Map(map) => map.entries().values().all(is_plain),
        _ => !matches!(value, Value::Encrypted(_)),
    }
}
