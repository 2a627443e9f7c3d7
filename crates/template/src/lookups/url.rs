//! The `url` look-up, which the controller fetches.

use std::time::Duration;

use reqwest::RequestBuilder;

use super::{Table, each_text, flag};
use crate::call::Call;
use crate::foreign::{self, Kind};
use crate::item::{Dict, Item, checked_size};
use kspray_data::error::Attempt;
use kspray_data::http::{self, Route, Rules, Trust};
use kspray_data::python::{from_bytes, split_lines};
use kspray_data::{Error, Result, Value, bail, files, secrets};

pub const LOOKUPS: Table = &[("url", look_up)];

/// The options that `ansible_lookup_url_NAME` can set, each with that name.
const BY_VARIABLE: [(&str, &str); 11] = [
    ("ca_path", "ca_path"),
    ("ciphers", "ciphers"),
    ("follow_redirects", "follow_redirects"),
    ("force", "force"),
    ("force_basic_auth", "force_basic_auth"),
    ("http_agent", "agent"),
    ("timeout", "timeout"),
    ("unix_socket", "unix_socket"),
    ("unredirected_headers", "unredir_headers"),
    ("use_gssapi", "use_gssapi"),
    ("use_netrc", "use_netrc"),
];

const ONLY_IN_ANSIBLE: [&str; 4] = [
    "ciphers",
    "unix_socket",
    "unredirected_headers",
    "use_gssapi",
];

fn look_up(call: &Call) -> Result<Vec<Item>> {
    const FULL_NAME: &str = "ansible.builtin.url";
    let mut named = call.named.to_vec();
    for (option, name) in BY_VARIABLE {
        let name = format!("ansible_lookup_url_{name}");
        let preset = (call.scope.variable(&name)?)
            .or(std::env::var(name.to_uppercase()).ok().map(Value::from));
        if let Some(value) =
            preset.filter(|_| named.iter().all(|(given, _)| given.as_str() != option))
        {
            named.push((option.into(), Item::plain(&value)));
        }
    }
    let (rare, usual): (Vec<_>, Vec<_>) =
        (named.into_iter()).partition(|(name, _)| ONLY_IN_ANSIBLE.contains(&name.as_str()));
    if let Some((name, _)) = rare.iter().find(|(_, value)| value.truth().unwrap_or(true)) {
        let lacking = || Error::new(format!("kspray's `url` look-up has no `{name}`"));
        (call.scope.templar().plugins()).require(Kind::Lookup, FULL_NAME, None, lacking)?;
        return foreign::call(Kind::Lookup, FULL_NAME, None, call)?.items();
    }
    let call = &call.with_named(&usual);
    each_text(call, |url| fetch(url, call))
}

/// The user and password that a `.netrc` has for a host, or as its default.
fn login_in(netrc: &str, host: &str) -> Option<(String, Option<String>)> {
    let words = shlex::split(netrc)?;
    let machine = words.windows(2).position(|pair| pair == ["machine", host]);
    let default = || Some(words.iter().position(|word| word == "default")? + 1);
    let start = machine.map(|it| it + 2).or_else(default)?;
    let pairs = words[start..].chunks_exact(2);
    let pairs = pairs.take_while(|pair| ["login", "password", "account"].contains(&&*pair[0]));
    let field = |name| Some(pairs.clone().find(|pair| pair[0] == name)?[1].clone());
    Some((field("login")?, field("password")))
}

fn stored_login(url: &url::Url) -> Option<(String, Option<String>)> {
    let path = std::env::var_os("NETRC").unwrap_or("~/.netrc".into());
    let netrc = std::fs::read_to_string(files::expand_home(path)).ok()?;
    login_in(&netrc, url.host_str()?)
        .inspect(|(_, password)| password.iter().for_each(|it| secrets::register(it)))
}

fn fetch(url: &str, call: &Call) -> Result<Vec<Item>> {
    let [
        split,
        validate,
        proxy,
        user,
        password,
        headers,
        force,
        timeout,
        agent,
        redirects,
        authorities,
        netrc,
        ..,
    ] = call.options([
        "split_lines",
        "validate_certs",
        "use_proxy",
        "username",
        "password",
        "headers",
        "force",
        "timeout",
        "http_agent",
        "follow_redirects",
        "ca_path",
        "use_netrc",
        "force_basic_auth",
    ])?;
    let mut url = url::Url::parse(url).attempt(|| "invalid URL")?;
    url.password()
        .into_iter()
        .chain(password.optional_str()?)
        .for_each(secrets::register);
    let seconds = timeout.or(10).to_value()?.to_float();
    let timeout = seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .attempt(|| "`timeout` must be a number of seconds")?;
    let stays = ["none", "no", "False"].contains(&redirects.or("all").text()?.as_str());
    let rules = Rules {
        timeout,
        trust: match authorities.optional_str()? {
            _ if !flag(validate, true)? => Trust::Anyone,
            Some(path) => Trust::Only(files::read(&files::expand_home(path))?),
            None => Trust::System,
        },
        route: if flag(proxy, true)? {
            Route::Environment
        } else {
            Route::Direct
        },
        stays,
        identity: None,
    };
    let body = if url.scheme() == "file" {
        let path = url.to_file_path().ok();
        files::read(&path.attempt(|| format!("{url} names no file"))?)?
    } else {
        let mut request = rules
            .builder()?
            .user_agent(agent.str_or("ansible-httpget")?)
            .build()
            .attempt(|| "cannot set up HTTP")?
            .get(url.clone());
        if let Some(user) = user.optional_str()? {
            request = request.basic_auth(user, password.optional_str()?);
        } else if flag(netrc, true)?
            && url.username().is_empty()
            && !headers.optional(Item::dict)?.is_some_and(has_login)
            && let Some((user, password)) = stored_login(&url)
        {
            request = request.basic_auth(user, password);
        }
        if flag(force, false)? {
            request = request.header("cache-control", "no-cache");
        }
        let headers = headers.optional(Item::dict)?;
        for (name, value) in headers.into_iter().flat_map(Dict::pairs) {
            request = request.header(name.str()?, value.text()?.as_str());
        }
        let _ = url.set_password(None);
        http::complete(download(request)).attempt(|| format!("cannot fetch {url}"))?
    };
    let text = from_bytes(&body);
    if flag(split, true)? {
        Item::from(split_lines(&text, false)).items()
    } else {
        Ok(vec![text.into()])
    }
}

fn has_login(headers: &Dict) -> bool {
    let is_login = |name: &Item| {
        name.as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case("authorization"))
    };
    headers.keys().iter().any(is_login)
}

async fn download(request: RequestBuilder) -> Result<Vec<u8>> {
    let sent = request.send().await.map_err(reqwest::Error::without_url);
    let (mut response, mut body) = (sent.attempt(|| "no answer")?, Vec::new());
    if !response.status().is_success() {
        bail!("the server answered {}", response.status());
    }
    let cut_off = || "the answer was cut off";
    while let Some(chunk) = response.chunk().await.attempt(cut_off)? {
        body.extend(chunk);
        checked_size(body.len() as i128)?;
    }
    Ok(body)
}
