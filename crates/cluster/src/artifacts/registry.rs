//! Pulls an image for one architecture into an OCI archive that containerd imports.

use std::fs::{self, File};
use std::path::Path;

use itertools::Itertools;
use oci_client::Reference;
use oci_client::manifest::{self, OciImageManifest, OciManifest};
use serde_json::json;

use super::repository::Repository;
use super::{Architecture, Blob, NOT_UPSTREAMS, blob, download};
use crate::resolve::{Access, ImageMirror};
use kspray_data::error::Attempt;
use kspray_data::transfer::Failure;
use kspray_data::{Error, Result, checksum};

/// One place that may have the image.
struct Location<'a> {
    image: Reference,
    scheme: &'a str,
}

/// Writes the archive to `path`, and returns its SHA-256. `known` is that of the image's index.
pub async fn pull(
    name: &str,
    known: Option<&str>,
    architecture: Architecture,
    access: &Access,
    path: &Path,
) -> Result<String> {
    let image: Reference = name
        .parse()
        .attempt(|| format!("`{name}` is not an image"))?;
    let mut failure = format!("cannot pull {name} for {architecture}");
    let mut hint =
        "check the network; without the internet, set `imageContentSources` or use --bundle";
    for mut location in locations(&image, access) {
        if let Some(sha256) = known {
            location.image = location.image.clone_with_digest(format!("sha256:{sha256}"));
        }
        let layout = tempfile::tempdir_in(path.parent().unwrap_or(path))?;
        match location
            .pull(&image, architecture, access, layout.path())
            .await
        {
            Ok(()) => {
                let archive = path.to_owned();
                let packed =
                    tokio::task::spawn_blocking(move || pack(layout.path(), &archive)).await;
                packed
                    .attempt(|| "cannot pack an image")?
                    .attempt(|| format!("cannot store {name}"))?;
                return blob::sha256_of_file(path).await;
            }
            Err(met) => {
                failure += &format!("\n  from {}: {}", location.image.registry(), met.error);
                hint = match (met.status, known) {
                    (Some(_), Some(_)) if met.is_missing() => NOT_UPSTREAMS,
                    (Some(_), None) if met.is_missing() => "check the name, and the login",
                    (Some(_), _) => "try again later: what has been fetched is kept",
                    (None, _) => hint,
                };
            }
        }
    }
    Err(Error::new(failure).hint(hint))
}

/// The SHA-256 of the index, or lone manifest, from which the rest of an archive hangs.
pub fn root_of(archive: &Blob) -> Option<String> {
    let mut archive = tar::Archive::new(archive.open().ok()?);
    let mut entries = archive.entries().ok()?.map_while(Result::ok);
    let index = entries.find(|entry| *entry.path_bytes() == *b"index.json")?;
    let index: serde_json::Value = serde_json::from_reader(index).ok()?;
    let digest = index["manifests"][0]["digest"].as_str()?;
    hex_of(digest).ok().map(String::from)
}

/// The mirrors of the most exact source first, and the image's own registry last.
fn locations<'a>(image: &Reference, access: &'a Access) -> Vec<Location<'a>> {
    let name = untagged(image);
    let mut matching: Vec<_> = (access.image_mirrors.iter())
        .filter_map(|mirror| Some((name.strip_prefix(&mirror.source)?, mirror)))
        .filter(|(rest, _)| rest.is_empty() || rest.starts_with('/'))
        .collect();
    matching.sort_by_key(|(rest, _)| rest.len());
    let mirrors = matching
        .into_iter()
        .map(|(rest, mirror)| (on_mirror(image, mirror, rest), &*mirror.scheme));
    mirrors
        .chain([(image.clone(), "https")])
        .map(|(image, scheme)| Location { image, scheme })
        .collect()
}

fn on_mirror(image: &Reference, mirror: &ImageMirror, rest: &str) -> Reference {
    let path = format!("{}{rest}", mirror.path);
    let (registry, repository) = (mirror.registry.clone(), path.trim_start_matches('/').into());
    match image.digest() {
        Some(digest) => Reference::with_digest(registry, repository, digest.into()),
        None => Reference::with_tag(registry, repository, image.tag().unwrap_or("latest").into()),
    }
}

impl Location<'_> {
    /// Fills the folder `layout`. An index is kept, so that the image has upstream's digest on the node.
    async fn pull(
        &self,
        name: &Reference,
        architecture: Architecture,
        access: &Access,
        layout: &Path,
    ) -> Result<(), Failure> {
        let mut logins = access.registry_logins.iter();
        let login = logins.find(|login| login.registry == self.image.registry());
        let client = download::client(access)?;
        let repository = &mut Repository::new(client, self.scheme, &self.image, login)?;
        let blobs = layout.join("blobs/sha256");
        fs::create_dir_all(&blobs)?;

        let wanted = self.image.digest().or(self.image.tag()).unwrap_or("latest");
        let (top, mut descriptor) = store_manifest(repository, wanted, &blobs).await?;
        let OciImageManifest { config, layers, .. } = match top {
            OciManifest::Image(manifest) => manifest,
            OciManifest::ImageIndex(index) => {
                let fits = |platform: &manifest::Platform| {
                    platform.os.to_string() == "linux"
                        && platform.architecture.to_string() == architecture.to_string()
                };
                let mut entries = index.manifests.iter();
                let entry = entries.find(|entry| entry.platform.as_ref().is_some_and(fits));
                let entry =
                    entry.attempt(|| format!("it is not built for linux/{architecture}"))?;
                hex_of(&entry.digest)?;
                match store_manifest(repository, &entry.digest, &blobs).await?.0 {
                    OciManifest::Image(manifest) => manifest,
                    OciManifest::ImageIndex(_) => {
                        return Err(Error::new("its index holds another index").into());
                    }
                }
            }
        };
        let parts = std::iter::once(&config).chain(&layers);
        for digest in parts.map(|part| &part.digest).unique().collect_vec() {
            let sha256 = hex_of(digest)?;
            let path = blobs.join(sha256);
            let fetched = repository.blob(digest, &path).await;
            fetched.map_err(|failure| failure.during(format!("cannot get {digest}")))?;
            if blob::sha256_of_file(&path).await? != sha256 {
                return Err(Error::new(format!("what it sent is not {digest}")).into());
            }
        }
        // Docker before 25 reads only this list.
        let file =
            |part: &manifest::OciDescriptor| format!("blobs/{}", part.digest.replace(':', "/"));
        let tags = Vec::from_iter(name.tag().map(|tag| format!("{}:{tag}", untagged(name))));
        let for_docker = json!([{"Config": file(&config), "RepoTags": tags, "Layers": Vec::from_iter(layers.iter().map(file))}]);
        fs::write(layout.join("manifest.json"), for_docker.to_string())?;

        let config = fs::read(blobs.join(hex_of(&config.digest)?))?;
        let config: serde_json::Value =
            serde_json::from_slice(&config).attempt(|| "cannot read its configuration")?;
        if config["architecture"] != architecture.to_string() {
            let built = &config["architecture"];
            let message = format!("it is built for {built}, not for {architecture}");
            return Err(Error::new(message).into());
        }

        descriptor["annotations"] =
            json!({"io.containerd.image.name": runtime_name(&name.whole())});
        let index = json!({"schemaVersion": 2, "manifests": [descriptor]});
        fs::write(layout.join("index.json"), index.to_string())?;
        let version = r#"{"imageLayoutVersion":"1.0.0"}"#;
        Ok(fs::write(layout.join("oci-layout"), version)?)
    }
}

/// Puts a manifest in `blobs`, and returns it with its descriptor.
async fn store_manifest(
    repository: &mut Repository<'_>,
    tag_or_digest: &str,
    blobs: &Path,
) -> Result<(OciManifest, serde_json::Value), Failure> {
    let bytes = repository.manifest(tag_or_digest).await;
    let bytes = bytes.map_err(|failure| failure.during("cannot get its manifest"))?;
    let sha256 = checksum::sha256(&bytes);
    if tag_or_digest.contains(':') && hex_of(tag_or_digest)? != sha256 {
        return Err(Error::new(format!("what it sent is not {tag_or_digest}")).into());
    }
    let manifest: OciManifest =
        serde_json::from_slice(&bytes).attempt(|| "cannot read its manifest")?;
    fs::write(blobs.join(&sha256), &bytes)?;
    let descriptor = json!({"mediaType": manifest.content_type(), "digest": format!("sha256:{sha256}"), "size": bytes.len()});
    Ok((manifest, descriptor))
}

/// The name under which containerd looks an image up: beside a digest, it drops the tag.
pub fn runtime_name(image: &str) -> String {
    let by_digest = |image: Reference| Some(format!("{}@{}", untagged(&image), image.digest()?));
    let with_digest = image.parse().ok().and_then(by_digest);
    with_digest.unwrap_or(image.to_owned())
}

/// `REGISTRY/REPOSITORY`
pub fn untagged(image: &Reference) -> String {
    format!("{}/{}", image.registry(), image.repository())
}

/// A registry's digest becomes a file's name, so it must be nothing but a digest.
fn hex_of(digest: &str) -> Result<&str> {
    let hex = digest.strip_prefix("sha256:");
    hex.filter(|hex| blob::is_sha256(hex))
        .attempt(|| format!("`{digest}` is not a SHA-256 digest"))
}

fn pack(layout: &Path, archive: &Path) -> std::io::Result<()> {
    let mut builder = tar::Builder::new(File::create(archive)?);
    builder.mode(tar::HeaderMode::Deterministic);
    builder.sparse(false);
    for entry in walkdir::WalkDir::new(layout)
        .min_depth(1)
        .sort_by_file_name()
    {
        let path = entry?.into_path();
        builder.append_path_with_name(&path, path.strip_prefix(layout).unwrap_or(&path))?;
    }
    builder.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tries_the_most_exact_mirror_first_and_the_source_last() {
        let spec = "imageContentSources:
- {source: registry.k8s.io, mirrors: ['http://a.example:5000']}
- {source: registry.k8s.io/core, mirrors: [partial.example]}
- {source: registry.k8s.io/coredns, mirrors: ['https://user:hunter2@b.example/dns/']}";
        let access = crate::resolve::tests::resolved(spec, None)
            .unwrap()
            .settings
            .confidential
            .access;
        let found = locations(
            &"registry.k8s.io/coredns/coredns:v1".parse().unwrap(),
            &access,
        );
        let names: Vec<_> = found
            .iter()
            .map(|location| location.image.whole())
            .collect();
        assert_eq!(
            names,
            [
                "b.example/dns/coredns:v1",
                "a.example:5000/coredns/coredns:v1",
                "registry.k8s.io/coredns/coredns:v1"
            ]
        );
    }

    #[test]
    fn a_digest_is_never_a_path() {
        assert!(hex_of("sha256:../../etc/passwd").is_err());
    }
}
