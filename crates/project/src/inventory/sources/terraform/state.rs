//! The resources in either form of state: the state file, and what `terraform show -json` prints.

use super::super::machine::Record;
use kspray_data::{Error, Result, Value, json};

pub struct Resource<'a> {
    /// Such as `module.nodes.aws_instance.worker[2]`.
    pub address: String,
    pub kind: &'a str,
    /// False for a data source, which only describes what something else made.
    pub managed: bool,
    pub values: &'a Value,
}

pub fn resources(state: &Value) -> Result<Vec<Resource<'_>>> {
    let use_the_folder =
        "give the working folder to -i, and kspray asks Terraform or OpenTofu for the state";
    if state.get("encrypted_data").is_some() {
        return Err(Error::parse("it is encrypted").hint(use_the_folder));
    }
    if state.get("backend").is_some() {
        return Err(Error::parse("it only names a backend").hint(use_the_folder));
    }
    if state.get("planned_values").is_some() {
        return Err(
            Error::parse("it is a plan, in which instances have no addresses yet")
                .hint("apply it first"),
        );
    }
    let mut found = Vec::new();
    match state.get("version") {
        Some(Value::Int(4)) => state
            .items("resources")
            .iter()
            .for_each(|resource| add_stored(resource, &mut found)),
        Some(other) => {
            return Err(Error::parse(format!(
                "its format is version {other}, and kspray reads version 4"
            ))
            .hint("Terraform has written version 4 since 0.12"));
        }
        None => add_shown(
            state
                .get("values")
                .and_then(|values| values.get("root_module"))
                .unwrap_or(&Value::Null),
            &mut found,
        ),
    }
    Ok(found)
}

fn add_stored<'a>(resource: &'a Value, found: &mut Vec<Resource<'a>>) {
    let name = itertools::join(
        ["module", "type", "name"]
            .iter()
            .filter_map(|key| resource.text(key)),
        ".",
    );
    // A deposed instance is one that a replacement has taken over from.
    for instance in resource
        .items("instances")
        .iter()
        .filter(|instance| instance.text("deposed").is_none())
    {
        let index = instance
            .get("index_key")
            .map(|key| format!("[{}]", json::dump(key, json::Style::default())));
        found.push(Resource::new(
            resource,
            name.clone() + &index.unwrap_or_default(),
            instance.get("attributes"),
        ));
    }
}

fn add_shown<'a>(module: &'a Value, found: &mut Vec<Resource<'a>>) {
    for resource in module
        .items("resources")
        .iter()
        .filter(|resource| resource.text("deposed_key").is_none())
    {
        found.push(Resource::new(
            resource,
            resource.text("address").unwrap_or_default().to_owned(),
            resource.get("values"),
        ));
    }
    for child in module.items("child_modules") {
        add_shown(child, found);
    }
}

impl<'a> Resource<'a> {
    fn new(resource: &'a Value, address: String, values: Option<&'a Value>) -> Self {
        Resource {
            address,
            kind: resource.text("type").unwrap_or_default(),
            managed: resource.text("mode") != Some("data"),
            values: values.unwrap_or(&Value::Null),
        }
    }
}
