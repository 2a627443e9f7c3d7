//! `cluster_credentials`: the Secret that the cloud controller reads.

use super::addon;
use crate::cloud::{self, SECRET};
use crate::kit::Kit;
use crate::script;
use crate::spec::CredentialsMode;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

options! {
    /// Creates the cloud's Secret as `credentialsMode` says. If the user has yet to, `expected` shows it.
    pub struct ClusterCredentials {
        /// Only find the user's credentials and see that they suffice.
        only_check: bool = false,
    }
}

impl SharedModule for ClusterCredentials {
    const ABOUT: About = About::new("kspray.cluster.cluster_credentials", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let settings = &resolved.cluster.settings;
        let platform = settings.platform.as_ref();
        let platform = platform.attempt(|| "the cluster has no platform")?;
        let wanted = platform.credentials_mode;
        if self.only_check {
            if wanted != Some(CredentialsMode::Manual) {
                let untouched = |error: Error| error.note("no host was changed");
                let login = cloud::Login::find(settings, platform).map_err(untouched)?;
                login.mode(settings, wanted).await.map_err(untouched)?;
            }
            return Ok(Outcome::default());
        }
        let look =
            format!("system_object secret/{SECRET} 'made:{{.metadata.annotations.kspray/mode}}'");
        let found = script::ask(context, "cannot look for the cloud's Secret", &look).await?;
        let made = found.strip_prefix("made:");
        if wanted == Some(CredentialsMode::Manual) {
            return Ok(Outcome::unchanged(match made {
                Some(_) => Map::new(),
                None => map! { "expected" => cloud::expected_secret(settings, platform) },
            }));
        }
        // Once the Secret is there, a run needs no credentials.
        if made == Some("Mint") && wanted != Some(CredentialsMode::Passthrough) {
            return Ok(Outcome::default());
        }
        let login = match cloud::Login::find(settings, platform) {
            Err(_) if made.is_some() && wanted != Some(CredentialsMode::Mint) => {
                return Ok(Outcome::default());
            }
            other => other?,
        };
        let wanted = wanted.or(made.map(|_| CredentialsMode::Passthrough));
        let mode = login.mode(settings, wanted).await?;
        if mode == CredentialsMode::Mint && context.check_mode {
            return Ok(Outcome::new(true, Map::new()));
        }
        let secret = login.secret(settings, &resolved.pki.id, mode).await?;
        addon::apply(kit, context, SECRET, &secret, true).await
    }
}
