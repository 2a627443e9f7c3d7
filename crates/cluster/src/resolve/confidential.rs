//! The settings that may hold passwords. They are never stored.

use serde::Serialize;
use url::Url;

use super::access::Access;
use super::manifests::{self, Manifest};
use super::{Addon, Chart, ChartSource};
use crate::spec;

const HIDDEN: &str = "********";

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Confidential {
    #[serde(flatten)]
    pub access: Access,
    pub addons: Vec<Addon>,
    pub charts: Vec<Chart>,
    pub extra_manifests: Vec<Manifest>,
    pub licence: Option<String>,
    pub external_etcd_key: Option<String>,
    #[serde(skip)]
    pub platform: spec::Platform,
}

/// A stored cluster lacks them, and is still the same cluster.
impl PartialEq for Confidential {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Confidential {
    /// With those of add-ons.
    pub fn all_charts(&self) -> impl Iterator<Item = &Chart> {
        (self.addons.iter().flat_map(|addon| &addon.chart)).chain(&self.charts)
    }

    /// Fit to print.
    pub fn hidden(mut self) -> Self {
        for chart in &mut self.charts {
            chart.values.fill(HIDDEN.into());
            if let ChartSource::Published(published) = &mut chart.source {
                published.repository = published.repository.as_deref().map(shown_address);
            }
        }
        let mut addresses = vec![&mut self.access.file_mirror];
        if let Some(proxy) = &mut self.access.proxy {
            addresses.extend([&mut proxy.http_proxy, &mut proxy.https_proxy]);
        }
        addresses.extend(self.extra_manifests.iter_mut().map(|it| &mut it.url));
        for address in addresses.into_iter().flatten() {
            *address = shown_address(address);
        }
        let mut secrets =
            Vec::from_iter(self.licence.iter_mut().chain(&mut self.external_etcd_key));
        let logins = self.access.registry_logins.iter_mut();
        secrets.extend(logins.map(|login| &mut login.password));
        for manifest in &mut self.extra_manifests {
            let is_secret = |object: &kspray_data::Value| {
                let kind = object.get("kind").and_then(|kind| kind.as_str());
                matches!(kind, Some("Secret" | "List"))
            };
            let may_hold_secret = |text: &&mut String| {
                manifests::objects(text).map_or(true, |objects| objects.iter().any(is_secret))
            };
            secrets.extend(manifest.extra_headers.values_mut());
            secrets.extend(manifest.inline_manifest.as_mut().filter(may_hold_secret));
        }
        secrets
            .into_iter()
            .for_each(|secret| *secret = HIDDEN.into());
        self
    }
}

/// Without its password, and without its query, which may be a token.
pub fn shown_address(address: &str) -> String {
    let Ok(mut url) = Url::parse(address) else {
        return HIDDEN.into();
    };
    if url.password().is_none() && url.query().is_none() {
        return address.into();
    }
    // It fails only for an address that cannot have a password.
    let _ = url.set_password(url.password().and(Some(HIDDEN)));
    url.set_query(url.query().and(Some(HIDDEN)));
    url.into()
}
