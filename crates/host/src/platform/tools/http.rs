//! One HTTP request in the terms of each program that a host may have for making it.

use itertools::Itertools;
use url::Url;

use crate::platform::{Query, operand, printf};
use crate::remote::quote;
use crate::{HostPath, text};

/// The status of `script` on a host that has no program for the request. busybox's wget is none,
/// as it takes passwords only on its command line and may check no certificate.
const NO_CLIENT: i32 = 200;

pub enum Body {
    None,
    Bytes(Vec<u8>),
    File(HostPath),
}

pub struct Request {
    pub url: Url,
    pub method: String,
    pub headers: Vec<(String, String)>,
    pub body: Body,
    pub timeout: u64,
    /// Sent when the server asks for it.
    pub login: Option<(String, String)>,
    pub validate_certs: bool,
    pub ca_path: Option<HostPath>,
    pub client_cert: Option<HostPath>,
    pub client_key: Option<HostPath>,
    pub ciphers: Vec<String>,
    pub unix_socket: Option<HostPath>,
    pub use_proxy: bool,
    pub use_netrc: bool,
    pub decompress: bool,
    /// The controller follows them, since the host's programs would not drop the same headers.
    pub follows_redirects: bool,
    pub unredirected_headers: Vec<String>,
}

pub enum Reply {
    Answer { head: String, body: Vec<u8> },
    Failed(String),
    NoClient,
}

impl Request {
    pub fn default_header(&mut self, name: &str, value: &str) {
        let is_named = |(own, _): &(String, _)| own.eq_ignore_ascii_case(name);
        if !self.headers.iter().any(is_named) {
            self.headers.push((name.into(), value.into()));
        }
    }

    /// Makes the request once. The body goes to the file `out`, or else comes back.
    pub fn exchange(&self, out: Option<&str>) -> Query<Reply> {
        let has_body = self.method != "HEAD";
        let only_if = |condition: bool, script| if condition { script } else { "" };
        let unpack = r#"if grep -qi '^content-encoding: *gzip' "$d/head" && [ -s "$out" ]; then gzip -dc <"$out" >"$d/plain" && cat "$d/plain" >"$out" || exit; fi"#;
        let whole = format!(
            r#"(umask 077; d=$(mktemp -d) || exit; trap 'rm -rf "$d"' EXIT; out={}; : >"$out" || exit
{{ {} }} >"$d/head" || exit
{}
tr -d '\0' <"$d/head"; printf '\0'
{}
)"#,
            out.map_or("$d/out".into(), operand),
            script(self),
            only_if(has_body && self.decompress, unpack),
            only_if(has_body && out.is_none(), r#"cat "$out""#),
        );
        Query::new(whole, |output| {
            Ok(match (output.status, memchr::memchr(0, &output.stdout)) {
                (0, Some(end)) => Reply::Answer {
                    head: text(&output.stdout[..end]),
                    body: output.stdout[end + 1..].into(),
                },
                (NO_CLIENT, _) => Reply::NoClient,
                _ => Reply::Failed(text(&output.stderr).lines().unique().join(": ")),
            })
        })
    }
}

/// Shell text that prints the headers and leaves the body in `$out`. It needs a private folder in `$d`.
fn script(request: &Request) -> String {
    if let Ok(path) = request.url.to_file_path()
        && request.url.scheme() == "file"
    {
        return format!("cat {} >\"$out\"\n", quote(&path.to_string_lossy()));
    }
    let body = match &request.body {
        Body::None => String::new(),
        Body::Bytes(bytes) => format!("{} >\"$d/body\"", printf(bytes)),
        Body::File(path) => format!("cat {} >\"$d/body\" || exit", path.word()),
    };
    let branch = |tool, prepared: Option<String>| {
        prepared.map_or(format!("exit {NO_CLIENT}"), |script| {
            format!("tool={tool}; {script}")
        })
    };
    format!(
        "{body}
if command -v curl >/dev/null; then {}
elif wget --version >/dev/null 2>&1; then {}
else exit {NO_CLIENT}
fi\n{}",
        branch("curl", Some(curl(request))),
        branch("wget", wget(request)),
        include_str!("request.sh"),
    )
}

/// Shell text that writes these shell words as the lines of the settings file.
fn settings(lines: &[String]) -> String {
    format!("printf '%s\\n' {} >\"$d/settings\"", lines.join(" "))
}

fn curl(request: &Request) -> String {
    let seconds = request.timeout.max(1).to_string();
    let setting = |name: &str, value: &str| {
        let escaped = value.replace('\\', "\\\\").replace('"', "\\\"");
        quote(&format!("{name} = \"{escaped}\""))
    };
    let file = |name: &str, word: &str| format!("'{name} = \"'{word}'\"'");
    let switches = [
        ("silent", true),
        ("show-error", true),
        ("verbose", true),
        ("globoff", true),
        ("head", request.method == "HEAD"),
        ("insecure", !request.validate_certs),
        ("netrc-optional", request.use_netrc),
        ("anyauth", request.login.is_some()),
    ];
    let switched_on = switches.iter().filter(|(_, is_on)| *is_on);
    let mut lines = switched_on.map(|(name, _)| name.to_string()).collect_vec();
    lines.extend([
        setting("url", request.url.as_str()),
        setting("connect-timeout", &seconds),
        setting("speed-time", &seconds),
        setting("speed-limit", "1"),
    ]);
    lines.extend((request.method != "HEAD").then(|| setting("request", &request.method)));
    if let Some((user, password)) = &request.login {
        lines.push(setting("user", &format!("{user}:{password}")));
    }
    for (name, value) in &request.headers {
        lines.push(setting("header", &format!("{name}: {value}")));
    }
    // curl would call even an empty body a form.
    if matches!(&request.body, Body::Bytes(bytes) if bytes.is_empty()) {
        lines.push(setting("header", "Content-Type:"));
    }
    lines.extend((!request.use_proxy).then(|| setting("noproxy", "*")));
    if !request.ciphers.is_empty() {
        lines.push(setting("ciphers", &request.ciphers.join(":")));
    }
    let paths = [
        ("cert", &request.client_cert),
        ("key", &request.client_key),
        ("cacert", &request.ca_path),
        ("unix-socket", &request.unix_socket),
    ];
    for (name, path) in paths {
        lines.extend(path.as_ref().map(|path| file(name, &path.word())));
    }
    let sends_body = !matches!(request.body, Body::None);
    lines.extend(sends_body.then(|| file("data-binary", "\"@$d/body\"")));
    settings(&lines)
}

fn wget(request: &Request) -> Option<String> {
    if request.unix_socket.is_some() || !request.ciphers.is_empty() {
        return None;
    }
    let switch = |is_on| if is_on { "on" } else { "off" };
    let mut lines = [
        "verbose = off",
        "server_response = on",
        "tries = 1",
        // After a challenge it would reuse a connection that the server may be closing.
        "http_keep_alive = off",
        "max_redirect = 0",
        "content_on_error = on",
    ]
    .map(String::from)
    .to_vec();
    lines.push(format!("timeout = {}", request.timeout));
    let checks = switch(request.validate_certs);
    lines.push(format!("check_certificate = {checks}"));
    lines.push(format!("use_proxy = {}", switch(request.use_proxy)));
    lines.push(format!("netrc = {}", switch(request.use_netrc)));
    if let Some((user, password)) = &request.login {
        lines.extend([format!("user = {user}"), format!("password = {password}")]);
    }
    for (name, value) in &request.headers {
        lines.push(format!("header = {name}: {value}"));
    }
    let (mut arguments, method) = (vec!["--no-hsts".into()], &request.method);
    arguments.extend((method != "GET").then(|| quote(&format!("--method={method}"))));
    let paths = [
        ("certificate", &request.client_cert),
        ("private-key", &request.client_key),
        ("ca-certificate", &request.ca_path),
    ];
    for (name, path) in paths {
        arguments.extend(path.as_ref().map(|it| format!("--{name} {}", it.word())));
    }
    let sends_body = !matches!(request.body, Body::None);
    arguments.extend(sends_body.then(|| "--body-file=\"$d/body\"".into()));
    let settings = settings(&lines.iter().map(|line| quote(line)).collect_vec());
    Some(format!(
        "{settings}; printf '%s\\n' {} >\"$d/url\"; set -- {}",
        quote(request.url.as_str()),
        arguments.join(" ")
    ))
}
