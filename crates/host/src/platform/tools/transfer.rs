//! Streams a host's files to the controller and back, as they are.

use tokio::io::{AsyncRead, AsyncWrite, empty};

use crate::platform::operand;
use crate::remote::Session;
use kspray_data::Result;

type Sink<'a> = &'a mut (dyn AsyncWrite + Send + Unpin);

pub async fn fetch(path: &str, sink: Sink<'_>, session: &Session) -> Result<()> {
    let script = format!("exec cat {}", operand(path));
    let output = session.stream(&script, &mut empty(), sink).await?;
    output.or_fail(format!("cannot read {path}")).map(drop)
}

/// Writes in place, to a private file if it is new.
pub async fn put(
    path: &str,
    source: &mut (dyn AsyncRead + Send + Unpin),
    is_gzipped: bool,
    session: &Session,
) -> Result<()> {
    let filter = if is_gzipped { "gzip -dc" } else { "cat" };
    let script = format!("umask 077; {filter} >{}", operand(path));
    let output = session.feed(&script, source).await?;
    output.or_fail(format!("cannot write {path}")).map(drop)
}
