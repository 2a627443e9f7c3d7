//! `cluster_manifests`: the spec's `extraManifests`.

use std::io::Read;

use itertools::Itertools;

use super::files;
use super::step::ClusterStep;
use crate::artifacts::Artifact;
use crate::kit::Kit;
use crate::resolve::Manifest;
use kspray_modules::declare::SharedModule;
use kspray_modules::prelude::*;

const APPLY: &str = include_str!("manifests.sh");

options! {
    /// Applies the extra manifests in order, when any has changed or lacks one of its objects.
    pub struct ClusterManifests {
        /// The seconds to wait for a definition or a webhook that a manifest needs.
        timeout: u64 = 300,
    }
}

impl SharedModule for ClusterManifests {
    const ABOUT: About = About::new("kspray.cluster.cluster_manifests", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let (mut entries, mut paths) = (Vec::new(), Vec::new());
        for manifest in &resolved.cluster.settings.confidential.extra_manifests {
            let path = format!("/etc/kubernetes/addons/extra/{}.yaml", manifest.name);
            entries.push(files::entry(
                &path,
                &content(kit, context, manifest).await?,
                true,
            ));
            paths.push(path);
        }
        if paths.is_empty() {
            return Ok(Outcome::default());
        }
        let mut outcome = files::send(context, entries).await?;
        let check = format!("list_objects --filename {}", paths.join(","));
        let run = format!(
            "seconds={}\nset -- {}\n{APPLY}",
            self.timeout,
            paths.iter().map(|path| quote(path)).join(" ")
        );
        outcome.changed |= ClusterStep::simple("extra-manifests", paths, check, run)
            .run(kit, context)
            .await?
            .changed;
        Ok(outcome)
    }
}

async fn content(kit: &Kit, context: &Context, manifest: &Manifest) -> Result<String> {
    match &manifest.inline_manifest {
        Some(text) if manifest.template => {
            let rendered = context
                .scope
                .resolve(&Text::from(text.as_str()).trusted().into());
            Ok(rendered
                .attempt(|| format!("cannot render the manifest `{}`", manifest.name))?
                .to_string())
        }
        Some(text) => Ok(text.clone()),
        None => {
            let mut text = String::new();
            kit.supply
                .get(&Artifact::Manifest(manifest.clone()))
                .await?
                .open()?
                .read_to_string(&mut text)?;
            Ok(text)
        }
    }
}
