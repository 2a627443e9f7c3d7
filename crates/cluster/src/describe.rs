//! The resolved spec, for people to read.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::hosts::Host;
use super::resolve::{Confidential, Settings, Tuning};
use super::spec::API_VERSION;
use super::state::Applied;
use kspray_data::{secrets, yaml};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Description<'a> {
    api_version: &'static str,
    #[serde(flatten)]
    settings: &'a Settings,
    #[serde(flatten)]
    confidential: Confidential,
    nodes: IndexMap<&'a str, Json>,
    digests: Json,
    applied: Option<Json>,
}

/// What needs a host's facts is there only if an earlier run stored it.
pub fn describe(settings: &Settings, hosts: &[Host], applied: Option<&Applied>) -> String {
    let node = |host: &Host| {
        let known = applied.and_then(|applied| applied.cluster.nodes.get(&host.name));
        let mut node = known.map_or(
            json!({"name": host.name.to_lowercase(), "address": host.ip}),
            |known| json!(known),
        );
        let tuning = Tuning::of(host, &settings.node_groups);
        for part in [json!(host.roles), json!(tuning)] {
            for (name, value) in part.as_object().into_iter().flatten() {
                node[name] = value.clone();
            }
        }
        node
    };
    let digests = settings.digests();
    let differences = |applied: &Applied| {
        let changed = digests
            .iter()
            .filter(|(name, digest)| applied.cluster.digests.get(*name) != Some(digest));
        json!({"revision": applied.revision, "changedSince": Vec::from_iter(changed.map(|(name, _)| name))})
    };
    let mut description = json!(Description {
        api_version: API_VERSION,
        settings,
        confidential: settings.confidential.clone().hidden(),
        nodes: hosts
            .iter()
            .map(|host| (host.name.as_str(), node(host)))
            .collect(),
        digests: json!(digests),
        applied: applied.map(differences),
    });
    tidy(&mut description);
    to_yaml(&description)
}

/// Drops what is empty, and masks vault values wherever they are.
fn tidy(json: &mut Json) {
    match json {
        Json::Object(fields) => fields.retain(|_, value| {
            tidy(value);
            !(value.is_null() || *value == json!([]) || *value == json!({}))
        }),
        Json::Array(items) => items.iter_mut().for_each(tidy),
        Json::String(text) => *text = secrets::mask(text).into_owned(),
        _ => {}
    }
}

/// Text of several lines is written after `|`, which Ansible's own style never does.
pub fn to_yaml(json: &Json) -> String {
    match json {
        Json::Object(fields) if !fields.is_empty() => fields
            .iter()
            .map(|(name, value)| format!("{}:{}", scalar(&name.as_str().into()), nested(value)))
            .collect(),
        Json::Array(items) if !items.is_empty() => {
            let item = |item| indented(&to_yaml(item)).replacen(' ', "-", 1);
            items.iter().map(item).collect()
        }
        _ => scalar(json) + "\n",
    }
}

fn nested(value: &Json) -> String {
    let is_plain = |letter: char| letter == '\n' || letter == ' ' || letter.is_ascii_graphic();
    match value.as_str().and_then(|text| text.strip_suffix('\n')) {
        Some(text)
            if text.starts_with(|first: char| first.is_ascii_graphic())
                && text == text.trim_end()
                && text.chars().all(is_plain) =>
        {
            format!(" |\n{}", indented(text))
        }
        _ if value.as_object().is_some_and(|fields| !fields.is_empty())
            || value.get(0).is_some() =>
        {
            format!("\n{}", indented(&to_yaml(value)))
        }
        _ => format!(" {}\n", scalar(value)),
    }
}

fn indented(text: &str) -> String {
    let indent = |line| match line {
        "" => "\n".into(),
        _ => format!("  {line}\n"),
    };
    text.lines().map(indent).collect()
}

/// JSON is YAML too, so text loses its quotes only where it reads the same without.
fn scalar(json: &Json) -> String {
    let is_bare = |text: &&str| {
        text.starts_with(|first: char| first.is_alphanumeric() || first == '/')
            && yaml::parse_data(text).is_ok_and(|read| read.as_str() == Some(text))
    };
    json.as_str()
        .filter(is_bare)
        .map_or_else(|| json.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_printed_reads_back_the_same(text in "[ano01. \n\t:#'/-]{0,12}\n?") {
            let json = json!({"a": [{"b": text, "c": [text, []]}], text.as_str(): {}});
            prop_assert_eq!(json!(yaml::parse_data(&to_yaml(&json)).unwrap()), json);
        }
    }
}
