//! Modules that describe a host.

mod mount_facts;
mod setup;

use kspray_data::Result;
use kspray_data::error::Attempt;

pub(super) fn patterns<'a>(
    texts: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<glob::Pattern>> {
    texts
        .into_iter()
        .map(|text| {
            glob::Pattern::new(text).attempt(|| format!("cannot read the pattern `{text}`"))
        })
        .collect()
}
