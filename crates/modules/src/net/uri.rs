//! `uri`: any HTTP request, made from the host.

use std::time::Instant;

use itertools::Itertools;

use super::get_url::{keep, unless_newer};
use super::http::{self, Access, Body, Request, Response};
use super::scratch::with_scratch_file;
use crate::prelude::*;
use crate::system::common::head_and_tail;
use kspray_data::json;

choices! {
    pub enum Format { Raw = "raw", Json = "json", Form = "form-urlencoded", Multipart = "form-multipart" }
}

choices! {
    pub enum Redirects { Safe = "safe", All = "all" | "yes" | "urllib2", None = "none" | "no" }
}

options! {
    /// Makes an HTTP request. It leaves from the host.
    pub struct Uri {
        /// Where to send it.
        url: String,
        /// The HTTP method.
        method: String = "GET",
        /// What to send.
        body: Option<Value>,
        /// How to encode `body`.
        body_format: Format = "raw",
        /// A file to send as the body.
        src: Option<HostPath>,
        /// Whether `src` is on the host.
        remote_src: bool = false,
        /// The statuses that count as success.
        status_code: Vec<i64> = 200,
        /// Put the body in the result's `content`.
        return_content: bool = false,
        /// A file or folder on the host to save the body in.
        dest: Option<HostPath>,
        /// Ask for a fresh copy, past caches.
        force: bool = false,
        /// `safe` follows only for GET and HEAD.
        follow_redirects: Redirects = "safe",
        /// Seconds to wait for the server.
        timeout: u64 = 30,
        /// A PEM file on the host with the authorities to trust.
        ca_path: Option<HostPath>,
        /// A socket on the host to connect to in place of the URL's server.
        unix_socket: Option<HostPath>,
        /// Do nothing if this path exists.
        creates: Option<HostPath>,
        /// Do nothing unless this path exists.
        removes: Option<HostPath>,
    } + { access: Access, attributes: Attributes }
}

built_in!(Uri);

impl Module for Uri {
    const ABOUT: About = About::new(
        "ansible.builtin.uri",
        "url: http://localhost:8080/health\nreturn_content: true",
    )
    .exclusive(&[&["body", "src"]])
    .no_check_mode()
    .sends(crate::files::reach::src_unless_remote);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let start = Instant::now();
        let probe = (
            self.creates.as_ref().map(Exists::at),
            self.removes.as_ref().map(Exists::at),
            self.dest.as_ref().map(Look::at),
        );
        let (created, remains, dest) = context.probe(&probe).await?;
        for (path, is_done, why) in [
            (&self.creates, created == Some(true), "exists"),
            (&self.removes, remains == Some(false), "does not exist"),
        ] {
            if let Some(path) = path.as_ref().filter(|_| is_done) {
                return Ok(Outcome::unchanged(
                    map! { "stdout" => format!("skipped, since '{path}' {why}") },
                ));
            }
        }
        let mut request = self.request(context)?;
        unless_newer(&mut request, &dest.unwrap_or_default(), self.force);
        let sent = match &self.dest {
            Some(dest) => {
                let work = |path| self.save(context, request, path, dest);
                with_scratch_file(context, None, "body", work).await
            }
            None => http::send(request, context, None)
                .await
                .map(|response| (response, Outcome::default())),
        };
        // No answer counts as the status -1, which a task may accept.
        let (summary, response, mut outcome) = match sent {
            Ok((response, outcome)) => (response.summary(), response, outcome),
            Err(error) if error.message.starts_with("Request failed") => (
                error.to_string(),
                Response {
                    status: -1,
                    url: self.url.clone(),
                    ..Response::default()
                },
                Outcome::default(),
            ),
            Err(error) => return Err(error),
        };
        outcome.fields.merge(&self.describe(&response));
        outcome.failed = !self.status_code.contains(&response.status);
        let message = match outcome.failed {
            true => format!(
                "Status code was {} and not [{}]: {summary}",
                response.status,
                self.status_code.iter().join(", ")
            ),
            false => summary,
        };
        outcome.fields.insert("msg", message);
        outcome.fields.insert("elapsed", start.elapsed().as_secs());
        Ok(outcome)
    }
}

impl Uri {
    fn request(&self, context: &Context) -> Result<Request> {
        let mut request = self.access.request(&self.url)?;
        request.method = self.method.to_uppercase();
        if request.method.is_empty()
            || !request.method.bytes().all(|byte| byte.is_ascii_uppercase())
        {
            bail!("`method` must be one word, such as GET or POST");
        }
        request.follows_redirects = match self.follow_redirects {
            Redirects::Safe => ["GET", "HEAD"].contains(&&*request.method),
            other => other == Redirects::All,
        };
        (request.timeout, request.ca_path, request.unix_socket) =
            (self.timeout, self.ca_path.clone(), self.unix_socket.clone());
        request.body = match (&self.src, &self.body) {
            (Some(path), _) if self.remote_src => Body::File(path.clone()),
            (Some(path), _) => Body::Bytes(super::body::local_file(context, path.as_str())?),
            (_, Some(body)) => {
                let (kind, bytes) = super::body::encode(context, self.body_format, body)?;
                request.default_header("Content-Type", &kind);
                Body::Bytes(bytes)
            }
            // Some servers insist on a length.
            _ if ["POST", "PUT", "PATCH"].contains(&&*request.method) => Body::Bytes(Vec::new()),
            _ => Body::None,
        };
        Ok(request)
    }

    async fn save(
        &self,
        context: &Context,
        request: Request,
        path: String,
        dest: &HostPath,
    ) -> Result<(Response, Outcome)> {
        let mut response = http::send(request, context, Some(&path)).await?;
        if self.return_content || is_json(&response) {
            let content = context.probe(&Content::of(&path)).await?;
            response.body = content.unwrap_or_default();
        }
        if response.status == 304 || !self.status_code.contains(&response.status) {
            return Ok((response, Outcome::default()));
        }
        let name = response.file_name();
        let (mut plan, found, _) =
            keep(context, &path, dest, &name, &self.attributes, false).await?;
        plan.field("path", found.path);
        Ok((response, plan.apply(context).await?))
    }

    fn describe(&self, response: &Response) -> Map {
        // Headers are the server's to name, so none may pose as a field that steers the run.
        let is_reserved = |name: &str| {
            let is_verdict = matches!(name, "changed" | "failed" | "skipped" | "unreachable");
            is_verdict
                || matches!(name, "rc" | "results")
                || name.starts_with("ansible")
                || name.starts_with('_')
        };
        let headers = response.headers.iter();
        let named = headers
            .clone()
            .map(|(name, value)| (name.replace('-', "_"), value));
        let grouped = named.filter(|it| !is_reserved(&it.0)).into_group_map();
        let field = |(name, values): (_, Vec<_>)| (name, values.iter().join(", "));
        let mut fields: Map = grouped.into_iter().sorted().map(field).collect();
        let cookies = headers.filter(|(name, _)| name == "set-cookie");
        let cookies = cookies
            .filter_map(|(_, cookie)| cookie.split(';').next()?.split_once('='))
            .collect_vec();
        fields.merge(&map! { "status" => response.status, "url" => &response.url, "redirected" => response.was_redirected });
        if (200..300).contains(&response.status) {
            let pair = |(name, value): &(&str, &str)| format!("{name}={value}");
            fields.insert("cookies_string", cookies.iter().map(pair).join("; "));
            fields.insert("cookies", Map::from_iter(cookies));
        }
        if let Some(location) = response
            .header("location")
            .and_then(|location| url::Url::parse(&response.url).ok()?.join(location).ok())
        {
            fields.insert("location", location.as_str());
        }
        let content = String::from_utf8_lossy(&response.body);
        if is_json(response)
            && let Ok(parsed) = json::parse(&content)
        {
            fields.insert("json", parsed);
        }
        if response.status >= 300 {
            fields.insert("body", &*content);
        }
        if self.return_content {
            fields.insert("content", &*content);
        }
        fields
    }
}

fn is_json(response: &Response) -> bool {
    let (kind, _) = head_and_tail(response.header("content-type").unwrap_or_default(), ";");
    kind.trim().ends_with("json") || kind.contains("javascript")
}
