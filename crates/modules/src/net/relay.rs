//! Requests for a host that has no program to make them. They are made here, and still leave from
//! the host: its SSH server carries the connection.

use std::time::Duration;

use futures::TryStreamExt;
use reqwest::ClientBuilder;
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio::net::UnixListener;
use tokio_util::io::StreamReader;

use super::http::{Body, Request, Response};
use crate::prelude::*;
use crate::system::common::refuse;
use kspray_data::http::{Route, Rules, Trust};
use kspray_host::failure;
use kspray_host::remote::Session;

/// Where Debian, Red Hat and SUSE keep the authorities that they trust.
const TRUST_STORES: &str =
    "/etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem";

const MOST_BYTES_IN_A_RESULT: u64 = 64 << 20;

/// Like `Request::send`, without redirects.
pub async fn send(request: &Request<'_>, context: &Context, out: Option<&str>) -> Result<Response> {
    let unsupported = [
        ("unix_socket", request.unix_socket.is_some()),
        ("ciphers", !request.access.ciphers.is_empty()),
    ];
    refuse("on a host without curl", &unsupported)?;
    let session = context.session()?;
    let (builder, body) = prepare(request, context).await?;
    // The whole body is taken before any is passed on, as both travel on one SSH connection.
    let mut spool = tokio::fs::File::from_std(tempfile::tempfile()?);
    let mut response = if session.is_local() {
        exchange(request, builder, body, &mut spool).await?
    } else {
        let folder = tempfile::tempdir()?;
        let socket = folder.path().join("relay");
        let listener = UnixListener::bind(&socket)?;
        tokio::select! {
            response = exchange(request, builder.unix_socket(socket), body, &mut spool) => response?,
            Err(error) = carry(&listener, &session, &request.url) => return Err(error),
        }
    };
    let is_packed =
        request.access.decompress && response.header("content-encoding") == Some("gzip");
    let size = spool.stream_position().await?;
    spool.rewind().await?;
    let filter = if is_packed && size > 0 {
        "gzip -dc"
    } else {
        "cat"
    };
    if let Some(out) = out {
        let stored = session
            .stream(
                &format!("umask 077; {filter} >{out}"),
                &mut spool,
                &mut tokio::io::sink(),
            )
            .await?;
        if stored.status != 0 {
            return Err(failure("cannot store the download", &stored));
        }
        return Ok(response);
    }
    spool
        .take(MOST_BYTES_IN_A_RESULT + 1)
        .read_to_end(&mut response.body)
        .await?;
    if filter != "cat" {
        let packed = std::mem::take(&mut response.body);
        let mut plain = std::io::Read::take(
            flate2::read::GzDecoder::new(&packed[..]),
            MOST_BYTES_IN_A_RESULT + 1,
        );
        std::io::copy(&mut plain, &mut response.body)?;
    }
    if response.body.len() as u64 > MOST_BYTES_IN_A_RESULT {
        bail!(
            "the response has more than {} MiB: save it with `dest`",
            MOST_BYTES_IN_A_RESULT >> 20
        );
    }
    Ok(response)
}

/// Reads what the request needs from the host: its body and the files of TLS.
async fn prepare(
    request: &Request<'_>,
    context: &Context,
) -> Result<(ClientBuilder, Option<Vec<u8>>)> {
    let (access, scheme) = (request.access, request.url.scheme());
    if !["http", "https"].contains(&scheme) {
        bail!("`{scheme}:` needs curl or wget on the host");
    }
    let stores = request.ca_path.map_or(TRUST_STORES.into(), HostPath::word);
    let cat = |words: Vec<String>| {
        (!words.is_empty()).then(|| Shell::new(format!("cat {}", words.join(" "))))
    };
    let probe = (
        Shell::new(format!(
            r#"[ -n "${scheme}_proxy${}_PROXY" ] && printf %s "$no_proxy,$NO_PROXY""#,
            scheme.to_uppercase()
        )),
        (scheme == "https" && access.validate_certs)
            .then(|| Shell::new(format!(r#"for p in {stores}; do cat "$p" && break; done"#))),
        cat(access
            .client_cert
            .iter()
            .chain(&access.client_key)
            .map(HostPath::word)
            .collect()),
        cat(if let Body::File(path) = &request.body {
            vec![path.word()]
        } else {
            Vec::new()
        }),
    );
    let (proxy, authorities, identity, file) = context.probe(&probe).await?;
    let (exempt, host) = (
        String::from_utf8_lossy(&proxy.stdout),
        request.url.host_str().unwrap_or_default(),
    );
    let is_exempt = exempt
        .split(',')
        .map(str::trim)
        .any(|name| name == "*" || !name.is_empty() && host.ends_with(name));
    if access.use_proxy && proxy.status == 0 && !is_exempt {
        bail!("a proxy needs curl or wget on the host");
    }
    let content = |output: Output| match output.status {
        0 => Ok(output.stdout),
        _ => Err(failure("cannot read a file", &output)),
    };
    // A host that trusts no authority at all gets those of the controller.
    let store = authorities.filter(|store| !store.stdout.is_empty() || request.ca_path.is_some());
    let rules = Rules {
        timeout: Duration::from_secs(request.timeout.max(1)),
        trust: match store {
            _ if !access.validate_certs => Trust::Anyone,
            Some(store) => Trust::Only(content(store)?),
            None => Trust::System,
        },
        identity: identity.map(content).transpose()?,
        route: Route::Direct,
        stays: true,
    };
    let builder = rules.builder()?.http1_only().http1_title_case_headers();
    let body = match &request.body {
        Body::Bytes(bytes) => Some(bytes.clone()),
        _ => file.map(content).transpose()?,
    };
    Ok((builder, body))
}

/// Joins each connection to the socket with one from the host to the server, until one cannot be made.
async fn carry(listener: &UnixListener, session: &Session, url: &url::Url) -> Result<()> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let mut carried = tokio::task::JoinSet::new();
    loop {
        let (mut near, _) = listener.accept().await?;
        let mut far = session
            .forward(host, url.port_or_known_default().unwrap_or_default())
            .await?;
        carried.spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
    }
}

async fn exchange(
    request: &Request<'_>,
    builder: ClientBuilder,
    body: Option<Vec<u8>>,
    spool: &mut tokio::fs::File,
) -> Result<Response> {
    let attempt = || format!("no answer from {}", request.url.authority());
    let client = builder.build().attempt(attempt)?;
    let method: reqwest::Method = request.method.parse().attempt(attempt)?;
    let asking = || {
        let mut asking = client.request(method.clone(), request.url.clone());
        for (name, value) in &request.headers {
            asking = asking.header(name, value);
        }
        body.iter()
            .fold(asking, |asking, body| asking.body(body.clone()))
    };
    let mut answer = asking().send().await.attempt(attempt)?;
    if let Some((user, password)) = request.login.as_ref().filter(|_| answer.status() == 401) {
        answer = asking()
            .basic_auth(user, Some(password))
            .send()
            .await
            .attempt(attempt)?;
    }
    let headers = answer.headers().iter().map(|(name, value)| {
        (
            name.to_string(),
            String::from_utf8_lossy(value.as_bytes()).into_owned(),
        )
    });
    let response = Response {
        status: answer.status().as_u16().into(),
        reason: answer
            .status()
            .canonical_reason()
            .unwrap_or_default()
            .into(),
        headers: headers.collect(),
        ..Response::default()
    };
    let mut content = StreamReader::new(answer.bytes_stream().map_err(std::io::Error::other));
    tokio::io::copy(&mut content, spool)
        .await
        .attempt(|| "the response was cut short")?;
    Ok(response)
}
