//! `plugin: generator`: a host for each combination of some lists' values.

use std::sync::Arc;

use itertools::Itertools;

use super::reader::{Reader, mapping, only_keys};
use crate::inventory::graph::GroupId;
use kspray_data::{Error, Map, Result, Text, Value, settings};
use kspray_template::Scope;

const MOST_HOSTS: usize = 100_000;

pub fn read(reader: &mut Reader, config: &Map) -> Result<()> {
    let known = ["plugin", "hosts", "layers", "use_extra_vars"];
    only_keys(config, &known, "this plugin's file")?;
    let pattern = part(config, "hosts")?;
    only_keys(&pattern, &["name", "parents"], "`hosts`")?;
    let layers = part(config, "layers")?;
    let mut sizes = layers.iter().map(|(_, values)| values.one_or_many().len());
    if (sizes.try_fold(1, usize::checked_mul)).is_none_or(|count| count > MOST_HOSTS) {
        let problem = format!("`layers` has more than {MOST_HOSTS} combinations");
        return Err(Error::parse(problem).at(config.place_of("layers")));
    }
    let use_extra_vars = (config.get("use_extra_vars").and_then(Value::to_bool))
        .or(settings::INVENTORY_USE_EXTRA_VARS.get(&reader.inventory.options.config));
    let choices = (layers.iter())
        .map(|(layer, values)| values.one_or_many().iter().map(move |value| (layer, value)));
    for combination in choices.multi_cartesian_product() {
        let mut variables = match use_extra_vars {
            Some(true) => reader.inventory.extra_vars.clone(),
            _ => Map::new(),
        };
        variables.merge(&combination.into_iter().collect());
        let scope = reader.templar.scope(Arc::new(variables));
        let host = reader.host(&name(&pattern, &scope)?, None);
        for group in parents(&pattern, &scope, reader)? {
            reader.join(group, host);
        }
    }
    Ok(())
}

fn part(entry: &Map, key: &str) -> Result<Map> {
    mapping(entry.get(key).unwrap_or(&Value::Null), &format!("`{key}`"))
}

fn name(entry: &Map, scope: &Scope) -> Result<Text> {
    let name = scope.resolve(entry.get("name").unwrap_or(&Value::Null))?;
    if name.is_null() || name.as_str() == Some("") {
        let message = "`hosts`, and each of its `parents`, needs a `name`";
        return Err(Error::parse(message).at(entry.place()));
    }
    Ok(name.to_string().into())
}

/// Makes the groups above `entry`, and gives the nearest.
fn parents(entry: &Map, scope: &Scope, reader: &mut Reader) -> Result<Vec<GroupId>> {
    const WITHIN: &str = "an entry of `parents`";
    let make = |parent: &Value| {
        let parent = mapping(parent, WITHIN)?;
        only_keys(&parent, &["name", "parents", "vars"], WITHIN)?;
        let group = reader.group(&name(&parent, scope)?)?;
        let variables = scope.resolve(&part(&parent, "vars")?.into())?;
        reader.set_group_variables(group, mapping(&variables, "`vars`")?)?;
        for above in parents(&parent, scope, reader)? {
            (reader.inventory.graph.link(above, group)).map_err(|it| it.at(parent.place()))?;
        }
        Ok(group)
    };
    let written = entry.get("parents").unwrap_or(&Value::Null);
    written.one_or_many().iter().map(make).collect()
}
