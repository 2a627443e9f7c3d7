//! The images that the spec's charts and manifests run, for a bundle.

use itertools::Itertools;
use oci_client::Reference;

use super::{Artifact, Supply};
use crate::resolve::{Manifest, Settings};
use kspray_data::{Result, Value, files, yaml};

fn collect(value: &Value, images: &mut Vec<String>) {
    for name in ["containers", "initContainers"] {
        let containers = value.get(name).into_iter().flat_map(Value::one_or_many);
        let named = containers.filter_map(|container| container.get("image")?.as_str());
        images.extend(named.filter_map(|image| Some(image.parse::<Reference>().ok()?.whole())));
    }
    match value {
        Value::List(items) => items.iter().for_each(|item| collect(item, images)),
        Value::Map(map) => map.iter().for_each(|(_, item)| collect(item, images)),
        _ => {}
    }
}

impl Supply {
    /// Not yet rendered, if it is a template.
    pub async fn manifest(&self, manifest: &Manifest) -> Result<String> {
        if let Some(text) = &manifest.inline_manifest {
            return Ok(text.clone());
        }
        let blob = self.get(&Artifact::Manifest(manifest.clone())).await?;
        Ok(String::from_utf8_lossy(&files::read_all(blob.open()?)?).into())
    }

    pub async fn workload_images(&self, settings: &Settings) -> Result<Vec<String>> {
        let (wanted, kubernetes) = (&settings.confidential, settings.versions.kubernetes);
        let mut texts = Vec::new();
        for chart in wanted.all_charts() {
            texts.push(self.rendered_chart(chart, kubernetes).await?);
        }
        for manifest in wanted.extra_manifests.iter().filter(|it| !it.template) {
            texts.push(self.manifest(manifest).await?);
        }
        let mut images = Vec::new();
        for text in texts {
            collect(&yaml::parse_documents(&text)?.into(), &mut images);
        }
        Ok(images.into_iter().unique().collect())
    }
}
