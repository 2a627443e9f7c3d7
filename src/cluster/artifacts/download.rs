//! Downloads a release's file, and checks it against the checksum published beside it.

use std::path::Path;
use std::time::Duration;

use futures::TryStreamExt;
use reqwest::{Certificate, Client, NoProxy, Proxy, RequestBuilder};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::io::StreamReader;

use super::{CONNECT_TIMEOUT, Checksum, READ_TIMEOUT, Release, blob};
use crate::cluster::resolve::{self, Access, Manifest, shown_address};
use crate::data::checksum;
use crate::error::Attempt;
use crate::{Error, Result};

const LONGEST_MANIFEST: u64 = 32 << 20;
const LONGEST_CHECKSUM_FILE: u64 = 1 << 20;
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

/// Without a proxy in the spec, it takes the environment's.
pub fn client(access: &Access) -> Result<Client> {
    let build = || {
        let mut builder = Client::builder()
            .user_agent(concat!("kspray/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT)
            .tls_certs_merge(Certificate::from_pem_bundle(
                access
                    .additional_trust_bundle
                    .as_deref()
                    .unwrap_or_default()
                    .as_bytes(),
            )?);
        if let Some(proxy) = &access.proxy {
            for each in proxy
                .http_proxy
                .iter()
                .map(Proxy::http)
                .chain(proxy.https_proxy.iter().map(Proxy::https))
            {
                builder =
                    builder.proxy(each?.no_proxy(NoProxy::from_string(&proxy.no_proxy.join(","))));
            }
        }
        builder.build()
    };
    build().attempt(|| "cannot set up downloads")
}

/// Writes the file to `path`, and returns its SHA-256.
pub async fn release(release: &Release, access: &Access, path: &Path) -> Result<String> {
    let client = client(access)?;
    let locate = |upstream: &str| match &access.file_mirror {
        Some(mirror) => upstream.replacen("https:/", mirror.trim_end_matches('/'), 1),
        None => upstream.to_owned(),
    };
    let failed = |url: &str, error: Error| {
        let hint = "check the version; without the internet, set `fileMirror` or use --bundle";
        error
            .during(format!("cannot download {}", shown_address(url)))
            .hint(hint)
    };
    let (published, publisher) = match &release.checksum {
        Checksum::Known(sha256) => (sha256.to_string(), "kspray".into()),
        Checksum::At(url) => {
            let url = locate(url);
            let checksums = text(client.get(&url), LONGEST_CHECKSUM_FILE)
                .await
                .map_err(|error| failed(&url, error))?;
            let (name, shown) = (
                release.url.rsplit('/').next().unwrap_or_default(),
                shown_address(&url),
            );
            (
                find_checksum(&checksums, name)
                    .attempt(|| format!("{shown} has no SHA-256 for {name}"))?,
                shown,
            )
        }
    };

    let url = locate(&release.url);
    let mut body = get(client.get(&url))
        .await
        .map_err(|error| failed(&url, error))?;
    let mut file =
        tokio::io::BufWriter::with_capacity(1 << 20, tokio::fs::File::create(path).await?);
    tokio::io::copy(&mut body, &mut file)
        .await
        .map_err(|error| failed(&url, error.into()))?;
    let actual = blob::sha256_of_file(path).await?;
    if actual != published {
        let error = Error::new(format!(
            "{} does not match its published checksum",
            shown_address(&url)
        ));
        return Err(error.note(format!(
            "its SHA-256 is {actual}, and {publisher} says {published}"
        )));
    }
    Ok(actual)
}

/// As `release`.
pub async fn manifest(manifest: &Manifest, access: &Access, path: &Path) -> Result<String> {
    let url = manifest.url.as_deref().unwrap_or_default();
    let request = manifest
        .extra_headers
        .iter()
        .fold(client(access)?.get(url), |request, (name, value)| {
            request.header(name, value)
        });
    let fetched = text(request, LONGEST_MANIFEST)
        .await
        .and_then(|text| resolve::objects(&text).map(|_| text));
    let text = fetched.attempt(|| {
        format!(
            "cannot get the manifest `{}` from {}",
            manifest.name,
            shown_address(url)
        )
    })?;
    tokio::fs::write(path, &text).await?;
    Ok(checksum::sha256(text.as_bytes()))
}

async fn text(request: RequestBuilder, longest: u64) -> Result<String> {
    let mut text = String::new();
    if get(request)
        .await?
        .take(longest + 1)
        .read_to_string(&mut text)
        .await? as u64
        > longest
    {
        crate::bail!("it is over {} MiB", longest >> 20);
    }
    Ok(text)
}

async fn get(request: RequestBuilder) -> Result<impl AsyncRead + Unpin + use<>> {
    let mut delays = RETRY_DELAYS.into_iter();
    loop {
        let sent = request
            .try_clone()
            .attempt(|| "it is not a web address")?
            .send()
            .await;
        let error = match sent.and_then(reqwest::Response::error_for_status) {
            Ok(response) => {
                return Ok(StreamReader::new(
                    response
                        .bytes_stream()
                        .map_err(|error| std::io::Error::other(error.without_url())),
                ));
            }
            Err(error) => error.without_url(),
        };
        match (error.status(), delays.next()) {
            (status, Some(delay)) if status.is_none_or(|status| status.is_server_error()) => {
                tokio::time::sleep(delay).await
            }
            (Some(status), _) => return Err(Error::new(format!("the server answered {status}"))),
            (None, _) => return Err(error).attempt(|| "no answer"),
        }
    }
}

/// Reads `sha256sum` output, which may be signed, or a bare checksum.
fn find_checksum(text: &str, name: &str) -> Option<String> {
    text.trim_start_matches('\u{feff}')
        .lines()
        .find_map(|line| {
            let mut words = line.split_whitespace();
            let sum = words.next().filter(|sum| {
                sum.len() == 64 && sum.bytes().all(|byte| byte.is_ascii_hexdigit())
            })?;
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
