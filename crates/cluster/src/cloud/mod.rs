//! The credentials of a cluster's cloud controller.

mod aws;
mod azure;
mod openstack;

use serde_json::json;

use super::artifacts::client;
use super::resolve::{Cloud, Platform, Settings};
use super::spec::CredentialsMode;
use kspray_data::{Error, Result, secrets};

/// In kube-system.
pub const SECRET: &str = "cloud-credentials";

/// A Secret's keys and values.
type Entries = Vec<(&'static str, String)>;

/// The user's own credentials.
pub enum Login {
    OpenStack(Entries),
    Aws(aws::Login),
    Azure(azure::Login),
}

/// Finds settings in the spec, or else in the environment, and collects those that are in neither.
struct Finder {
    cloud: Cloud,
    missing: Vec<Error>,
    /// Leave credentials as `<NAME>`, for the user to fill in.
    is_blank: bool,
}

impl Finder {
    fn optional(&self, given: &Option<String>, variable: &str) -> Option<String> {
        let is_usable = |value: &String| !self.is_blank && !value.is_empty();
        let in_environment = || std::env::var(variable).ok().filter(is_usable);
        given.clone().or_else(in_environment)
    }

    fn required(&mut self, given: &Option<String>, field: &str, variable: &str) -> String {
        self.optional(given, variable).unwrap_or_else(|| {
            let cloud = self.cloud.key();
            let message = format!("the cloud controller needs `platform.{cloud}.{field}`");
            let hint = format!("set it in the cluster spec, or set ${variable}");
            self.missing.push(Error::new(message).hint(hint));
            format!("<{field}>")
        })
    }

    fn secret(&mut self, given: &Option<String>, field: &str, variable: &str) -> String {
        if self.is_blank {
            return format!("<{field}>");
        }
        let secret = self.required(given, field, variable);
        secrets::register(&secret);
        secret
    }
}

impl Login {
    pub fn find(settings: &Settings, platform: &Platform) -> Result<Self> {
        let (login, missing) = Self::read(settings, platform, false);
        Error::all(missing).map(|()| login)
    }

    fn read(settings: &Settings, platform: &Platform, is_blank: bool) -> (Self, Vec<Error>) {
        let mut finder = Finder {
            cloud: platform.name,
            missing: Vec::new(),
            is_blank,
        };
        let given = settings.confidential.platform.clone();
        let login = match platform.name {
            Cloud::OpenStack => {
                let given = given.openstack.unwrap_or_default();
                Self::OpenStack(openstack::entries(&given, settings, &mut finder))
            }
            Cloud::Aws => {
                let given = given.aws.unwrap_or_default();
                Self::Aws(aws::Login::find(&given, &mut finder))
            }
            Cloud::Azure => {
                let given = given.azure.unwrap_or_default();
                Self::Azure(azure::Login::find(&given, &mut finder))
            }
        };
        (login, finder.missing)
    }

    /// With none `wanted`, the cloud is asked what these credentials can do.
    pub async fn mode(
        &self,
        settings: &Settings,
        wanted: Option<CredentialsMode>,
    ) -> Result<CredentialsMode> {
        let client = client(&settings.confidential.access)?;
        let found = match (self, wanted) {
            (Self::Aws(login), Some(CredentialsMode::Passthrough)) => {
                return login.check_lasting().map(|()| CredentialsMode::Passthrough);
            }
            (_, Some(mode)) => Ok(mode),
            (Self::OpenStack(_), None) => Ok(CredentialsMode::Passthrough),
            (Self::Aws(login), None) => login.best_mode(&client).await,
            (Self::Azure(login), None) => login
                .check(&client)
                .await
                .map(|()| CredentialsMode::Passthrough),
        };
        found.map_err(|error| {
            error
                .during("the cloud credentials do not suffice")
                .hint("use other credentials, or set `credentialsMode` to leave this check out")
        })
    }

    /// The Secret's manifest. With Mint, this creates its credentials.
    pub async fn secret(
        &self,
        settings: &Settings,
        cluster_id: &str,
        mode: CredentialsMode,
    ) -> Result<String> {
        let entries = match self {
            Self::Aws(login) if mode == CredentialsMode::Mint => {
                let name = &settings.identity.name;
                let user = format!("{name:.30}-{cluster_id:.8}-cloud-controller");
                let client = client(&settings.confidential.access)?;
                login.mint(&client, &user).await?.entries()
            }
            _ => self.entries(),
        };
        Ok(manifest(entries, mode))
    }

    fn entries(&self) -> Entries {
        match self {
            Self::OpenStack(entries) => entries.clone(),
            Self::Aws(login) => login.entries(),
            Self::Azure(login) => login.entries(),
        }
    }
}

pub fn expected_secret(settings: &Settings, platform: &Platform) -> String {
    let (blank, _) = Login::read(settings, platform, true);
    manifest(blank.entries(), CredentialsMode::Manual)
}

fn manifest(entries: Entries, mode: CredentialsMode) -> String {
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": SECRET, "namespace": "kube-system", "annotations": {"kspray/mode": mode}},
        "stringData": indexmap::IndexMap::<_, _>::from_iter(entries),
    });
    super::describe::to_yaml(&secret)
}
