//! Modules that use the network from a host.

mod body;
mod get_url;
mod git;
mod http;
mod relay;
mod scratch;
mod subversion;
mod uri;
mod wait_for;
mod wait_for_connection;

use super::prelude::*;

pub(super) use scratch::with_scratch_file;
pub(super) use wait_for_connection::WaitForConnection;

/// Has the host download `url`, into the file at `path` or else to here.
pub(super) async fn download(
    context: &Context,
    url: &str,
    validate_certs: bool,
    path: Option<&str>,
) -> Result<Vec<u8>> {
    let access = http::Access::anonymous(validate_certs)?;
    http::fetch(access.request(url)?, context, path).await
}
