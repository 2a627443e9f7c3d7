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
        let error = Error::parse("it is a plan, in which instances have no addresses yet");
        return Err(error.hint("apply it first"));
    }
    let mut found = Vec::new();
    match state.get("version") {
        Some(Value::Int(4)) => state
            .items("resources")
            .iter()
            .for_each(|resource| add_stored(resource, &mut found)),
        Some(other) => {
            let message = format!("its format is version {other}, and kspray reads version 4");
            return Err(Error::parse(message).hint("Terraform has written version 4 since 0.12"));
        }
        None => {
            let root = state.get("values").and_then(|it| it.get("root_module"));
            add_shown(root.unwrap_or(&Value::Null), &mut found);
        }
    }
    Ok(found)
}

fn add_stored<'a>(resource: &'a Value, found: &mut Vec<Resource<'a>>) {
    let parts = ["module", "type", "name"].map(|key| resource.text(key));
    let name = itertools::join(parts.iter().flatten(), ".");
    let instances = resource.items("instances").iter();
    // A deposed instance is one that a replacement has taken over from.
    for instance in instances.filter(|instance| instance.text("deposed").is_none()) {
        let address = match instance.get("index_key") {
            Some(key) => format!("{name}[{}]", json::dump(key, json::Style::default())),
            None => name.clone(),
        };
        found.push(Resource::new(resource, address, instance.get("attributes")));
    }
}

fn add_shown<'a>(module: &'a Value, found: &mut Vec<Resource<'a>>) {
    let resources = module.items("resources").iter();
    for resource in resources.filter(|resource| resource.text("deposed_key").is_none()) {
        let address = resource.text("address").unwrap_or_default().to_owned();
        found.push(Resource::new(resource, address, resource.get("values")));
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
