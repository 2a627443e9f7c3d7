//! Downloads a release's file, and checks it against kspray's checksum, or else the one published beside it.

use std::path::Path;

use reqwest::{Client, RequestBuilder};

use super::{CONNECT_TIMEOUT, NOT_UPSTREAMS, READ_TIMEOUT, Release, blob};
use crate::resolve::{self, Access, Manifest, shown_address};
use kspray_data::error::Attempt;
use kspray_data::http::{Route, Rules, Trust};
use kspray_data::transfer::{self, Failure};
use kspray_data::{Error, Result, checksum};

const LONGEST_MANIFEST: usize = 32 << 20;
const LONGEST_CHECKSUM_FILE: usize = 1 << 20;

/// Without a proxy in the spec, it takes the environment's.
pub fn client(access: &Access) -> Result<Client> {
    let route = access.proxy.as_ref().map(|proxy| Route::Proxy {
        http: proxy.http_proxy.clone(),
        https: proxy.https_proxy.clone(),
        except: proxy.no_proxy.join(","),
    });
    let bundle = access.additional_trust_bundle.clone();
    let rules = Rules {
        timeout: READ_TIMEOUT,
        trust: bundle.map_or(Trust::System, |pem| Trust::Also(pem.into())),
        route: route.unwrap_or_default(),
        ..Rules::default()
    };
    let client = rules.builder()?.connect_timeout(CONNECT_TIMEOUT).build();
    client.attempt(|| "cannot set up downloads")
}

/// Writes the file to `path`, and returns its SHA-256.
pub async fn release(
    release: &Release,
    known: Option<&str>,
    access: &Access,
    path: &Path,
) -> Result<String> {
    let client = client(access)?;
    let locate = |upstream: &str| match &access.file_mirror {
        Some(mirror) => upstream.replacen("https:/", mirror.trim_end_matches('/'), 1),
        None => upstream.to_owned(),
    };
    let failed = |url: &str, failure: Failure| {
        let hint = match failure.status {
            _ if failure.is_missing() => "check the version",
            Some(_) => "try again later: what has been fetched is kept",
            None => "check the network; without the internet, set `fileMirror` or use --bundle",
        };
        let attempt = format!("cannot download {}", shown_address(url));
        failure.error.during(attempt).hint(hint)
    };
    let (published, publisher) = match (known, &release.checksums) {
        (Some(sha256), _) => (sha256.to_owned(), "kspray".into()),
        (None, Some(url)) => {
            let url = locate(url);
            let checksums = text(&client.get(&url), LONGEST_CHECKSUM_FILE).await;
            let checksums = checksums.map_err(|failure| failed(&url, failure))?;
            let name = release.url.rsplit('/').next().unwrap_or_default();
            let shown = shown_address(&url);
            let found = find_checksum(&checksums, name);
            let sha256 = found.attempt(|| format!("{shown} has no SHA-256 for {name}"))?;
            (sha256, shown)
        }
        (None, None) => kspray_data::bail!("kspray has no checksum of {}", release.url),
    };

    let url = locate(&release.url);
    let fetched = transfer::file(&client.get(&url), path).await;
    fetched.map_err(|failure| failed(&url, failure))?;
    let actual = blob::sha256_of_file(path).await?;
    if actual != published {
        let shown = shown_address(&url);
        let mut error = Error::new(format!("{shown} does not match its published checksum"));
        if known.is_some() && access.file_mirror.is_some() {
            error = error.hint(NOT_UPSTREAMS);
        }
        let note = format!("its SHA-256 is {actual}, and {publisher} says {published}");
        return Err(error.note(note));
    }
    Ok(actual)
}

/// As `release`.
pub async fn manifest(manifest: &Manifest, access: &Access, path: &Path) -> Result<String> {
    let url = manifest.url.as_deref().unwrap_or_default();
    let mut request = client(access)?.get(url);
    for (name, value) in &manifest.extra_headers {
        request = request.header(name, value);
    }
    let fetched = text(&request, LONGEST_MANIFEST)
        .await
        .map_err(|failure| failure.error)
        .and_then(|text| resolve::objects(&text).map(|_| text));
    let (name, shown) = (&manifest.name, shown_address(url));
    let text = fetched.attempt(|| format!("cannot get the manifest `{name}` from {shown}"))?;
    tokio::fs::write(path, &text).await?;
    Ok(checksum::sha256(text.as_bytes()))
}

async fn text(request: &RequestBuilder, longest: usize) -> Result<String, Failure> {
    let body = transfer::bytes(request, longest).await?;
    Ok(String::from_utf8(body).attempt(|| "it is not text")?)
}

/// Reads `sha256sum` output, which may be signed, or a bare checksum.
fn find_checksum(text: &str, name: &str) -> Option<String> {
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    lines.find_map(|line| {
        let mut words = line.split_whitespace();
        let sum = words.next().filter(|sum| blob::is_sha256(sum))?;
        let is_ours = words
            .next()
            .is_none_or(|file| file.rsplit(['/', '*']).next() == Some(name));
        is_ours.then(|| sum.to_lowercase())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_projects_checksum_file() {
        let (ours, other) = ("ab".repeat(32), "cd".repeat(32));
        for text in [
            ours.clone(),
            format!("\u{feff}{}  runc.amd64\r\n", ours.to_uppercase()),
            format!("{other} *runc.amd64.asc\n{ours} *./runc.amd64\n"),
            format!(
                "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{other}  runc.arm64\n{ours}  runc.amd64\n"
            ),
        ] {
            assert_eq!(
                find_checksum(&text, "runc.amd64").as_ref(),
                Some(&ours),
                "{text}"
            );
        }
        assert_eq!(
            find_checksum(&format!("{other}  runc.arm64\n<html>"), "runc.amd64"),
            None
        );
    }
}
