//! Helm releases: where each chart comes from, and its values.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Problems;
use crate::hosts::is_dns_name;
use crate::spec;
use kspray_data::yaml;

#[derive(Clone, Debug, Serialize)]
pub struct Chart {
    pub name: String,
    pub namespace: String,
    pub priority: i32,
    pub source: ChartSource,
    /// Files' contents, of which the later wins.
    pub values: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum ChartSource {
    Local(PathBuf),
    Published(Published),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Published {
    pub chart: String,
    pub repository: Option<String>,
    pub version: String,
}

pub(super) fn resolve(spec: &[spec::Chart], problems: &mut Problems) -> Vec<Chart> {
    let mut charts: Vec<Chart> = Vec::new();
    for (index, given) in spec.iter().enumerate() {
        let entry = format!("charts.{index}");
        if charts.iter().any(|other| other.name == given.name) {
            problems.add(
                &format!("{entry}.name"),
                format!("two charts are named `{}`", given.name),
                "rename one",
            );
        }
        charts.push(one(given, &entry, problems.document.folder(), problems));
    }
    charts
}

/// A path starts from `folder`.
pub(super) fn one(
    given: &spec::Chart,
    entry: &str,
    folder: &Path,
    problems: &mut Problems,
) -> Chart {
    let field = |name| format!("{entry}.{name}");
    let namespace = given.namespace.clone().unwrap_or("default".into());
    for (name, value) in [("name", &given.name), ("namespace", &namespace)] {
        if problems.require(&field(name), value) && !(is_dns_name(value) && value.len() <= 53) {
            let hint = "use at most 53 small letters, digits and `-`";
            problems.add(
                &field(name),
                format!("`{value}` cannot be a chart's {name}"),
                hint,
            );
        }
    }
    problems.require(&field("chart"), &given.chart);
    if let Some(repository) = &given.repository {
        problems.web_address(&field("repository"), repository);
    }
    let source = if given.repository.is_some() || given.chart.contains("://") {
        let version = given.version.clone().unwrap_or_default();
        if semver::Version::parse(version.trim_start_matches('v')).is_err() {
            let message = format!("the chart `{}` needs an exact `version`", given.name);
            problems.add(
                &field("version"),
                message,
                "give one such as 1.2.3, so that no run upgrades it unasked",
            );
        }
        ChartSource::Published(Published {
            chart: given.chart.clone(),
            repository: given.repository.clone(),
            version,
        })
    } else {
        if given.version.is_some() {
            problems.add(
                &field("version"),
                "a chart beside the spec has only one version",
                "remove this line, or give a `repository`",
            );
        }
        ChartSource::Local(folder.join(&given.chart))
    };
    if let Some(Err(error)) = given.base_values.as_deref().map(yaml::parse_data) {
        problems.add(
            &field("baseValues"),
            format!("these values cannot be read: {error}"),
            "give a YAML mapping",
        );
    }
    let own = serde_json::Value::from(given.values.clone()).to_string();
    Chart {
        name: given.name.clone(),
        namespace,
        priority: given.priority.unwrap_or(0),
        source,
        values: given.base_values.iter().cloned().chain([own]).collect(),
    }
}
