//! Charts on the controller. Its own Helm fetches them, and says which images they run.

use std::path::Path;
use std::process::Stdio;

use itertools::Itertools;
use tokio::process::Command;

use super::{Artifact, Supply};
use crate::resolve::{Access, Chart, ChartSource, Published};
use crate::version::Version;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, checksum, files};

async fn printed(helm: &mut Command) -> Result<String> {
    let output = helm.stdin(Stdio::null()).output().await.map_err(|error| {
        Error::new(format!("cannot start `helm`: {error}"))
            .hint("install Helm on the controller, or use a bundle")
    })?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(Error::new(String::from_utf8_lossy(&output.stderr).trim())),
    }
}

/// Gives the archive's checksum.
pub(super) async fn pull(published: &Published, access: &Access, path: &Path) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    let mut helm = Command::new("helm");
    helm.args(["pull", "--version", &published.version, "--destination"])
        .arg(scratch.path());
    if let Some(address) = &published.repository {
        helm.arg(format!("--repo={address}"));
    }
    if let Some(proxy) = &access.proxy {
        helm.envs(proxy.http_proxy.iter().map(|url| ("HTTP_PROXY", url)));
        helm.envs(proxy.https_proxy.iter().map(|url| ("HTTPS_PROXY", url)));
        helm.env("NO_PROXY", proxy.no_proxy.join(","));
    }
    let trusted = tempfile::tempdir()?;
    if let Some(pem) = &access.additional_trust_bundle {
        // Unlike --ca-file, this adds to the system's file of authorities.
        std::fs::write(trusted.path().join("ca.pem"), pem)?;
        helm.env("SSL_CERT_DIR", trusted.path());
    }
    let fetched = printed(helm.args(["--", &published.chart])).await;
    fetched.attempt(|| format!("cannot get the chart `{}`", published.chart))?;
    let written = files::list(scratch.path())?.pop();
    let archive = files::read(&written.attempt(|| "Helm wrote no chart")?)?;
    tokio::fs::write(path, &archive).await?;
    Ok(checksum::sha256(&archive))
}

/// The same bytes for the same files, unlike `helm package`.
fn pack(folder: &Path) -> Result<Vec<u8>> {
    let gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut tar = tar::Builder::new(gzip);
    tar.mode(tar::HeaderMode::Deterministic);
    let walk = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry.map_err(std::io::Error::from)?;
        if entry.file_type().is_file()
            && let Ok(name) = entry.path().strip_prefix(folder)
        {
            tar.append_path_with_name(entry.path(), Path::new("chart").join(name))?;
        }
    }
    Ok(tar.into_inner()?.finish()?)
}

impl Supply {
    pub async fn chart(&self, chart: &Chart) -> Result<Vec<u8>> {
        let archive = match &chart.source {
            ChartSource::Published(published) => {
                let blob = self.get(&Artifact::Chart(published.clone())).await?;
                files::read_all(blob.open()?)
            }
            ChartSource::Local(path) if path.is_dir() => pack(path),
            ChartSource::Local(path) => files::read(path),
        };
        archive.attempt(|| format!("cannot read the chart `{}`", chart.name))
    }

    /// The objects that a new release of the chart would have.
    pub async fn rendered_chart(&self, chart: &Chart, kubernetes: Version) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        std::fs::write(scratch.path().join("chart.tgz"), self.chart(chart).await?)?;
        for (index, values) in chart.values.iter().enumerate() {
            std::fs::write(scratch.path().join(index.to_string()), values)?;
        }
        let mut helm = Command::new("helm");
        helm.current_dir(scratch.path())
            .args(["template", &chart.name, "./chart.tgz"])
            .args(["--namespace", &chart.namespace])
            .args(["--kube-version", &kubernetes.to_string()])
            .args(["--values", &(0..chart.values.len()).join(",")]);
        printed(&mut helm)
            .await
            .attempt(|| format!("cannot render the chart `{}`", chart.name))
    }
}
