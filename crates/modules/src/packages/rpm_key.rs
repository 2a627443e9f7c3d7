//! `rpm_key`: the keys that RPM trusts.

use super::rpm::{import_key, rpm};
use crate::net::download;
use crate::prelude::*;
use crate::system::common::Presence;
use kspray_data::openpgp::{self, last_digits};
use kspray_host::text;

options! {
    /// Adds or removes a key in the RPM database.
    pub struct RpmKey {
        /// The key's URL, its file on the host, or its id.
        key: String,
        /// Whether RPM trusts it.
        state: Presence = "present",
        /// Refuse the key unless it has one of these fingerprints.
        fingerprint: Vec<String>,
        /// Check the server's certificate.
        validate_certs: bool = true,
    }
}

built_in!(RpmKey);

impl Module for RpmKey {
    const ABOUT: About = About::new(
        "ansible.builtin.rpm_key",
        "key: https://example.com/key.asc",
    )
    .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let listing = rpm("/").args(["-qa", "gpg-pubkey", "--qf", "%{VERSION}\n"]);
        let (listed, file) = context
            .probe(&(listing.clone(), Content::of(&self.key)))
            .await?;
        let listed = text(&listing.succeeded(listed)?.stdout);
        let data = if self.key.contains("://") {
            Some(download(context, &self.key, self.validate_certs, None).await?)
        } else {
            file
        };
        let keys = data.as_deref().map_or(Ok(Vec::new()), openpgp::keys);
        let keys = keys.attempt(|| &self.key)?;
        let ids = match (&data, openpgp::normalized(&self.key)) {
            (Some(_), _) => keys.iter().map(|key| key.fingerprint().into()).collect(),
            (None, Ok(id)) => vec![id],
            (None, Err(_)) => bail!("Not a valid key {}", self.key),
        };
        // RPM names a key by the end of its fingerprint or, since version 6, by all of it.
        let version_of = |id: &String| {
            let is_of_id = |version: &&str| version.to_uppercase().ends_with(last_digits(id, 8));
            listed.lines().find(is_of_id)
        };
        let mut plan = Plan::new();
        if self.state == Presence::Absent {
            for version in ids.iter().filter_map(version_of) {
                let package = format!("gpg-pubkey-{version}");
                plan.run(rpm("/").args(["--erase", "--allmatches", &package]));
            }
        } else if ids.iter().any(|id| version_of(id).is_none()) {
            let data = data.attempt(|| "When importing a key, a valid file must be given")?;
            let expected = self.fingerprint.iter().map(|id| openpgp::normalized(id));
            let expected = expected.collect::<Result<Vec<_>>>()?;
            let mut offered = keys.iter().flat_map(|key| &key.fingerprints);
            if !expected.is_empty() && !offered.any(|own| expected.contains(own)) {
                bail!(
                    "The specified fingerprint, '{}', does not match any key fingerprints in '{}'",
                    expected.join(", "),
                    ids.join(", ")
                );
            }
            plan.add(import_key(format!("cannot import {}", self.key), &data));
        }
        plan.apply(context).await
    }
}
