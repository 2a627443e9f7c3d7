//! One HTTP request in the terms of each program that a host may have for making it.

use itertools::Itertools;

use super::http::{Body, Request};
use crate::prelude::*;
use kspray_host::platform::printf;

/// The status of `script` on a host that has no program for the request. busybox's wget is none,
/// as it takes passwords only on its command line and may check no certificate.
pub const NO_CLIENT: i32 = 200;

/// Shell text that prints the headers and leaves the body in `$out`. It needs a private folder in `$d`.
pub fn script(request: &Request) -> String {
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
    let (access, seconds) = (request.access, request.timeout.max(1).to_string());
    let setting = |name: &str, value: &str| {
        quote(&format!(
            "{name} = \"{}\"",
            value.replace('\\', "\\\\").replace('"', "\\\"")
        ))
    };
    let file = |name: &str, word: &str| format!("'{name} = \"'{word}'\"'");
    let switches = [
        ("silent", true),
        ("show-error", true),
        ("verbose", true),
        ("globoff", true),
        ("head", request.method == "HEAD"),
        ("insecure", !access.validate_certs),
        ("netrc-optional", access.use_netrc),
        ("anyauth", request.login.is_some()),
    ];
    let mut lines = switches
        .iter()
        .filter(|(_, is_on)| *is_on)
        .map(|(name, _)| name.to_string())
        .collect_vec();
    lines.extend([
        setting("url", request.url.as_str()),
        setting("connect-timeout", &seconds),
        setting("speed-time", &seconds),
        setting("speed-limit", "1"),
    ]);
    lines.extend((request.method != "HEAD").then(|| setting("request", &request.method)));
    lines.extend(
        request
            .login
            .iter()
            .map(|(user, password)| setting("user", &format!("{user}:{password}"))),
    );
    lines.extend(
        request
            .headers
            .iter()
            .map(|(name, value)| setting("header", &format!("{name}: {value}"))),
    );
    // curl would call even an empty body a form.
    lines.extend(
        matches!(&request.body, Body::Bytes(bytes) if bytes.is_empty())
            .then(|| setting("header", "Content-Type:")),
    );
    lines.extend((!access.use_proxy).then(|| setting("noproxy", "*")));
    lines.extend(
        (!access.ciphers.is_empty()).then(|| setting("ciphers", &access.ciphers.join(":"))),
    );
    let paths = [
        ("cert", access.client_cert.as_ref()),
        ("key", access.client_key.as_ref()),
        ("cacert", request.ca_path),
        ("unix-socket", request.unix_socket),
    ];
    lines.extend(
        paths
            .iter()
            .filter_map(|(name, path)| Some(file(name, &(*path)?.word()))),
    );
    lines
        .extend((!matches!(request.body, Body::None)).then(|| file("data-binary", "\"@$d/body\"")));
    settings(&lines)
}

fn wget(request: &Request) -> Option<String> {
    let access = request.access;
    if request.unix_socket.is_some() || !access.ciphers.is_empty() {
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
    lines.push(format!(
        "check_certificate = {}",
        switch(access.validate_certs)
    ));
    lines.push(format!("use_proxy = {}", switch(access.use_proxy)));
    lines.push(format!("netrc = {}", switch(access.use_netrc)));
    lines.extend(
        request.login.iter().flat_map(|(user, password)| {
            [format!("user = {user}"), format!("password = {password}")]
        }),
    );
    lines.extend(
        request
            .headers
            .iter()
            .map(|(name, value)| format!("header = {name}: {value}")),
    );
    let mut arguments = vec!["--no-hsts".into()];
    arguments
        .extend((request.method != "GET").then(|| quote(&format!("--method={}", request.method))));
    let paths = [
        ("certificate", access.client_cert.as_ref()),
        ("private-key", access.client_key.as_ref()),
        ("ca-certificate", request.ca_path),
    ];
    arguments.extend(
        paths
            .iter()
            .filter_map(|(name, path)| Some(format!("--{name} {}", (*path)?.word()))),
    );
    arguments
        .extend((!matches!(request.body, Body::None)).then(|| "--body-file=\"$d/body\"".into()));
    let settings = settings(&lines.iter().map(|line| quote(line)).collect_vec());
    Some(format!(
        "{settings}; printf '%s\\n' {} >\"$d/url\"; set -- {}",
        quote(request.url.as_str()),
        arguments.join(" ")
    ))
}
