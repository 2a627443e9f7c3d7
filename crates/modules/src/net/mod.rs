//! Modules that use the network from a host.

mod body;
mod client;
mod get_url;
mod git;
mod http;
mod relay;
mod scratch;
mod subversion;
mod uri;
mod wait_for;
mod wait_for_connection;

use super::declare::{Table, define};
use super::prelude::*;

pub(super) use scratch::with_scratch_file;
pub(super) use wait_for_connection::WaitForConnection;

pub fn table() -> Table {
    vec![
        define::<get_url::GetUrl>(),
        define::<git::Git>(),
        define::<subversion::Subversion>(),
        define::<uri::Uri>(),
        define::<wait_for::WaitFor>(),
        define::<wait_for_connection::WaitForConnection>(),
    ]
}

/// Has the host download `url`, into the file at `path` or else to here.
pub(super) async fn download(
    context: &Context,
    url: &str,
    validate_certs: bool,
    path: Option<&str>,
) -> Result<Vec<u8>> {
    let access = http::Access::anonymous(validate_certs)?;
    http::Request::get(url, &access)?
        .fetch(context, path.map(quote).as_deref())
        .await
}
