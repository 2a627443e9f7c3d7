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
use kspray_host::remote::Session;

/// Where Debian, Red Hat and SUSE keep the authorities that they trust.
const TRUST_STORES: [&str; 3] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
];

const MOST_BYTES_IN_A_RESULT: u64 = 64 << 20;

/// Like `Request::send`, without redirects.
pub async fn send(request: &Request, context: &Context, out: Option<&str>) -> Result<Response> {
    let unsupported = [
        ("unix_socket", request.unix_socket.is_some()),
        ("ciphers", !request.ciphers.is_empty()),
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
    let is_packed = request.decompress && response.header("content-encoding") == Some("gzip");
    let size = spool.stream_position().await?;
    spool.rewind().await?;
    let is_packed = is_packed && size > 0;
    if let Some(out) = out {
        tools::transfer::put(out, &mut spool, is_packed, &session).await?;
        return Ok(response);
    }
    spool
        .take(MOST_BYTES_IN_A_RESULT + 1)
        .read_to_end(&mut response.body)
        .await?;
    if is_packed {
        let packed = std::mem::take(&mut response.body);
        let mut plain = std::io::Read::take(
            flate2::read::GzDecoder::new(&packed[..]),
            MOST_BYTES_IN_A_RESULT + 1,
        );
        std::io::copy(&mut plain, &mut response.body)?;
    }
    if response.body.len() as u64 > MOST_BYTES_IN_A_RESULT {
        let most = MOST_BYTES_IN_A_RESULT >> 20;
        bail!("the response has more than {most} MiB: save it with `dest`");
    }
    Ok(response)
}

/// Reads what the request needs from the host: its body and the files of TLS.
async fn prepare(request: &Request, context: &Context) -> Result<(ClientBuilder, Option<Vec<u8>>)> {
    let scheme = request.url.scheme();
    if !["http", "https"].contains(&scheme) {
        bail!("`{scheme}:` needs curl or wget on the host");
    }
    let read = async |path: &HostPath| {
        let content = context.probe(&Content::of(path)).await?;
        content.attempt(|| format!("cannot read {path}: No such file or directory"))
    };
    let is_secure = scheme == "https";
    let names = match is_secure {
        true => ["https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"],
        false => ["http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"],
    };
    let stores =
        (is_secure && request.validate_certs).then(|| Vec::from(TRUST_STORES.map(tools::content)));
    let probe = (Vec::from(names.map(tools::variable)), stores);
    let (variables, stores) = context.probe(&probe).await?;
    let has_proxy = variables[..2].iter().any(|it| !it.is_empty());
    let mut exempt = variables[2..]
        .iter()
        .flat_map(|it| it.split(','))
        .map(str::trim);
    let host = request.url.host_str().unwrap_or_default();
    let is_exempt = exempt.any(|name| name == "*" || !name.is_empty() && host.ends_with(name));
    if request.use_proxy && has_proxy && !is_exempt {
        bail!("a proxy needs curl or wget on the host");
    }
    let mut identity = None::<Vec<u8>>;
    for path in request.client_cert.iter().chain(&request.client_key) {
        identity.get_or_insert_default().extend(read(path).await?);
    }
    // A host that trusts no authority at all gets those of the controller.
    let store = stores
        .unwrap_or_default()
        .into_iter()
        .flatten()
        .find(|it| !it.is_empty());
    let rules = Rules {
        timeout: Duration::from_secs(request.timeout.max(1)),
        trust: match &request.ca_path {
            _ if !request.validate_certs => Trust::Anyone,
            Some(path) if is_secure => Trust::Only(read(path).await?),
            _ => store.map_or(Trust::System, Trust::Only),
        },
        identity,
        route: Route::Direct,
        stays: true,
    };
    let builder = rules.builder()?.http1_only().http1_title_case_headers();
    let body = match &request.body {
        Body::Bytes(bytes) => Some(bytes.clone()),
        Body::File(path) => Some(read(path).await?),
        Body::None => None,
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
    request: &Request,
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
        let logged_in = asking().basic_auth(user, Some(password));
        answer = logged_in.send().await.attempt(attempt)?;
    }
    let headers = answer.headers().iter().map(|(name, value)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        (name.to_string(), value.into_owned())
    });
    let status = answer.status();
    let response = Response {
        status: status.as_u16().into(),
        reason: status.canonical_reason().unwrap_or_default().into(),
        headers: headers.collect(),
        ..Response::default()
    };
    let mut content = StreamReader::new(answer.bytes_stream().map_err(std::io::Error::other));
    tokio::io::copy(&mut content, spool)
        .await
        .attempt(|| "the response was cut short")?;
    Ok(response)
}
