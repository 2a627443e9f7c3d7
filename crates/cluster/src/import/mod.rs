//! Other installers' settings as a cluster spec.

pub mod kubespray;
mod openshift;

use std::path::Path;

use serde_json::{Value as Json, json};

use super::spec::API_VERSION;
use kspray_data::{Error, Place, Result, files, yaml};
use kspray_template::Templar;

/// A spec in the making.
pub struct Draft {
    spec: Json,
    /// What was left out or changed.
    pub remarks: Vec<Error>,
}

impl Default for Draft {
    fn default() -> Self {
        Self {
            spec: json!({"apiVersion": API_VERSION}),
            remarks: Vec::new(),
        }
    }
}

impl Draft {
    /// `path` is an install-config.yaml or its folder, or a Kubespray inventory, its folder or its group_vars.
    pub fn read(path: &Path, templar: &Templar) -> Result<Self> {
        let path = files::normalize(path);
        let folder = if path.is_dir() {
            &path
        } else {
            path.parent().unwrap_or(&path)
        };
        let install_config = Some(if path.is_dir() {
            path.join("install-config.yaml")
        } else {
            path.clone()
        })
        .filter(|file| file.is_file() || !path.exists());
        let group_vars = path
            .ancestors()
            .take(3)
            .find(|folder| folder.ends_with("group_vars"))
            .map_or(folder.join("group_vars"), Path::to_owned);
        match install_config.map(|file| (yaml::load(&file, templar.keyring()), file)) {
            Some((Ok(config), file))
                if config.get("apiVersion").is_some() || config.get("baseDomain").is_some() =>
            {
                openshift::import(&config, &file)
            }
            _ if path.exists() && group_vars.is_dir() => kubespray::import(&group_vars, templar),
            Some((Err(error), _)) => Err(error),
            _ => Err(Error::new(format!(
                "{} is neither an install-config.yaml nor an inventory with group_vars",
                files::shown(&path)
            ))
            .hint("name OpenShift's install-config.yaml, or the folder of a Kubespray inventory")),
        }
    }

    pub fn to_yaml(&self) -> String {
        super::describe::to_yaml(&self.spec)
    }

    /// `field` is such as `networking.dnsDomain`.
    fn set(&mut self, field: &str, value: impl Into<Json>) {
        *field
            .split('.')
            .fold(&mut self.spec, |parent, name| &mut parent[name]) = value.into();
    }

    fn remark(&mut self, place: Option<Place>, message: impl std::fmt::Display) {
        // The place is not quoted, since its line may hold a secret.
        let place =
            place.map(|place| format!("{}:{}: ", files::shown(&place.source.path), place.line));
        let place = place.unwrap_or_default();
        self.remarks.push(Error::new(format!("{place}{message}")));
    }
}
