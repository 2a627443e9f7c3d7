//! The programs and images that hosts need: from the official releases through a cache, or from a bundle.

mod blob;
pub mod bundle;
mod cache;
mod catalog;
mod download;
mod registry;

pub use blob::Blob;
pub use catalog::{Architecture, Artifact, Checksum, Release, images, releases};
pub use download::client;
pub use registry::runtime_name;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::sync::OnceCell;

use super::resolve::Access;
use crate::{Error, Result};
use bundle::Bundle;
use cache::Cache;

const FETCHES_AT_ONCE: usize = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const READ_TIMEOUT: Duration = Duration::from_secs(120);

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
        let cell = self
            .fetched
            .lock()
            .expect("no panic while fetching")
            .entry(artifact.key())
            .or_default()
            .clone();
        cell.get_or_init(|| self.fetch(artifact)).await.clone()
    }

    /// In the order of `artifacts`. The error names all that could not be had.
    pub async fn get_all(&self, artifacts: &[Artifact]) -> Result<Vec<Blob>> {
        let fetches: Vec<_> = artifacts
            .iter()
            .map(|artifact| self.get(artifact))
            .collect();
        let results: Vec<_> = stream::iter(fetches)
            .buffered(FETCHES_AT_ONCE)
            .collect()
            .await;
        Error::all(results.iter().filter_map(|result| result.clone().err()))?;
        results.into_iter().collect()
    }

    async fn fetch(&self, artifact: &Artifact) -> Result<Blob> {
        let key = artifact.key();
        if let Some(bundle) = &self.bundle {
            return bundle.get(&key).await;
        }
        let cache = Cache::open()?;
        // A manifest has no version, so it may have changed.
        if !matches!(artifact, Artifact::Manifest(_))
            && let Some(blob) = cache.get(&key).await
        {
            return Ok(blob);
        }
        let file = cache.scratch_file()?;
        let sha256 = match artifact {
            Artifact::Release(release) => {
                download::release(release, &self.access, file.path()).await?
            }
            Artifact::Image(image, architecture) => {
                registry::pull(image, *architecture, &self.access, file.path()).await?
            }
            Artifact::Manifest(manifest) => {
                download::manifest(manifest, &self.access, file.path()).await?
            }
        };
        cache.put(&key, file, sha256)
    }
}
