//! What is wrong with some values, by an argument spec. Playbooks match on the words, so they are Ansible's.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use kspray_data::{Map, Value, json, python};
use kspray_project::playbook::key_value;

static SIZE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\s*\d*\.?\d+\s*([KMGTPEZY]?B?|[a-z]*(byte|bit)s?)\s*$")
        .expect("a valid pattern")
});

pub fn problems(options: &Map, values: &Map) -> Vec<String> {
    let mut check = Check::default();
    check.mapping(options, &Value::Null, values, &[]);
    if let Some(known) = check.known {
        let strangers = check.strangers.iter().sorted().join(", ");
        (check.problems).push(format!(
            "{strangers}. Supported parameters include: {known}."
        ));
    }
    check.problems
}

#[derive(Default)]
struct Check {
    problems: Vec<String>,
    strangers: Vec<String>,
    /// The options beside the last of the strangers.
    known: Option<String>,
}

fn listed<'a>(spec: &'a Value, key: &str) -> &'a [Value] {
    spec.get(key).map_or(&[], Value::one_or_many)
}

pub fn is_on(spec: &Value, key: &str) -> bool {
    spec.get(key).and_then(Value::to_bool) == Some(true)
}

impl Check {
    /// `owner` is the spec that has these `options`, and `path` leads to it.
    fn mapping(&mut self, options: &Map, owner: &Value, values: &Map, path: &[String]) {
        let inside = match path {
            [] => String::new(),
            _ => format!(" found in {}", path.join(" -> ")),
        };
        let (mut given, mut missing, mut known) = (Map::new(), Vec::new(), Vec::new());
        for (name, spec) in options {
            let names = [std::slice::from_ref(name), listed(spec, "aliases")].concat();
            let default = spec.get("default").filter(|value| !value.is_null());
            if default.is_some() && is_on(spec, "required") {
                let problem = format!(
                    "internal error: required and default are mutually exclusive for {name}"
                );
                return self.problems.push(problem);
            }
            let written = names.iter().find_map(|name| values.entries().get(name));
            match written.or(default) {
                Some(value) => drop(given.insert(name, value)),
                None if is_on(spec, "required") => missing.push(name.to_string()),
                None if is_on(spec, "apply_defaults") => drop(given.insert(name, Map::new())),
                None => {}
            }
            known.extend(names.iter().map(Value::to_string));
        }
        let is_known = |name: &str| known.iter().any(|known| known == name);
        for name in values.names().filter(|name| !is_known(name)) {
            self.strangers
                .push(path.iter().map(String::as_str).chain([name]).join("."));
            self.known = Some(known.iter().sorted().join(", "));
        }
        let mut broken = broken_relations(owner, values, &given);
        if !missing.is_empty() {
            let missing = missing.iter().sorted().join(", ");
            broken.push(format!("missing required arguments: {missing}"));
        }
        (self.problems).extend(broken.into_iter().map(|problem| problem + &inside));
        for (name, value) in &given {
            let spec = &options.entries()[name];
            if !value.is_null() || is_on(spec, "required") {
                self.value(&name.to_string(), spec, value, path, &inside);
            }
        }
    }

    fn value(&mut self, name: &str, spec: &Value, value: &Value, path: &[String], inside: &str) {
        let word = |key| {
            spec.get(key)
                .filter(|it| !it.is_null())
                .map(Value::to_string)
        };
        let mut converted = |what: &str, value: &Value, kind: &str| {
            let result = convert(value, kind);
            if result.is_none() {
                self.problems.push(format!(
                    "{what} '{name}'{inside} is {} and we were unable to convert to {kind}",
                    value.describe()
                ));
            }
            result
        };
        let kind = word("type").unwrap_or_else(|| "str".into());
        let Some(value) = converted("argument", value, &kind) else {
            return;
        };
        let items: Vec<Value> = if kind == "list" {
            let kind = word("elements").unwrap_or_else(|| "raw".into());
            let each = value.one_or_many().iter();
            each.filter_map(|item| converted("Elements value for option", item, &kind))
                .collect()
        } else {
            vec![value]
        };
        if let Some(choices) = spec.get("choices").and_then(Value::as_list) {
            let is_chosen = |item: &&Value| {
                (choices.iter())
                    .any(|choice| choice == *item || choice.to_string() == item.to_string())
            };
            let others = items.iter().filter(|item| !is_chosen(item)).collect_vec();
            let (choices, got) = (choices.iter().join(", "), others.iter().join(", "));
            self.problems.extend((!others.is_empty()).then(|| match kind.as_str() {
                "list" => format!("value of {name} must be one or more of: {choices}. Got no match for: {got}{inside}"),
                _ => format!("value of {name} must be one of: {choices}, got: {got}{inside}"),
            }));
        }
        if let Some(options) = spec.get("options").and_then(Value::as_map) {
            for values in items.iter().filter_map(Value::as_map) {
                self.mapping(options, spec, values, &[path, &[name.to_owned()]].concat());
            }
        }
    }
}

/// `given` has the defaults too, which exclude nothing.
fn broken_relations(spec: &Value, written: &Map, given: &Map) -> Vec<String> {
    let has = |name: &&Value| given.entries().contains_key(*name);
    let lacking = |names: &[Value]| names.iter().filter(|name| !has(name)).join(", ");
    let groups = |key| listed(spec, key).iter().map(Value::one_or_many);
    let mut broken = Vec::new();
    for names in groups("mutually_exclusive") {
        let is_written = |name: &&Value| written.entries().contains_key(*name);
        if names.iter().filter(is_written).count() > 1 {
            let names = names.iter().join("|");
            broken.push(format!("parameters are mutually exclusive: {names}"));
        }
    }
    for names in groups("required_together") {
        if (1..names.len()).contains(&names.iter().filter(has).count()) {
            let names = names.iter().join(", ");
            broken.push(format!("parameters are required together: {names}"));
        }
    }
    for names in groups("required_one_of") {
        if !names.iter().any(|name| has(&name)) {
            let missing = lacking(names);
            broken.push(format!("one of the following is required: {missing}"));
        }
    }
    for rule in groups("required_if") {
        if let [name, value, names, rest @ ..] = rule
            && given.entries().get(name) == Some(value)
        {
            let names = names.one_or_many();
            let (needed, how_many) = match rest.first().is_some_and(Value::is_truthy) {
                true => (1, "any"),
                false => (names.len(), "all"),
            };
            if names.iter().filter(has).count() < needed {
                let missing = lacking(names);
                broken.push(format!(
                    "{name} is {value} but {how_many} of the following are missing: {missing}"
                ));
            }
        }
    }
    let required_by = spec.get("required_by").and_then(Value::as_map);
    for (name, names) in required_by.into_iter().flatten() {
        let missing = lacking(names.one_or_many());
        if has(&name) && !missing.is_empty() {
            broken.push(format!(
                "missing parameter(s) required by '{name}': {missing}"
            ));
        }
    }
    broken
}

fn convert(value: &Value, kind: &str) -> Option<Value> {
    match (kind, value) {
        ("bool", _) => value.to_bool().map(Value::from),
        ("int", Value::Bool(_)) => Some(value.clone()),
        ("int", _) => value.to_int().map(Value::from),
        ("float", _) => value.to_float().map(Value::from),
        ("bytes" | "bits", _) => SIZE.is_match(&value.to_string()).then(|| value.clone()),
        ("list", Value::Text(text)) => Some(text.split(',').collect()),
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
        ("str" | "path", _) => Some(value.to_string().into()),
        ("raw", _)
        | ("list", Value::List(_))
        | ("dict", Value::Map(_))
        | ("json" | "jsonarg", Value::Text(_) | Value::List(_) | Value::Map(_)) => {
            Some(value.clone())
        }
        _ => None,
    }
}
