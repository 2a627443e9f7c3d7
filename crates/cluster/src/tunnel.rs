//! What `kspray tunnel` needs of a cluster: its API port, and a kubeconfig for the near end.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::state::{State, write_private};
use kspray_data::error::Attempt;
use kspray_data::vault::Keyring;
use kspray_data::{Result, files};

/// kubectl saves the file as YAML when the user changes its context, so it is treated as text.
static SERVER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"https://[^"\s]+:([0-9]+)"#).expect("valid"));

pub struct AdminKubeconfig {
    path: PathBuf,
    text: String,
}

impl AdminKubeconfig {
    /// `None` unless kspray has built a cluster from the inventory in `folder`, and its state is in the clear.
    pub fn find(folder: &Path, keyring: &Keyring) -> Result<Option<Self>> {
        let path = State::open(folder, false, keyring)?.kubeconfig_path();
        let Some(path) = path.filter(|path| path.exists()) else {
            return Ok(None);
        };
        let text = String::from_utf8_lossy(&files::read(&path)?).into_owned();
        Ok(Some(Self { path, text }))
    }

    pub fn api_port(&self) -> Option<u16> {
        SERVER.captures(&self.text)?[1].parse().ok()
    }

    /// Saves a private copy whose servers are all `address`, and returns its path.
    pub fn save_for_tunnel(&self, address: SocketAddr) -> Result<PathBuf> {
        let path = self.path.with_file_name("tunnel.conf");
        let text = SERVER.replace_all(&self.text, format!("https://{address}"));
        write_private(&path, &text).attempt(|| format!("cannot write {}", files::shown(&path)))?;
        Ok(path)
    }
}
