//! The spec's add-ons and charts, and the folders that declare add-ons.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Map, Value as Json};

use super::forms::{Anything, Content, Scalars};
use super::shape;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Result, files, yaml};

const DECLARATION: &str = "addon.yaml";

sections! {
    pub struct Addon {
        /// `false` is the same as leaving it out.
        pub enabled: Option<bool>,
        /// Lower ones are installed first. The default is -100, which is before charts and manifests.
        pub priority: Option<i32>,
        /// In place of those that it declares, by their names there.
        #[schemars(with = "Scalars")]
        pub images: IndexMap<String, String>,
        /// Those that it declares.
        #[schemars(with = "std::collections::BTreeMap<String, Anything>")]
        pub settings: Map<String, Json>,
    }

    pub struct Chart {
        /// The release's name.
        pub name: String,
        /// A name in `repository`, an `oci://` address, or a folder or archive beside the spec.
        pub chart: String,
        /// The address of a chart repository.
        pub repository: Option<String>,
        /// Required, unless the chart is beside the spec.
        pub version: Option<String>,
        /// It is made if it is missing. The default is `default`.
        pub namespace: Option<String>,
        /// Lower ones are installed first.
        pub priority: Option<i32>,
        /// They win over `baseValues`.
        #[schemars(with = "std::collections::BTreeMap<String, Anything>")]
        pub values: Map<String, Json>,
        /// A whole values file.
        #[schemars(with = "Option<Content>")]
        pub base_values: Option<String>,
    }

    /// An add-on's addon.yaml.
    pub struct Declaration {
        /// It connects the pods, so a run checks their traffic. It needs `networkType: none`.
        pub network: Option<bool>,
        /// Loaded on every node, and given to its templates as `addon.images`.
        #[schemars(with = "Scalars")]
        pub images: IndexMap<String, String>,
        /// With their defaults. One without must be set in the spec.
        #[schemars(with = "std::collections::BTreeMap<String, Anything>")]
        pub settings: Map<String, Json>,
        /// Each as `PORT/PROTOCOL`. Firewalls open them to the other nodes.
        pub ports: Vec<String>,
        /// Firewalls open these to all.
        pub public_ports: Vec<String>,
        /// Files in the folder. One that ends in `.j2` is a template.
        pub manifests: Vec<String>,
        /// Installed after the manifests. The settings win over its values.
        pub chart: Option<Chart>,
        /// Each as `NAMESPACE/KIND/NAME`, or as `KIND/NAME` for what has no namespace.
        pub ready: Vec<String>,
    }
}

#[derive(Clone, Debug)]
pub struct AddonFolder {
    pub path: PathBuf,
    pub declared: Declaration,
}

impl AddonFolder {
    /// One in `addons` beside the spec wins over a built-in one.
    pub(super) fn find(name: &str, project: &Path, keyring: &Keyring) -> Result<Self> {
        let homes = [project, Path::new(files::BUILT_IN)].map(|home| home.join("addons"));
        let mut folders = homes.iter().map(|home| home.join(name));
        let Some(path) = folders.find(|folder| files::is_file(&folder.join(DECLARATION))) else {
            let known = homes
                .iter()
                .flat_map(|home| files::list(home).unwrap_or_default());
            let known = Vec::from_iter(known.map(|folder| files::name(&folder)));
            let hint = format!(
                "choose from {}, or write addons/{name}/{DECLARATION}",
                known.join(", ")
            );
            return Err(Error::parse(format!("there is no add-on `{name}`"))
                .hint(hint)
                .suggest(name, &known));
        };
        let declared = shape::read(&yaml::load(&path.join(DECLARATION), keyring)?, keyring)?;
        Ok(Self { path, declared })
    }
}
