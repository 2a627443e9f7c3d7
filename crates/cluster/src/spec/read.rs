//! Finds and reads the spec, and remembers where each field was written.

use std::path::Path;

use indexmap::IndexMap;

use super::{AddonFolder, Spec, shape};
use kspray_data::error::Attempt;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Place, Result, Value, yaml};

pub const API_VERSION: &str = "kspray/v1";

/// The add-on that `apiServer.virtualAddress` switches on.
pub const API_ADDRESS: &str = "api-address";

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub spec: Spec,
    /// The fields that were given, as `spec` read them.
    pub given: serde_json::Value,
    /// Of each add-on that the spec switches on.
    pub addons: IndexMap<String, Result<AddonFolder>>,
    written: Value,
    misfits: Vec<shape::Misfit>,
}

impl Document {
    /// Reads `named`, or else the spec in `folder` if there is one.
    pub fn load(named: Option<&Path>, folder: &Path, keyring: &Keyring) -> Result<Self> {
        if let Some(path) = named {
            return Self::new(yaml::load(path, keyring)?, keyring);
        }
        let mut found = Vec::new();
        for path in ["cluster.yaml", "cluster.yml"].map(|name| folder.join(name)) {
            if path.is_file() {
                found.push(yaml::load(&path, keyring)?);
            }
        }
        // Kubespray's checkout has a playbook of this name.
        found.retain(|written| written.as_list().is_none());
        match found.as_slice() {
            [] => Ok(Self::default()),
            [written] => Self::new(written.clone(), keyring),
            [_, second, ..] => Err(Error::parse(
                "both cluster.yaml and cluster.yml are beside the inventory",
            )
            .at(second.place())
            .hint("remove one, or choose with --cluster FILE")),
        }
    }

    /// Fields that do not fit are left to `misfits`, so that they are reported with all other problems.
    pub fn new(written: Value, keyring: &Keyring) -> Result<Self> {
        if written.is_null() {
            return Ok(Self::default());
        }
        let version = written.get("apiVersion");
        if version.and_then(Value::as_str) != Some(API_VERSION) {
            let message = match version {
                Some(other) => {
                    format!("this kspray cannot read a cluster spec of apiVersion `{other}`")
                }
                None => "the cluster spec has no apiVersion".to_owned(),
            };
            return Err(Error::parse(message)
                .at(version.and_then(Value::place).or(written.place()))
                .hint(format!("start the file with `apiVersion: {API_VERSION}`")));
        }
        let (given, misfits) = shape::check(&written, keyring);
        let spec: Spec =
            serde_json::from_value(given.clone()).attempt(|| "cannot read the cluster spec")?;
        let mut document = Self {
            spec,
            given,
            addons: IndexMap::new(),
            written,
            misfits,
        };
        let (spec, folder) = (&document.spec, document.folder());
        let given = spec.addons.iter();
        let chosen = given.filter(|(_, given)| given.enabled != Some(false));
        let implied = spec.api_server.virtual_address.iter().map(|_| API_ADDRESS);
        document.addons = implied
            .chain(chosen.map(|(name, _)| name.as_str()))
            .map(|name| (name.into(), AddonFolder::find(name, folder, keyring)))
            .collect();
        Ok(document)
    }

    pub fn with_kubernetes(&self, version: Option<impl ToString>) -> Self {
        let mut document = self.clone();
        let own = &mut document.spec.versions.kubernetes;
        *own = version.map(|version| version.to_string()).or(own.take());
        document
    }

    /// Whether there is a spec at all.
    pub fn exists(&self) -> bool {
        !self.written.is_null()
    }

    /// Where its relative paths start.
    pub fn folder(&self) -> &'static Path {
        let file = self.place("apiVersion").map(|place| &place.source.path);
        file.and_then(|file| file.parent()).unwrap_or(Path::new(""))
    }

    pub fn misfits(&self) -> impl Iterator<Item = Error> {
        self.misfits.iter().map(|(_, error)| error.clone())
    }

    /// Whether `field`, a field around it or one in it did not fit. More said of it would only repeat that.
    pub fn is_misfit(&self, field: &str) -> bool {
        let is_in = |inner: &str, outer: &str| {
            inner
                .strip_prefix(outer)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.misfits
            .iter()
            .any(|(misfit, _)| is_in(field, misfit) || is_in(misfit, field))
    }

    /// Where a field such as `networking.serviceNetwork.0` was written, or its nearest parent.
    pub fn place(&self, field: &str) -> Option<Place> {
        let (mut value, mut place) = (&self.written, None);
        let mut steps = field.split('.');
        while let Some(first) = steps.next() {
            // A key such as a label may itself hold dots.
            let whole = itertools::join(std::iter::once(first).chain(steps.clone()), ".");
            let step = if value.get(&whole).is_some() {
                &whole
            } else {
                first
            };
            let (next, key) = match value {
                Value::Map(map) => (map.get(step), map.place_of(step)),
                Value::List(list) => (
                    step.parse().ok().and_then(|index: usize| list.get(index)),
                    None,
                ),
                _ => (None, None),
            };
            let Some(next) = next else { break };
            place = shape::place_of(next, key).or(place);
            value = next;
        }
        place
    }
}
