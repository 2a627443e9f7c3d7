//! A web server on loopback whose answers a closure gives.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use rustls::pki_types::PrivatePkcs8KeyDer;

#[derive(Clone)]
pub struct Request {
    /// With the server's own scheme and address.
    pub url: url::Url,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn base(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn query(&self, name: &str) -> Option<String> {
        self.url
            .query_pairs()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    }
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Reply {
            status,
            headers: Vec::new(),
            body: body.into(),
        }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    /// The connection ends after half of the body.
    pub fn cut(mut self) -> Self {
        let promised = self.body.len();
        self.body.truncate(promised / 2);
        self.with("Content-Length", promised)
    }

    pub fn json(body: serde_json::Value) -> Self {
        Self::new(200, body.to_string())
    }
}

/// Serves until the test process ends, and returns the address.
pub fn serve(answer: impl Fn(&Request) -> Reply + Send + 'static) -> String {
    listen(None, answer)
}

/// The same over TLS. Also returns the certificate of its private CA.
pub fn serve_tls(answer: impl Fn(&Request) -> Reply + Send + 'static) -> (String, String) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority
        .distinguished_name
        .push(rcgen::DnType::CommonName, "test CA");
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
            .unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    let config = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    )
    .with_safe_default_protocol_versions()
    .unwrap()
    .with_no_client_auth()
    .with_single_cert(
        vec![certificate.der().clone()],
        PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
    )
    .unwrap();
    (listen(Some(config.into()), answer), authority.pem())
}

fn listen(
    tls: Option<Arc<rustls::ServerConfig>>,
    answer: impl Fn(&Request) -> Reply + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let scheme = if tls.is_some() { "https" } else { "http" };
    let address = format!("{scheme}://{}", listener.local_addr().unwrap());
    let base = address.clone();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A client may hang up, as one does that distrusts the certificate.
            let _ = match &tls {
                Some(config) => {
                    let connection = rustls::ServerConnection::new(config.clone()).unwrap();
                    exchange(rustls::StreamOwned::new(connection, stream), &base, &answer)
                }
                None => exchange(stream, &base, &answer),
            };
        }
    });
    address
}

fn exchange(
    stream: impl Read + Write,
    base: &str,
    answer: &impl Fn(&Request) -> Reply,
) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = (&mut reader)
        .lines()
        .take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let target = head
        .first()
        .and_then(|line| line.split(' ').nth(1))
        .ok_or(io::ErrorKind::UnexpectedEof)?;
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let mut request = Request {
        url: format!("{base}{target}")
            .parse()
            .map_err(io::Error::other)?,
        headers: headers
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
            .collect(),
        body: Vec::new(),
    };
    request
        .body
        .resize(request.header("content-length").parse().unwrap_or(0), 0);
    reader.read_exact(&mut request.body)?;
    let Reply {
        status,
        headers,
        body,
    } = answer(&request);
    let mut head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\n");
    if headers.iter().all(|(name, _)| *name != "Content-Length") {
        head += &format!("Content-Length: {}\r\n", body.len());
    }
    head.extend(
        headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n")),
    );
    reader
        .get_mut()
        .write_all(&[head.as_bytes(), b"\r\n", &body].concat())?;
    reader.get_mut().flush()
}
