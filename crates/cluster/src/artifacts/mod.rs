//! The programs and images that hosts need: from the official releases through a cache, or from a bundle.

mod blob;
pub mod bundle;
mod cache;
mod catalog;
mod download;
mod helm;
mod registry;
mod repository;
mod workloads;

use crate::architecture::Architecture;
pub use blob::Blob;
pub use catalog::{Artifact, Machine, Release, crictl, images, releases};
pub use download::client;
pub use registry::{runtime_name, untagged};

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::resolve::Access;
use bundle::Bundle;
use cache::Cache;
use kspray_data::{Error, Result};

const FETCHES_AT_ONCE: usize = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const READ_TIMEOUT: Duration = Duration::from_secs(120);
const NOT_UPSTREAMS: &str = "a mirror must hold upstream's files and images unchanged, as `skopeo copy --all` leaves them; if it holds other builds on purpose, set `trustMirrors: true`";

/// Fetches and checks each artifact at most once a run, and only when it is asked for.
pub struct Supply {
    bundle: Option<Bundle>,
    access: Access,
    fetched: Mutex<HashMap<String, Arc<OnceCell<Result<Blob>>>>>,
}

impl Supply {
    pub fn new(bundle: Option<&Path>, access: Access) -> Result<Self> {
        Ok(Self {
            bundle: bundle.map(Bundle::open).transpose()?,
            access,
            fetched: Mutex::default(),
        })
    }

    /// Images that were put in the bundle for every node to have.
    pub fn extra_images(&self) -> &[String] {
        self.bundle.as_ref().map_or(&[], Bundle::extra_images)
    }

    pub async fn get(&self, artifact: &Artifact) -> Result<Blob> {
        let key = artifact.key();
        let cell = self.fetched.lock().entry(key).or_default().clone();
        cell.get_or_init(|| self.fetch(artifact)).await.clone()
    }

    /// In the order of `artifacts`. The error names all that could not be had.
    pub async fn get_all(&self, artifacts: &[Artifact]) -> Result<Vec<Blob>> {
        let fetches = Vec::from_iter(artifacts.iter().map(|artifact| self.get(artifact)));
        let fetches = stream::iter(fetches).buffered(FETCHES_AT_ONCE);
        let results: Vec<_> = fetches.collect().await;
        Error::all(results.iter().filter_map(|result| result.clone().err()))?;
        results.into_iter().collect()
    }

    async fn fetch(&self, artifact: &Artifact) -> Result<Blob> {
        let key = artifact.key();
        let is_trusted = self.access.trusts_mirrors && !artifact.lacks_published_checksum();
        let known = artifact.sha256().filter(|_| !is_trusted);
        if let Some(bundle) = &self.bundle {
            let blob = bundle.get(&key).await?;
            if !is_upstreams(artifact, &blob, known).await {
                let message = format!("the bundle's {key} is not the one that upstream released");
                return Err(Error::new(message).hint(NOT_UPSTREAMS));
            }
            return Ok(blob);
        }
        let cache = Cache::open()?;
        // A manifest has no version, so it may have changed.
        if !matches!(artifact, Artifact::Manifest(_))
            && let Some(blob) = cache.get(&key).await
            && is_upstreams(artifact, &blob, known).await
        {
            return Ok(blob);
        }
        let file = cache.scratch_file()?;
        let sha256 = match artifact {
            Artifact::Release(release) => {
                download::release(release, known, &self.access, file.path()).await?
            }
            Artifact::Image(image, architecture) => {
                registry::pull(image, known, *architecture, &self.access, file.path()).await?
            }
            Artifact::Chart(published) => helm::pull(published, &self.access, file.path()).await?,
            Artifact::Manifest(manifest) => {
                download::manifest(manifest, &self.access, file.path()).await?
            }
        };
        cache.put(&key, file, sha256)
    }
}

/// A cache or a bundle may have been filled from a mirror that another spec trusted.
async fn is_upstreams(artifact: &Artifact, blob: &Blob, known: Option<&str>) -> bool {
    match (artifact, known) {
        (_, None) => true,
        (Artifact::Image(..), Some(sha256)) => {
            let archive = blob.clone();
            let root = tokio::task::spawn_blocking(move || registry::root_of(&archive)).await;
            root.is_ok_and(|root| root.as_deref() == Some(sha256))
        }
        (_, Some(sha256)) => blob.sha256 == sha256,
    }
}
