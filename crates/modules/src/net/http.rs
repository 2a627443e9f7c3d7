//! HTTP requests that leave from the host, with redirects followed from here.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::Url;

use super::relay;
use crate::prelude::*;
use crate::system::common::{one_line, refuse};
use kspray_contract::declare::OptionType;
use kspray_data::secrets;
use kspray_host::platform::tools::http::Reply;
pub use kspray_host::platform::tools::http::{Body, Request};

options! {
    pub struct Access {
        /// Headers to send.
        headers: Map,
        /// The User-Agent header.
        http_agent: String = "ansible-httpget",
        /// The user for HTTP authentication.
        url_username | username | user: Option<String>,
        /// That user's password.
        url_password | password: Option<Secret>,
        /// Send the password without waiting to be asked.
        force_basic_auth: bool = false,
        /// Check the server's certificate.
        validate_certs: bool = true,
        /// A PEM file on the host with the client's certificate.
        client_cert: Option<HostPath>,
        /// A PEM file on the host with the client's key.
        client_key: Option<HostPath>,
        /// The TLS ciphers to offer.
        ciphers: Vec<String>,
        /// Honour the proxy variables of the environment.
        use_proxy: bool = true,
        /// Take a login from ~/.netrc.
        use_netrc: bool = true,
        /// Headers not to send on after a redirect.
        unredirected_headers: Vec<String>,
        /// Unpack a body that the server sent with gzip.
        decompress: bool = true,
        /// Log in with Kerberos, for which Ansible's own module runs.
        use_gssapi: bool = false,
    }
}

#[derive(Default)]
pub struct Response {
    pub status: i64,
    pub reason: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    /// Empty if it went to a file.
    pub body: Vec<u8>,
    pub url: String,
    pub was_redirected: bool,
}

const MOST_REDIRECTS: usize = 10;

impl Access {
    pub fn anonymous(validate_certs: bool) -> Result<Self> {
        Self::read(&map! { "validate_certs" => validate_certs }.into())
    }

    /// A GET.
    pub fn request(&self, url: &str) -> Result<Request> {
        refuse("by the built-in module", &[("use_gssapi", self.use_gssapi)])?;
        let mut url = Url::parse(url).attempt(|| "cannot read the URL")?;
        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let embedded = url
            .password()
            .inspect(|password| secrets::register(password))
            .map(|password| (decode(url.username()), decode(password)));
        let password = self.url_password.as_deref().unwrap_or_default();
        let given = (self.url_username.clone()).map(|user| (user, password.to_owned()));
        let login = given.or(embedded);
        let _ = (url.set_username(""), url.set_password(None));
        let header = |(name, value): (&Value, &Value)| (name.to_string(), value.to_string());
        let mut request = Request {
            url,
            method: "GET".into(),
            headers: self.headers.iter().map(header).collect(),
            body: Body::None,
            timeout: 10,
            follows_redirects: true,
            validate_certs: self.validate_certs,
            client_cert: self.client_cert.clone(),
            client_key: self.client_key.clone(),
            ciphers: self.ciphers.clone(),
            use_proxy: self.use_proxy,
            use_netrc: self.use_netrc,
            decompress: self.decompress,
            unredirected_headers: self.unredirected_headers.clone(),
            ca_path: None,
            unix_socket: None,
            login,
        };
        request.default_header("User-Agent", &self.http_agent);
        if let Some((user, password)) = request.login.take_if(|_| self.force_basic_auth) {
            let login = BASE64_STANDARD.encode(format!("{user}:{password}"));
            request.default_header("Authorization", &format!("Basic {login}"));
        }
        Ok(request)
    }
}

/// One round trip for each redirect. The body goes to the host's file `out`, or else comes back.
pub async fn send(mut request: Request, context: &Context, out: Option<&str>) -> Result<Response> {
    for hop in 0..=MOST_REDIRECTS {
        let mut response = send_once(&request, context, out).await?;
        let location = response.header("location").filter(|_| {
            request.follows_redirects && [301, 302, 303, 307, 308].contains(&response.status)
        });
        let Some(location) = location else {
            response.was_redirected = hop > 0;
            return Ok(response);
        };
        let next = request.url.join(location).ok();
        let next = next.filter(|next| ["http", "https", "ftp"].contains(&next.scheme()));
        let next = next.attempt(|| format!("cannot follow the redirect to {location}"))?;
        let mut dropped = Vec::from_iter(request.unredirected_headers.iter().map(String::as_str));
        // Credentials are only for the server that the task names.
        if next.host() != request.url.host()
            || next.scheme() != "https" && request.url.scheme() == "https"
        {
            request.login = None;
            dropped.extend(["authorization", "cookie", "host"]);
        }
        if response.status < 307 && request.method != "HEAD" {
            (request.method, request.body) = ("GET".into(), Body::None);
            dropped.extend(["content-type", "content-length"]);
        }
        let is_dropped = |name: &str| dropped.iter().any(|it| name.eq_ignore_ascii_case(it));
        request.headers.retain(|(name, _)| !is_dropped(name));
        request.url = next;
    }
    let last = request.url;
    bail!("more than {MOST_REDIRECTS} redirects, the last to {last}")
}

async fn send_once(request: &Request, context: &Context, out: Option<&str>) -> Result<Response> {
    for (name, value) in request.headers.iter().chain(&request.login) {
        one_line("headers", name).and(one_line(name, value))?;
    }
    let failed = |reason: &str| {
        let fields = map! { "status" => -1, "url" => request.url.as_str(), "redirected" => false };
        Error::new(format!("Request failed: {reason}")).with_fields(fields)
    };
    let url = request.url.to_string();
    match context.probe(&request.exchange(out)).await? {
        Reply::Answer { head, body } => Ok(Response {
            body,
            url,
            ..Response::parse(&head)
        }),
        Reply::Failed(reason) => Err(failed(&reason)),
        Reply::NoClient => match relay::send(request, context, out).await {
            Ok(response) => Ok(Response { url, ..response }),
            Err(error) => Err(failed(&format!(
                "{error} (the host has no curl or wget, so SSH carried the request)"
            ))),
        },
    }
}

/// The body of a response that must be a success.
pub async fn fetch(request: Request, context: &Context, out: Option<&str>) -> Result<Vec<u8>> {
    let attempt = format!("cannot download {}", request.url);
    let response = send(request, context, out).await.attempt(|| &attempt)?;
    if response.status != 200 {
        bail!("{attempt}: {}", response.summary());
    }
    Ok(response.body)
}

impl Response {
    /// Reads the last block of headers: a proxy or a login may add earlier ones. `file:` and `ftp:` have none.
    fn parse(head: &str) -> Self {
        let mut response = Self {
            status: 200,
            ..Self::default()
        };
        for line in head.lines() {
            if line.starts_with("HTTP/") {
                let mut words = line.splitn(3, ' ').skip(1);
                let status = words.next().and_then(|code| code.parse().ok());
                response = Self {
                    status: status.unwrap_or(-1),
                    reason: words.next().unwrap_or_default().trim().into(),
                    ..Self::default()
                };
            } else if let Some((name, value)) = line.split_once(':') {
                let header = (name.to_lowercase(), value.trim().into());
                response.headers.push(header);
            }
        }
        response
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(own, _)| own == name)?;
        Some(value)
    }

    pub fn summary(&self) -> String {
        let length = self.header("content-length").unwrap_or("unknown");
        match self.status {
            200..300 => format!("OK ({length} bytes)"),
            status => format!("HTTP Error {status}: {}", self.reason),
        }
    }

    /// The name to save it under in a folder. A server cannot choose another folder.
    pub fn file_name(&self) -> String {
        let offered = self
            .header("content-disposition")
            .and_then(|value| value.split_once("filename=")?.1.split(';').next());
        let path = percent_decode_str(self.url.split(['?', '#']).next().unwrap_or_default())
            .decode_utf8_lossy();
        let name = offered
            .map_or(&*path, |name| name.trim_matches(['"', ' ']))
            .rsplit('/')
            .next();
        name.filter(|name| !["", ".", ".."].contains(name))
            .unwrap_or("index.html")
            .into()
    }
}
