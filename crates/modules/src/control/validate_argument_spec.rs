//! `validate_argument_spec`: check variables against a role's argument spec.

use itertools::Itertools;

use crate::prelude::*;
use kspray_data::{json, python};
use kspray_project::playbook::key_value;

options! {
    /// Checks variables against an argument spec: presence, types, choices and sub-options.
    pub struct ValidateArgumentSpec {
        /// The options, as in a role's `meta/argument_specs.yml`.
        argument_spec: Map,
        /// Values to check in place of the variables of the same names.
        provided_arguments: Map,
    }
}

impl Module for ValidateArgumentSpec {
    const ABOUT: About = About::new(
        "ansible.builtin.validate_argument_spec",
        "argument_spec:\n  port: {type: int, required: true}",
    )
    .manner(Manner::Computes)
    .only_observes();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let mut values = Map::new();
        for name in self.argument_spec.names() {
            if let Some(value) = context
                .scope
                .variable(name)?
                .filter(|value| *value != Value::Omit)
            {
                values.insert(name, value);
            }
        }
        values.merge(&self.provided_arguments);
        for (name, spec) in &self.argument_spec {
            if spec.get("no_log").and_then(Value::to_bool) == Some(true) {
                values
                    .entries()
                    .get(name)
                    .inspect(|value| kspray_data::secrets::register_all(value));
            }
        }
        let problems = problems(&self.argument_spec, &values, "");
        if problems.is_empty() {
            return Ok(Outcome::unchanged(
                map! { "msg" => "The arg spec validation passed" },
            ));
        }
        let message = format!("Validation of arguments failed:\n{}", problems.join("\n"));
        Ok(Outcome::unchanged(map! { "msg" => message, "argument_errors" => problems, "argument_spec_data" => self.argument_spec.clone() }).failing())
    }
}

fn problems(specs: &Map, values: &Map, parent: &str) -> Vec<String> {
    let names_of = |(name, spec): (&Value, &Value)| -> Vec<String> {
        [name]
            .into_iter()
            .chain(spec.get("aliases").map_or(&[][..], Value::one_or_many))
            .map(Value::to_string)
            .collect()
    };
    let mut problems = Vec::new();
    for (name, spec) in specs {
        let is_required = spec.get("required").and_then(Value::to_bool) == Some(true);
        match names_of((name, spec))
            .iter()
            .find_map(|name| values.get(name))
        {
            None if is_required => {
                problems.push(format!("missing required arguments: {parent}{name}"))
            }
            Some(value) if !value.is_null() || is_required => {
                problems.extend(value_problems(&format!("{parent}{name}"), spec, value))
            }
            _ => {}
        }
    }
    let known: Vec<_> = specs.iter().flat_map(names_of).collect();
    let unknown = values
        .names()
        .filter(|name| !known.iter().any(|known| known == name));
    problems.extend(unknown.map(|name| {
        format!(
            "{parent}{name} is not an argument; the arguments are {}",
            known.join(", ")
        )
    }));
    problems
}

fn value_problems(name: &str, spec: &Value, value: &Value) -> Vec<String> {
    let word = |key| spec.get(key).map(Value::to_string);
    let kind = word("type").unwrap_or_else(|| "str".into());
    let Some(value) = convert(value, &kind) else {
        return vec![format!(
            "argument '{name}' is {}, which cannot be converted to {kind}",
            value.describe()
        )];
    };
    let (items, item_kind) = if kind == "list" {
        (value.one_or_many(), word("elements"))
    } else {
        (std::slice::from_ref(&value), None)
    };
    let check = |item: &Value| {
        let Some(item) = convert(item, item_kind.as_deref().unwrap_or("raw")) else {
            return vec![format!(
                "an element of '{name}' is {}, which cannot be converted to {}",
                item.describe(),
                item_kind.as_deref().unwrap_or_default()
            )];
        };
        let is_item = |choice: &Value| *choice == item || choice.to_string() == item.to_string();
        match (
            spec.get("choices").and_then(Value::as_list),
            spec.get("options"),
            &item,
        ) {
            (Some(choices), ..) if !choices.iter().any(is_item) => vec![format!(
                "value of {name} must be one of: {}, got: {item}",
                choices.iter().join(", ")
            )],
            (_, Some(Value::Map(options)), Value::Map(values)) => {
                problems(options, values, &format!("{name}."))
            }
            _ => Vec::new(),
        }
    };
    items.iter().flat_map(check).collect()
}

fn convert(value: &Value, kind: &str) -> Option<Value> {
    match (kind, value) {
        ("bool", _) => value.to_bool().map(Value::from),
        ("int", Value::Bool(_)) => Some(value.clone()),
        ("int", _) => value.to_int().map(Value::from),
        ("float", _) => value.to_float().map(Value::from),
        ("list", Value::Text(text)) => Some(text.split(',').collect()),
        ("list", Value::List(_)) | ("dict", Value::Map(_)) => Some(value.clone()),
        ("list", Value::Int(_) | Value::Float(_) | Value::Bool(_)) => {
            Some(vec![value.to_string()].into())
        }
        ("dict", Value::Text(text)) if text.starts_with('{') => json::parse(text)
            .ok()
            .or_else(|| python::literal_eval(text)),
        ("dict", Value::Text(text)) => key_value::split(text)
            .ok()
            .filter(|split| !split.pairs.is_empty())
            .map(|split| split.pairs.into()),
        ("list" | "dict", _) | ("str" | "path", Value::Null) => None,
        ("str" | "path", _) => Some(value.to_string().into()),
        _ => Some(value.clone()),
    }
}
