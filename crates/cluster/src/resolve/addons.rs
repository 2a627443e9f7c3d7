//! Add-ons: what each one's folder declares, with the spec's choices on top.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::charts::{self, Chart};
use super::{Confidential, Problems};
use crate::hosts::is_dns_name;
use crate::spec::{self, API_ADDRESS, AddonFolder, NetworkType, Spec};

#[derive(Clone, Debug, Serialize)]
pub struct Addon {
    pub name: String,
    pub priority: i32,
    pub settings: Map<String, Json>,
    #[serde(skip)]
    pub folder: AddonFolder,
    #[serde(skip)]
    pub chart: Option<Chart>,
}

/// What is stored of add-ons, charts and manifests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Installed {
    /// These two stay set, since a later run must take away what has left the spec.
    pub anything: bool,
    pub charts: bool,
    /// An add-on connects the pods.
    pub network: bool,
    pub ports: Vec<String>,
    pub public_ports: Vec<String>,
}

impl Installed {
    pub(super) fn of(wanted: &Confidential, applied: Option<&Self>) -> Self {
        let charts = applied.is_some_and(|it| it.charts) || wanted.all_charts().next().is_some();
        let declared = || wanted.addons.iter().map(|addon| &addon.folder.declared);
        Self {
            anything: charts
                || applied.is_some_and(|it| it.anything)
                || wanted.addons.len() + wanted.extra_manifests.len() > 0,
            charts,
            network: declared().any(|it| it.network == Some(true)),
            ports: declared().flat_map(|it| it.ports.clone()).collect(),
            public_ports: declared().flat_map(|it| it.public_ports.clone()).collect(),
        }
    }
}

impl Addon {
    pub const IMAGE_PREFIX: &str = "addons.";

    /// Under which the cluster's images have one of its own.
    pub fn part(addon: &str, image: &str) -> String {
        format!("{}{addon}.images.{image}", Self::IMAGE_PREFIX)
    }

    pub fn images<'a>(
        &'a self,
        parts: &'a BTreeMap<String, String>,
    ) -> BTreeMap<&'a str, Option<&'a String>> {
        let names = self.folder.declared.images.keys();
        names
            .map(|name| (name.as_str(), parts.get(&Self::part(&self.name, name))))
            .collect()
    }

    pub fn manifests(&self) -> impl Iterator<Item = PathBuf> {
        self.folder
            .declared
            .manifests
            .iter()
            .map(|name| self.folder.path.join(name))
    }
}

pub(super) fn resolve(spec: &Spec, network: NetworkType, problems: &mut Problems) -> Vec<Addon> {
    let mut addons = Vec::new();
    for (name, found) in &problems.document.addons {
        let entry = format!("addons.{name}");
        if !is_dns_name(name) {
            problems.add(
                &entry,
                format!("`{name}` cannot be the name of an add-on"),
                "use small letters, digits and `-`",
            );
        }
        if name == API_ADDRESS && spec.api_server.virtual_address.is_none() {
            problems.add(
                &entry,
                "this add-on needs an address",
                "set `apiServer.virtualAddress`",
            );
        }
        let is_network = |folder: &AddonFolder| folder.declared.network == Some(true);
        if network != NetworkType::None && found.as_ref().is_ok_and(is_network) {
            problems.add(
                &entry,
                format!("the add-on `{name}` is a pod network, and the cluster has another"),
                "set `networking.networkType: none`",
            );
        }
        match found {
            Ok(folder) => {
                let given = spec.addons.get(name).cloned().unwrap_or_default();
                addons.push(one(name, &given, folder, problems));
            }
            Err(error) => {
                let error = error.clone().at(problems.document.place(&entry));
                problems.found.extend(error.into_each());
            }
        }
    }
    addons
}

fn one(name: &str, given: &spec::Addon, folder: &AddonFolder, problems: &mut Problems) -> Addon {
    let (entry, declared) = (format!("addons.{name}"), &folder.declared);
    for (kind, names, known) in [
        (
            "images",
            given.images.keys().collect_vec(),
            declared.images.keys().collect_vec(),
        ),
        (
            "settings",
            given.settings.keys().collect_vec(),
            declared.settings.keys().collect_vec(),
        ),
    ] {
        for unknown in names.iter().filter(|name| !known.contains(name)) {
            let hint = format!("it declares [{}]", known.iter().join(", "));
            problems.add(
                &format!("{entry}.{kind}.{unknown}"),
                format!("`{unknown}` is not among the {kind} of the add-on `{name}`"),
                hint,
            );
        }
    }
    let mut settings = declared.settings.clone();
    settings.extend(given.settings.clone());
    for (setting, _) in settings.iter().filter(|(_, value)| value.is_null()) {
        problems.add(
            &entry,
            format!("the add-on `{name}` needs the setting `{setting}`"),
            format!("give it under `{entry}.settings`"),
        );
    }
    let is_port = regex::Regex::new(r"^\d{1,5}(-\d{1,5})?/(tcp|udp)$").expect("valid");
    let ports = declared.ports.iter().chain(&declared.public_ports);
    for port in ports.filter(|port| !is_port.is_match(port)) {
        problems.add(
            &entry,
            format!("the add-on `{name}` declares the port `{port}`"),
            "write it like `7946/tcp`",
        );
    }
    let is_object = |name: &str| (2..=3).contains(&name.split('/').count());
    for object in declared.ready.iter().filter(|name| !is_object(name)) {
        problems.add(
            &entry,
            format!("the add-on `{name}` cannot wait for `{object}`"),
            "write it like `kube-system/deployment/web`",
        );
    }
    let chart = declared.chart.as_ref().map(|chart| {
        let mut chart = charts::one(chart, &entry, &folder.path, problems);
        chart.values.push(Json::from(settings.clone()).to_string());
        chart
    });
    Addon {
        name: name.into(),
        priority: given.priority.unwrap_or(-100),
        settings,
        folder: folder.clone(),
        chart,
    }
}

#[cfg(test)]
mod tests {
    use crate::resolve::tests::resolved;

    #[test]
    fn names_each_mistake() {
        crate::mount();
        for (spec, said) in [
            ("addons: {metrics-servre: }", "no add-on `metrics-servre`"),
            ("addons: {load-balancer: }", "needs the setting `addresses`"),
            (
                "addons: {local-path: {settings: {pth: /a}}}",
                "`pth` is not among the settings",
            ),
            ("addons: {api-address: }", "needs an address"),
            ("apiServer: {virtualAddress: api}", "not an address"),
            (
                "charts: [{name: a, chart: 'oci://example.com/a'}]",
                "needs an exact `version`",
            ),
            ("charts: [{name: A_, chart: a}]", "cannot be a chart's name"),
        ] {
            let error = resolved(spec, None).unwrap_err();
            assert!(
                error.message.contains(said) && error.place.is_some(),
                "{spec}: {error}"
            );
        }
    }
}
