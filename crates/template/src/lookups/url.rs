//! The `url` look-up, which the controller fetches.

use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, RequestBuilder};

use super::{Table, each_text, flag};
use crate::call::Call;
use crate::item::{Item, checked_size};
use crate::python::text_methods;
use kspray_data::error::Attempt;
use kspray_data::python::from_bytes;
use kspray_data::{Error, Result, bail, files, secrets};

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
    let mut client = Client::builder()
        .user_agent(agent.str_or("ansible-httpget")?)
        .connect_timeout(timeout)
        .read_timeout(timeout)
        .tls_danger_accept_invalid_certs(!flag(validate, true)?)
        .redirect(if stays {
            Policy::none()
        } else {
            Policy::default()
        });
    if !flag(proxy, true)? {
        client = client.no_proxy();
    }
    if let Some(path) = authorities.optional_str()? {
        client = client.tls_certs_only(
            Certificate::from_pem_bundle(&files::read(&files::expand_home(path))?)
                .attempt(|| format!("cannot read {path}"))?,
        );
    }
    let body = if url.scheme() == "file" {
        files::read(
            &url.to_file_path()
                .ok()
                .attempt(|| format!("{url} names no file"))?,
        )?
    } else {
        let mut request = client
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
        send(request).attempt(|| format!("cannot fetch {url}"))?
    };
    let text = from_bytes(&body);
    if flag(split, true)? {
        Item::from(text_methods::lines(&text, false)).items()
    } else {
        Ok(vec![text.into()])
    }
}

/// Rendering cannot wait for a future, and this thread may belong to a runtime, so another does the work.
fn send(request: RequestBuilder) -> Result<Vec<u8>> {
    let download = async move {
        let (mut response, mut body) = (
            request
                .send()
                .await
                .map_err(reqwest::Error::without_url)
                .attempt(|| "no answer")?,
            Vec::new(),
        );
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
    };
    let work = std::thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(download)
    });
    work.join()
        .unwrap_or_else(|_| Err(Error::new("the download crashed")))
}
