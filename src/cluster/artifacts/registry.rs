//! Pulls an image for one architecture into an OCI archive that containerd imports.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::manifest::{self, OciImageManifest, OciManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use serde_json::json;

use super::{Architecture, CONNECT_TIMEOUT, READ_TIMEOUT, blob};
use crate::cluster::resolve::{Access, ImageMirror, Login};
use crate::data::checksum;
use crate::error::Attempt;
use crate::{Error, Result, bail};

const MANIFEST_TYPES: [&str; 4] = [
    manifest::OCI_IMAGE_INDEX_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    manifest::OCI_IMAGE_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_MEDIA_TYPE,
];

/// One place that may have the image.
struct Location {
    image: Reference,
    protocol: ClientProtocol,
    login: RegistryAuth,
}

/// Writes the archive to `path`, and returns its SHA-256.
pub async fn pull(
    name: &str,
    architecture: Architecture,
    access: &Access,
    path: &Path,
) -> Result<String> {
    let image: Reference = name
        .parse()
        .attempt(|| format!("`{name}` is not an image"))?;
    let mut failure = format!("cannot pull {name} for {architecture}");
    for location in locations(&image, access) {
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
            Err(error) => failure += &format!("\n  from {}: {error}", location.image.registry()),
        }
    }
    Err(Error::new(failure)
        .hint("check the name; without the internet, set `imageContentSources` or use --bundle"))
}

/// The mirrors of the most exact source first, and the image's own registry last.
fn locations(image: &Reference, access: &Access) -> Vec<Location> {
    let name = format!("{}/{}", image.registry(), image.repository());
    let mut matching: Vec<_> = (access.image_mirrors.iter())
        .filter_map(|mirror| Some((name.strip_prefix(&mirror.source)?, mirror)))
        .filter(|(rest, _)| rest.is_empty() || rest.starts_with('/'))
        .collect();
    matching.sort_by_key(|(rest, _)| rest.len());
    let mirrors = matching
        .into_iter()
        .map(|(rest, mirror)| (on_mirror(image, mirror, rest), mirror.scheme == "http"));
    let locate = |(image, is_plain): (Reference, bool)| Location {
        protocol: if is_plain {
            ClientProtocol::Http
        } else {
            ClientProtocol::Https
        },
        login: match access
            .registry_logins
            .iter()
            .find(|login| login.registry == image.registry())
        {
            Some(Login {
                username, password, ..
            }) => RegistryAuth::Basic(username.clone(), password.clone()),
            None => RegistryAuth::Anonymous,
        },
        image,
    };
    mirrors
        .chain([(image.clone(), false)])
        .map(locate)
        .collect()
}

fn on_mirror(image: &Reference, mirror: &ImageMirror, rest: &str) -> Reference {
    let repository = format!("{}{rest}", mirror.path)
        .trim_start_matches('/')
        .to_owned();
    match image.digest() {
        Some(digest) => Reference::with_digest(mirror.registry.clone(), repository, digest.into()),
        None => Reference::with_tag(
            mirror.registry.clone(),
            repository,
            image.tag().unwrap_or("latest").into(),
        ),
    }
}

impl Location {
    /// Fills the folder `layout`. An index is kept, so that the image has upstream's digest on the node.
    async fn pull(
        &self,
        name: &Reference,
        architecture: Architecture,
        access: &Access,
        layout: &Path,
    ) -> Result<()> {
        let pem = access
            .additional_trust_bundle
            .as_deref()
            .unwrap_or_default();
        let authorities =
            x509_parser::pem::Pem::iter_from_buffer(pem.as_bytes()).map_while(Result::ok);
        let proxy = access.proxy.as_ref();
        let config = ClientConfig {
            protocol: self.protocol.clone(),
            connect_timeout: Some(CONNECT_TIMEOUT),
            read_timeout: Some(READ_TIMEOUT),
            extra_root_certificates: authorities
                .map(|pem| Certificate {
                    encoding: CertificateEncoding::Der,
                    data: pem.contents,
                })
                .collect(),
            http_proxy: proxy.and_then(|proxy| proxy.http_proxy.clone()),
            https_proxy: proxy.and_then(|proxy| proxy.https_proxy.clone()),
            no_proxy: proxy.map(|proxy| proxy.no_proxy.join(",")),
            ..ClientConfig::default()
        };
        let client = Client::try_from(config).attempt(|| "cannot set up downloads")?;
        client
            .auth(&self.image, &self.login, RegistryOperation::Pull)
            .await
            .attempt(|| "cannot log in")?;
        let blobs = layout.join("blobs/sha256");
        fs::create_dir_all(&blobs)?;

        let (top, mut descriptor) = self.manifest(&client, &self.image, &blobs).await?;
        let OciImageManifest { config, layers, .. } = match top {
            OciManifest::Image(manifest) => manifest,
            OciManifest::ImageIndex(index) => {
                let fits = |platform: &manifest::Platform| {
                    platform.os.to_string() == "linux"
                        && platform.architecture.to_string() == architecture.to_string()
                };
                let entry = index
                    .manifests
                    .into_iter()
                    .find(|entry| entry.platform.as_ref().is_some_and(fits));
                let digest = entry
                    .attempt(|| format!("it is not built for linux/{architecture}"))?
                    .digest;
                match self
                    .manifest(&client, &self.image.clone_with_digest(digest), &blobs)
                    .await?
                    .0
                {
                    OciManifest::Image(manifest) => manifest,
                    OciManifest::ImageIndex(_) => bail!("its index holds another index"),
                }
            }
        };
        for part in [&config].into_iter().chain(&layers) {
            let file = tokio::fs::File::create(blobs.join(hex_of(&part.digest)?)).await?;
            let file = tokio::io::BufWriter::with_capacity(1 << 20, file);
            client
                .pull_blob(&self.image, part.digest.as_str(), file)
                .await
                .attempt(|| format!("cannot get {}", part.digest))?;
        }
        // Docker before 25 reads only this list.
        let file =
            |part: &manifest::OciDescriptor| format!("blobs/{}", part.digest.replace(':', "/"));
        let tags = Vec::from_iter(
            name.tag()
                .map(|tag| format!("{}/{}:{tag}", name.registry(), name.repository())),
        );
        let for_docker = json!([{"Config": file(&config), "RepoTags": tags, "Layers": Vec::from_iter(layers.iter().map(file))}]);
        fs::write(layout.join("manifest.json"), for_docker.to_string())?;

        let config = fs::read(blobs.join(hex_of(&config.digest)?))?;
        let config: serde_json::Value =
            serde_json::from_slice(&config).attempt(|| "cannot read its configuration")?;
        if config["architecture"] != architecture.to_string() {
            bail!(
                "it is built for {}, not for {architecture}",
                config["architecture"]
            );
        }

        descriptor["annotations"] = json!(BTreeMap::from([(
            "io.containerd.image.name",
            runtime_name(&name.whole())
        )]));
        fs::write(
            layout.join("index.json"),
            json!({"schemaVersion": 2, "manifests": [descriptor]}).to_string(),
        )?;
        Ok(fs::write(
            layout.join("oci-layout"),
            r#"{"imageLayoutVersion":"1.0.0"}"#,
        )?)
    }

    /// Stores a manifest in `blobs`, and returns it with its descriptor. The client checks a digest that `image` names.
    async fn manifest(
        &self,
        client: &Client,
        image: &Reference,
        blobs: &Path,
    ) -> Result<(OciManifest, serde_json::Value)> {
        let (bytes, _) = client
            .pull_manifest_raw(image, &self.login, &MANIFEST_TYPES)
            .await
            .attempt(|| "cannot get its manifest")?;
        let manifest: OciManifest =
            serde_json::from_slice(&bytes).attempt(|| "cannot read its manifest")?;
        let sha256 = checksum::sha256(&bytes);
        fs::write(blobs.join(&sha256), &bytes)?;
        let descriptor = json!({"mediaType": manifest.content_type(), "digest": format!("sha256:{sha256}"), "size": bytes.len()});
        Ok((manifest, descriptor))
    }
}

/// The name under which containerd looks an image up: beside a digest, it drops the tag.
pub fn runtime_name(image: &str) -> String {
    let by_digest = |image: Reference| {
        Some(format!(
            "{}/{}@{}",
            image.registry(),
            image.repository(),
            image.digest()?
        ))
    };
    image
        .parse()
        .ok()
        .and_then(by_digest)
        .unwrap_or(image.to_owned())
}

/// A registry's digest becomes a file's name, so it must be nothing but a digest.
fn hex_of(digest: &str) -> Result<&str> {
    let hex = digest
        .strip_prefix("sha256:")
        .filter(|hex| hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    hex.attempt(|| format!("`{digest}` is not a SHA-256 digest"))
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
        let access = crate::cluster::resolve::tests::resolved(spec, None)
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
