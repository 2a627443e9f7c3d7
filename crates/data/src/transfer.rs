//! A request that outlasts a busy server and a cut connection.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{CONTENT_RANGE, HeaderName, RANGE, RETRY_AFTER, WWW_AUTHENTICATE};
use reqwest::{RequestBuilder, Response, StatusCode, Url};
use tokio::io::{AsyncWriteExt, BufWriter};

use crate::error::Attempt;
use crate::{Error, warnings};

/// It doubles with each failure in a row.
const FIRST_DELAY: Duration = Duration::from_millis(500);
const RETRIES: u32 = 6;
/// A server that takes no connection is seldom just busy, and another may be next in line.
const RETRIES_TO_CONNECT: u32 = 2;
const LONGEST_DELAY: Duration = Duration::from_secs(300);
const LONGEST_SILENT_DELAY: Duration = Duration::from_secs(10);

pub struct Failure {
    pub error: Error,
    pub status: Option<StatusCode>,
    /// Who asked for a login, and its `WWW-Authenticate`.
    pub challenge: Option<Box<(Url, String)>>,
    retries: u32,
    retry_after: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            error,
            status: None,
            challenge: None,
            retries: 0,
            retry_after: None,
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

impl Failure {
    pub fn during(self, attempt: impl std::fmt::Display) -> Self {
        Self {
            error: self.error.during(attempt),
            ..self
        }
    }

    /// Whether the server lacks the thing. Registries also say so by refusing it.
    pub fn is_missing(&self) -> bool {
        matches!(self.status.map(u16::from), Some(401 | 403 | 404))
    }

    fn of_network(error: reqwest::Error, what: &str) -> Self {
        let retries = if error.is_builder() || error.is_redirect() {
            0
        } else if error.is_connect() {
            RETRIES_TO_CONNECT
        } else {
            RETRIES
        };
        let error = Err::<(), _>(error.without_url()).attempt(|| what);
        Self {
            retries,
            ..error.expect_err("made from an error").into()
        }
    }

    fn of_answer(response: &Response) -> Self {
        let status = response.status();
        let may_pass = status.is_server_error() || matches!(status.as_u16(), 408 | 416 | 429);
        Self {
            error: Error::new(format!("the server answered {status}")),
            status: Some(status),
            challenge: header(response, WWW_AUTHENTICATE)
                .filter(|_| status == StatusCode::UNAUTHORIZED)
                .map(|challenge| Box::new((response.url().clone(), challenge.to_owned()))),
            retries: if may_pass { RETRIES } else { 0 },
            retry_after: header(response, RETRY_AFTER)
                .and_then(|text| retry_after(text, Timestamp::now())),
        }
    }

    /// Waits for the next try, unless there is to be none after so many `earlier` failures.
    async fn outwait(self, earlier: u32) -> Result<(), Self> {
        if earlier >= self.retries {
            return Err(match earlier {
                0 => self,
                _ => self.during(format!("after {} tries", earlier + 1)),
            });
        }
        let asked = self.retry_after.unwrap_or_default();
        let wait = format!("asked for a wait of {} s", asked.as_secs());
        if asked > LONGEST_DELAY {
            return Err(self.during(format!("the server {wait}")));
        } else if asked > LONGEST_SILENT_DELAY {
            warnings::warn(Error::new(format!("a download's server {wait}")));
        }
        tokio::time::sleep(asked.max(FIRST_DELAY * 2u32.pow(earlier))).await;
        Ok(())
    }
}

fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// Seconds, or a date.
fn retry_after(text: &str, now: Timestamp) -> Option<Duration> {
    if let Ok(seconds) = text.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let then = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
    then.duration_since(now).try_into().ok()
}

/// The whole of a small body.
pub async fn bytes(request: &RequestBuilder, longest: usize) -> Result<Vec<u8>, Failure> {
    let mut failures = 0;
    loop {
        match try_bytes(request, longest).await {
            Ok(body) => return Ok(body),
            Err(failure) => failure.outwait(failures).await?,
        }
        failures += 1;
    }
}

/// Completes the file at `path`, which holds the start of the body or nothing. The caller checks its hash.
pub async fn file(request: &RequestBuilder, path: &Path) -> Result<(), Failure> {
    let (mut failures, mut furthest) = (0, 0);
    loop {
        let Err(failure) = try_file(request, path).await else {
            return Ok(());
        };
        // A bad line may cut a large file any number of times, as long as it grows.
        let size = tokio::fs::metadata(path).await?.len();
        if size > furthest {
            (failures, furthest) = (0, size);
        }
        failure.outwait(failures).await?;
        failures += 1;
    }
}

async fn try_bytes(request: &RequestBuilder, longest: usize) -> Result<Vec<u8>, Failure> {
    let mut response = send(request, 0).await?;
    let mut body = Vec::new();
    while let Some(chunk) = next_chunk(&mut response).await? {
        body.extend(chunk);
        if body.len() > longest {
            return Err(Error::new(format!("it is over {} MiB", longest >> 20)).into());
        }
    }
    Ok(body)
}

async fn try_file(request: &RequestBuilder, path: &Path) -> Result<(), Failure> {
    let mut options = tokio::fs::OpenOptions::new();
    let file = options.create(true).append(true).open(path).await?;
    let have = file.metadata().await?.len();
    let mut response = match send(request, have).await {
        Err(failure) if failure.status == Some(StatusCode::RANGE_NOT_SATISFIABLE) => {
            send(request, 0).await?
        }
        sent => sent?,
    };
    // A server may ignore the range, and send it all.
    let goes_on = response.status() == StatusCode::PARTIAL_CONTENT
        && header(&response, CONTENT_RANGE)
            .is_some_and(|range| range.starts_with(&format!("bytes {have}-")));
    if !goes_on {
        file.set_len(0).await?;
    }
    let mut file = BufWriter::with_capacity(1 << 20, file);
    loop {
        match next_chunk(&mut response).await {
            Ok(Some(chunk)) => file.write_all(&chunk).await?,
            ended => {
                file.flush().await?;
                return ended.map(drop);
            }
        }
    }
}

async fn send(request: &RequestBuilder, from: u64) -> Result<Response, Failure> {
    let mut request = request.try_clone().attempt(|| "it is not a web address")?;
    if from > 0 {
        request = request.header(RANGE, format!("bytes={from}-"));
    }
    match request.send().await {
        Ok(response) if response.status().is_success() => Ok(response),
        Ok(response) => Err(Failure::of_answer(&response)),
        Err(error) => Err(Failure::of_network(error, "no answer")),
    }
}

async fn next_chunk(response: &mut Response) -> Result<Option<bytes::Bytes>, Failure> {
    let chunk = response.chunk().await;
    chunk.map_err(|error| Failure::of_network(error, "the answer was cut short"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_forms_of_retry_after() {
        let now = "2026-10-21T07:28:00Z".parse().unwrap();
        for (text, seconds) in [
            ("120", Some(120)),
            ("Wed, 21 Oct 2026 07:28:30 GMT", Some(30)),
            ("Wed, 21 Oct 2026 07:27:00 GMT", None),
            ("soon", None),
        ] {
            assert_eq!(retry_after(text, now), seconds.map(Duration::from_secs));
        }
    }
}
