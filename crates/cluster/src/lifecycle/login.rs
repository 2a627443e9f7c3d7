//! What `kspray kubeconfig` issues.

use std::path::Path;

use time::{Duration, OffsetDateTime};

use crate::state::{self, State};
use kspray_data::error::Attempt;
use kspray_data::vault::Keyring;
use kspray_data::{Result, files};

pub struct Login {
    pub user: String,
    pub groups: Vec<String>,
    pub seconds: i64,
}

/// The administrator's, unless `login` names another. With `output`, it is also written there, privately.
pub fn kubeconfig(
    inventory_folder: &Path,
    keyring: &Keyring,
    login: Option<&Login>,
    output: Option<&Path>,
) -> Result<String> {
    let state = State::open(inventory_folder, false, keyring)?;
    let record = state.record()?;
    let (pki, cluster) = (&record.pki, &record.applied.cluster);
    let text = match login {
        Some(login) => {
            let life = Duration::seconds(login.seconds);
            pki.user_kubeconfig(cluster, &login.user, &login.groups, life)?
        }
        // The stored one may have ended, if the cluster was left alone.
        None => {
            let mut pki = pki.clone();
            pki.update(cluster, OffsetDateTime::now_utc(), |_| None)?;
            pki.admin_kubeconfig(cluster)?
        }
    };
    if let Some(path) = output {
        state::write_private(&files::normalize(path), &text)
            .attempt(|| format!("cannot write {}", path.display()))?;
    }
    Ok(text)
}
