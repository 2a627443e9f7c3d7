//! The `url` look-up, which the controller fetches.

use std::time::Duration;

use reqwest::RequestBuilder;

use super::{Table, each_text, flag};
use crate::call::Call;
use crate::item::{Item, checked_size};
use kspray_data::error::Attempt;
use kspray_data::http::{self, Route, Rules, Trust};
use kspray_data::python::from_bytes;
use kspray_data::python::split_lines;
use kspray_data::{Result, bail, files, secrets};

pub const LOOKUPS: Table = &[("url", |call| each_text(call, |url| fetch(url, call)))];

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
    let stays = matches!(
        redirects.or("all").text()?.as_str(),
        "none" | "no" | "False"
    );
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
        files::read(
            &url.to_file_path()
                .ok()
                .attempt(|| format!("{url} names no file"))?,
        )?
    } else {
        let mut request = rules
            .builder()?
            .user_agent(agent.str_or("ansible-httpget")?)
            .build()
            .attempt(|| "cannot set up HTTP")?
            .get(url.clone());
        if let Some(user) = user.optional_str()? {
            request = request.basic_auth(user, password.optional_str()?);
        }
        if flag(force, false)? {
            request = request.header("cache-control", "no-cache");
        }
        for (name, value) in headers
            .given()
            .map(|headers| headers.dict().map(|dict| dict.pairs()))
            .transpose()?
            .unwrap_or_default()
        {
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

async fn download(request: RequestBuilder) -> Result<Vec<u8>> {
    let sent = request.send().await.map_err(reqwest::Error::without_url);
    let (mut response, mut body) = (sent.attempt(|| "no answer")?, Vec::new());
    if !response.status().is_success() {
        bail!("the server answered {}", response.status());
    }
    while let Some(chunk) = response
        .chunk()
        .await
        .attempt(|| "the answer was cut off")?
    {
        body.extend(chunk);
        checked_size(body.len() as i128)?;
    }
    Ok(body)
}
