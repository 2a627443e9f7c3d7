//! HTTP requests that leave from the host, with redirects followed from here.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use url::Url;

use super::{client, relay};
use crate::prelude::*;
use crate::system::common::{one_line, refuse};
use kspray_contract::declare::OptionType;
use kspray_data::secrets;
use kspray_host::text;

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

impl Access {
    pub fn anonymous(validate_certs: bool) -> Result<Self> {
        Self::read(&map! { "validate_certs" => validate_certs }.into())
    }
}

pub enum Body {
    None,
    Bytes(Vec<u8>),
    File(HostPath),
}

pub struct Request<'a> {
    pub url: Url,
    pub method: String,
    pub headers: Vec<(String, String)>,
    pub body: Body,
    pub timeout: u64,
    pub follows_redirects: bool,
    pub access: &'a Access,
    pub ca_path: Option<&'a HostPath>,
    pub unix_socket: Option<&'a HostPath>,
    /// Sent when the server asks for it.
    pub(super) login: Option<(String, String)>,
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

impl<'a> Request<'a> {
    pub fn get(url: &str, access: &'a Access) -> Result<Self> {
        refuse(
            "by the built-in module",
            &[("use_gssapi", access.use_gssapi)],
        )?;
        let mut url = Url::parse(url).attempt(|| "cannot read the URL")?;
        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let embedded = url
            .password()
            .inspect(|password| secrets::register(password))
            .map(|password| (decode(url.username()), decode(password)));
        let given = access.url_username.clone().map(|user| {
            (
                user,
                access
                    .url_password
                    .as_deref()
                    .unwrap_or_default()
                    .to_owned(),
            )
        });
        let login = given.or(embedded);
        let _ = (url.set_username(""), url.set_password(None));
        let headers = access
            .headers
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect();
        let mut request = Self {
            url,
            method: "GET".into(),
            headers,
            body: Body::None,
            timeout: 10,
            follows_redirects: true,
            access,
            ca_path: None,
            unix_socket: None,
            login,
        };
        request.default_header("User-Agent", &access.http_agent);
        if let Some((user, password)) = request.login.take_if(|_| access.force_basic_auth) {
            request.default_header(
                "Authorization",
                &format!(
                    "Basic {}",
                    BASE64_STANDARD.encode(format!("{user}:{password}"))
                ),
            );
        }
        Ok(request)
    }

    pub fn default_header(&mut self, name: &str, value: &str) {
        if !self
            .headers
            .iter()
            .any(|(own, _)| own.eq_ignore_ascii_case(name))
        {
            self.headers.push((name.into(), value.into()));
        }
    }

    /// One round trip for each redirect. The body goes to the file in the shell word `out`, or else comes back.
    pub async fn send(mut self, context: &Context, out: Option<&str>) -> Result<Response> {
        for hop in 0..=MOST_REDIRECTS {
            let mut response = self.send_once(context, out).await?;
            let location = response.header("location").filter(|_| {
                self.follows_redirects && [301, 302, 303, 307, 308].contains(&response.status)
            });
            let Some(location) = location else {
                response.was_redirected = hop > 0;
                return Ok(response);
            };
            let next = self
                .url
                .join(location)
                .ok()
                .filter(|next| ["http", "https", "ftp"].contains(&next.scheme()));
            let next = next.attempt(|| format!("cannot follow the redirect to {location}"))?;
            let mut dropped = self
                .access
                .unredirected_headers
                .iter()
                .map(String::as_str)
                .collect_vec();
            // Credentials are only for the server that the task names.
            if next.host() != self.url.host()
                || next.scheme() != "https" && self.url.scheme() == "https"
            {
                self.login = None;
                dropped.extend(["authorization", "cookie", "host"]);
            }
            if response.status < 307 && self.method != "HEAD" {
                (self.method, self.body) = ("GET".into(), Body::None);
                dropped.extend(["content-type", "content-length"]);
            }
            self.headers.retain(|(name, _)| {
                !dropped
                    .iter()
                    .any(|dropped| name.eq_ignore_ascii_case(dropped))
            });
            self.url = next;
        }
        bail!(
            "more than {MOST_REDIRECTS} redirects, the last to {}",
            self.url
        )
    }

    async fn send_once(&self, context: &Context, out: Option<&str>) -> Result<Response> {
        for (name, value) in self.headers.iter().chain(&self.login) {
            one_line("headers", name).and(one_line(name, value))?;
        }
        let start = format!(
            "umask 077; d=$(mktemp -d) || exit; trap 'rm -rf \"$d\"' EXIT; out={}; : >\"$out\" || exit",
            out.unwrap_or("$d/out")
        );
        let unpack = r#"if grep -qi '^content-encoding: *gzip' "$d/head" && [ -s "$out" ]; then gzip -dc <"$out" >"$d/plain" && cat "$d/plain" >"$out" || exit; fi"#;
        let script = [
            start,
            format!("{{ {} }} >\"$d/head\" || exit", client::script(self)),
            if self.access.decompress && self.method != "HEAD" {
                unpack.into()
            } else {
                String::new()
            },
            r#"tr -d '\0' <"$d/head"; printf '\0'"#.into(),
            if out.is_none() && self.method != "HEAD" {
                r#"cat "$out""#.into()
            } else {
                String::new()
            },
        ];
        let output = context
            .probe(&Shell::new(format!("({}\n)", script.join("\n"))))
            .await?;
        let failed = |reason: &str| {
            let fields = map! { "status" => -1, "url" => self.url.as_str(), "redirected" => false };
            Error::new(format!("Request failed: {reason}")).with_fields(fields)
        };
        if output.status == client::NO_CLIENT {
            return match relay::send(self, context, out).await {
                Ok(response) => Ok(Response {
                    url: self.url.to_string(),
                    ..response
                }),

                Err(error) => Err(failed(&format!(
                    "{error} (the host has no curl or wget, so SSH carried the request)"
                ))),
            };
        }
        let Some(end) = output
            .stdout
            .iter()
            .position(|byte| *byte == 0)
            .filter(|_| output.status == 0)
        else {
            return Err(failed(&text(&output.stderr).lines().unique().join(": ")));
        };
        Ok(Response {
            body: output.stdout[end + 1..].into(),
            url: self.url.to_string(),
            ..Response::parse(&text(&output.stdout[..end]))
        })
    }

    /// The body of a response that must be a success.
    pub async fn fetch(self, context: &Context, out: Option<&str>) -> Result<Vec<u8>> {
        let attempt = format!("cannot download {}", self.url);
        let response = self
            .send(context, out)
            .await
            .map_err(|error| error.during(&attempt))?;
        if response.status != 200 {
            bail!("{attempt}: {}", response.summary());
        }
        Ok(response.body)
    }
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
                let status = words
                    .next()
                    .and_then(|code| code.parse().ok())
                    .unwrap_or(-1);
                response = Self {
                    status,
                    reason: words.next().unwrap_or_default().trim().into(),
                    ..Self::default()
                };
            } else if let Some((name, value)) = line.split_once(':') {
                response
                    .headers
                    .push((name.to_lowercase(), value.trim().into()));
            }
        }
        response
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn summary(&self) -> String {
        match self.status {
            200..300 => format!(
                "OK ({} bytes)",
                self.header("content-length").unwrap_or("unknown")
            ),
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
