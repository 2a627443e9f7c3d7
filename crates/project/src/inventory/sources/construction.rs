//! `compose`, `groups` and `keyed_groups`, which every inventory plugin takes.

use std::sync::Arc;

use super::config::Config;
use super::reader::{Reader, map_text, mapping, only_keys};
use crate::inventory::graph::GroupId;
use crate::inventory::variables::Reach;
use crate::inventory::{HostId, Inventory, names};
use kspray_data::{Error, Map, Result, Text, Value, settings};
use kspray_template::{Dialect, Scope};

pub struct Construction {
    compose: Map,
    groups: Map,
    keyed_groups: Vec<Keyed>,
    /// An expression that fails is an error, rather than being passed over.
    strict: bool,
    extra_vars: Map,
}

struct Keyed {
    key: Value,
    /// With its separator.
    prefix: String,
    separator: String,
    parent: Option<Value>,
    default_value: Option<String>,
    trailing_separator: bool,
}

impl Construction {
    pub fn new(config: &Config, inventory: &Inventory) -> Result<Self> {
        let leading_separator = config.flag("leading_separator", true)?;
        let entries = config.list("keyed_groups").iter();
        let keyed = entries.map(|entry| Keyed::new(entry, leading_separator));
        let by_setting = settings::INVENTORY_USE_EXTRA_VARS.get(&inventory.options.config);
        let use_extra_vars = config.flag("use_extra_vars", by_setting.unwrap_or(false))?;
        Ok(Construction {
            compose: config.map("compose")?,
            groups: config.map("groups")?,
            keyed_groups: keyed.collect::<Result<_>>()?,
            strict: config.flag("strict", false)?,
            extra_vars: if use_extra_vars {
                inventory.extra_vars.clone()
            } else {
                Map::new()
            },
        })
    }

    /// For a plugin's own names for `compose` and `groups`.
    pub fn of(compose: Map, groups: Map, strict: bool) -> Self {
        Construction {
            compose,
            groups,
            keyed_groups: Vec::new(),
            strict,
            extra_vars: Map::new(),
        }
    }

    pub fn apply_to_machines(&self, reader: &mut Reader, hosts: &[HostId]) -> Result<()> {
        hosts
            .iter()
            .try_for_each(|host| self.apply(reader, *host, Reach::InlineOnly))
    }

    /// Each of the three steps sees what the steps before it made.
    pub fn apply(&self, reader: &mut Reader, host: HostId, reach: Reach) -> Result<()> {
        let name = reader.inventory.name(host).clone();
        let scope = |reader: &Reader| {
            let mut stack = reader.inventory.written_stack(host, reach);
            stack.push("extra variables", self.extra_vars.clone());
            reader.templar.scope(Arc::new(stack))
        };
        let run = |reader: &mut Reader| {
            self.compose(&scope(reader), reader, host)?;
            self.join_by_condition(&scope(reader), reader, host)?;
            self.join_by_key(&scope(reader), reader, host)
        };
        run(reader).map_err(|error| error.during(format!("for the host `{name}`")))
    }

    fn compose(&self, scope: &Scope, reader: &mut Reader, host: HostId) -> Result<()> {
        let mut composed = Map::new();
        for (name, expression) in &self.compose {
            let value = match (reader.templar.dialect(), expression) {
                (Dialect::V2_18, Value::Text(expression)) => render(scope, expression),
                _ => evaluate(scope, expression),
            };
            if let Some(value) = self.tolerate(value)? {
                composed.insert(name, value);
            }
        }
        reader.set_host_variables(host, &composed);
        Ok(())
    }

    fn join_by_condition(&self, scope: &Scope, reader: &mut Reader, host: HostId) -> Result<()> {
        for (name, condition) in &self.groups {
            if self.tolerate(scope.condition(condition))? == Some(true) {
                let group = valid_group(reader, &name.to_string())?;
                reader.join(group, host);
            }
        }
        Ok(())
    }

    fn join_by_key(&self, scope: &Scope, reader: &mut Reader, host: HostId) -> Result<()> {
        for keyed in &self.keyed_groups {
            let names = evaluate(scope, &keyed.key).and_then(|key| keyed.names(&key));
            let parent = keyed.parent.as_ref().map(|parent| scope.resolve(parent));
            let parent = parent.transpose();
            let (Some(names), Some(parent)) = (self.tolerate(names)?, self.tolerate(parent)?)
            else {
                continue;
            };
            for name in names {
                let group = valid_group(reader, &format!("{}{name}", keyed.prefix))?;
                if let Some(parent) = parent.as_ref().filter(|parent| parent.is_truthy()) {
                    let parent = valid_group(reader, &parent.to_string())?;
                    reader.inventory.graph.link(parent, group)?;
                }
                reader.join(group, host);
            }
        }
        Ok(())
    }

    fn tolerate<T>(&self, result: Result<T>) -> Result<Option<T>> {
        if self.strict {
            result.map(Some)
        } else {
            Ok(result.ok())
        }
    }
}

impl Keyed {
    fn new(entry: &Value, leading_separator: bool) -> Result<Self> {
        const WITHIN: &str = "an entry of `keyed_groups`";
        let entry = mapping(entry, WITHIN)?;
        only_keys(
            &entry,
            &[
                "key",
                "prefix",
                "separator",
                "parent_group",
                "default_value",
                "trailing_separator",
            ],
            WITHIN,
        )?;
        let refuse = |problem: &str| Error::parse(format!("{WITHIN} {problem}")).at(entry.place());
        let given = |key: &str| entry.get(key).filter(|value| !value.is_null()).cloned();
        let text = |key: &str| given(key).map(|value| value.to_string());
        if given("default_value").is_some() && given("trailing_separator").is_some() {
            let problem = "cannot have both `default_value` and `trailing_separator`";
            return Err(refuse(problem));
        }
        let separator = text("separator").unwrap_or("_".into());
        let mut prefix = text("prefix").unwrap_or_default();
        if leading_separator || !prefix.is_empty() {
            prefix += &separator;
        }
        Ok(Keyed {
            key: given("key").ok_or_else(|| refuse("needs a `key`"))?,
            prefix,
            separator,
            parent: given("parent_group"),
            default_value: text("default_value"),
            trailing_separator: given("trailing_separator")
                .and_then(|flag| flag.to_bool())
                .unwrap_or(true),
        })
    }

    /// The groups that a host's value of the key stands for, without the prefix.
    fn names(&self, key: &Value) -> Result<Vec<String>> {
        let is_blank = |value: &Value| value.is_null() || value.as_str() == Some("");
        let or_default = |value: &Value| match &self.default_value {
            Some(default) if is_blank(value) => default.clone(),
            _ => value.to_string(),
        };
        let pair =
            |(name, value): (&Value, &Value)| match is_blank(value) && !self.trailing_separator {
                true => name.to_string(),
                false => format!("{name}{}{}", self.separator, or_default(value)),
            };
        match key {
            Value::Map(map) => Ok(map.iter().map(pair).collect()),
            Value::List(items) => Ok(items.iter().map(or_default).collect()),
            blank if is_blank(blank) && self.default_value.is_none() => {
                Err(Error::new(format!("the key `{}` is empty", self.key)).at(self.key.place()))
            }
            single => Ok(vec![or_default(single)]),
        }
    }
}

pub fn evaluate(scope: &Scope, expression: &Value) -> Result<Value> {
    expression
        .as_text()
        .map_or_else(|| Ok(expression.clone()), |text| scope.evaluate(text))
}

/// 2.18 composes through a template, so a sum is text. Its listings do not mark plain text as data.
fn render(scope: &Scope, expression: &Text) -> Result<Value> {
    let value = scope.resolve(&expression.derive(format!("{{{{ {expression} }}}}")).into())?;
    Ok(map_text(&value, &|text| {
        let trusted = text.clone().trusted();
        if trusted.is_template() {
            text.into()
        } else {
            trusted.into()
        }
    }))
}

fn valid_group(reader: &mut Reader, name: &str) -> Result<GroupId> {
    reader.group(&names::valid_group_name(name).into())
}
