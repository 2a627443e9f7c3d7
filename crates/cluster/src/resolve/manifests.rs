//! The user's extra manifests, in the order in which they are applied.

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use serde::Serialize;

use super::Problems;
use super::checks::is_made_of;
use crate::spec;
use kspray_data::{Result, Value, bail, yaml};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub name: String,
    pub priority: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extra_headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inline_manifest: Option<String>,
    pub template: bool,
}

pub(super) fn resolve(spec: &[spec::Manifest], problems: &mut Problems) -> Vec<Manifest> {
    let mut manifests: Vec<Manifest> = Vec::new();
    for (index, given) in spec.iter().enumerate() {
        let entry = format!("extraManifests.{index}");
        let field = |name| format!("{entry}.{name}");
        let name = &given.name;
        // It becomes a file's name.
        let is_plain = name.len() <= 200 && is_made_of(name, "._-");
        if problems.require(&field("name"), name) && !is_plain {
            problems.add(
                &field("name"),
                format!("`{name}` cannot be the name of a manifest"),
                "use letters, digits and `._-`",
            );
        }
        if !name.is_empty() && manifests.iter().any(|other| other.name == *name) {
            problems.add(
                &field("name"),
                format!("two manifests are named `{name}`"),
                "rename one",
            );
        }
        let template = given.template.unwrap_or(false);
        match (&given.url, &given.inline_manifest) {
            (Some(url), None) => {
                problems.web_address(&field("url"), url);
                if template {
                    problems.add(
                        &field("template"),
                        "what a server sends is never a template",
                        "remove this line, or use `inlineManifest`",
                    );
                }
            }
            (None, Some(text)) => {
                if let (false, Err(error)) = (template, objects(text)) {
                    problems.add(
                        &field("inlineManifest"),
                        format!("the manifest `{name}` cannot be applied: {error}"),
                        "give Kubernetes objects in YAML, with `---` between them",
                    );
                }
                if !given.extra_headers.is_empty() {
                    problems.add(
                        &field("extraHeaders"),
                        "`extraHeaders` go with a `url`",
                        "remove them",
                    );
                }
            }
            _ => problems.add(
                &entry,
                format!("the manifest `{name}` needs exactly one of `url` and `inlineManifest`"),
                "give one, and not both",
            ),
        }
        for (header, value) in &given.extra_headers {
            if header.parse::<HeaderName>().is_err() || value.parse::<HeaderValue>().is_err() {
                problems.add(
                    &field("extraHeaders"),
                    format!("the header `{header}` cannot be sent"),
                    "write it as `Name: value`, on one line",
                );
            }
        }
        manifests.push(Manifest {
            name: name.clone(),
            priority: given.priority.unwrap_or(0),
            url: given.url.clone(),
            extra_headers: given.extra_headers.clone().into_iter().collect(),
            inline_manifest: given.inline_manifest.clone(),
            template,
        });
    }
    manifests.sort_by(|a, b| (a.priority, &a.name).cmp(&(b.priority, &b.name)));
    manifests
}

pub fn objects(text: &str) -> Result<Vec<Value>> {
    let mut objects = yaml::parse_documents(text)?;
    objects.retain(|object| !object.is_null());
    if objects.is_empty() {
        bail!("it is empty");
    }
    let is_untyped = |it: &Value| it.get("apiVersion").is_none() || it.get("kind").is_none();
    if let Some(index) = objects.iter().position(is_untyped) {
        bail!("its document {} lacks `apiVersion` or `kind`", index + 1);
    }
    Ok(objects)
}
