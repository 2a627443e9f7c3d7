//! Modules that describe a host.

mod mount_facts;
mod setup;

use kspray_data::Result;
use kspray_data::error::Attempt;

pub(super) fn patterns<'a>(
    texts: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<glob::Pattern>> {
    let read =
        |it: &String| glob::Pattern::new(it).attempt(|| format!("cannot read the pattern `{it}`"));
    texts.into_iter().map(read).collect()
}
