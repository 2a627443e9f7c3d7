//! `cluster_renew` and the `cluster_rotate_*` modules. What they decide, the next `cluster_resolve` stores.

use std::collections::HashSet;

use time::OffsetDateTime;

use crate::kit::Kit;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_data::warnings;

options! {
    /// Has every certificate of this run's hosts issued again.
    pub struct ClusterRenew {}
}

impl SharedModule for ClusterRenew {
    const ABOUT: About = About::new("kspray.cluster.cluster_renew", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, _: &Context) -> Result<Outcome> {
        let mut state = kit.state.lock().await;
        let surveys = kit.surveys.lock().await;
        let mut record = state.record()?.clone();
        let nodes = &record.applied.cluster.nodes;
        let in_run = nodes.iter().filter(|(host, _)| surveys.contains_key(*host));
        let names: HashSet<_> = in_run.map(|(_, node)| node.name.as_str()).collect();
        record.pki.renew(|name| names.contains(name));
        state.pki = Some(record.pki);
        Ok(Outcome::new(true, Map::new()))
    }
}

options! {
    /// Begins a stage of replacing the authorities, unless an earlier run got that far.
    /// `can_bridge` in its result says whether the present ones may sign their successors.
    pub struct ClusterRotateAuthorities {
        /// 1 trusts the new ones, 2 signs with them, 3 drops the old ones, and 4 ends the rotation.
        stage: u16,
    }
}

impl SharedModule for ClusterRotateAuthorities {
    const ABOUT: About = About::new("kspray.cluster.cluster_rotate_authorities", "stage: 1");
    type State = Kit;

    async fn run(&self, kit: &Kit, _: &Context) -> Result<Outcome> {
        let mut state = kit.state.lock().await;
        let mut record = state.record()?.clone();
        let hosts = record.applied.cluster.nodes.keys().collect();
        super::require_hosts(kit, "rotate-ca", hosts).await?;
        let is_next = u16::from(record.pki.rotation_stages()) + 1 == self.stage;
        let result = map! { "can_bridge" => record.pki.can_bridge() };
        if is_next {
            record.pki.advance_rotation(OffsetDateTime::now_utc())?;
            state.pki = Some(record.pki);
        }
        Ok(Outcome::new(is_next, result))
    }
}

options! {
    /// Begins a stage of replacing the keys for Secrets and service accounts, unless an earlier run got that far.
    pub struct ClusterRotateKeys {
        /// 1 accepts the new ones, 2 uses them, and 3 ends the rotation.
        stage: u16,
    }
}

impl SharedModule for ClusterRotateKeys {
    const ABOUT: About = About::new("kspray.cluster.cluster_rotate_keys", "stage: 1");
    type State = Kit;

    async fn run(&self, kit: &Kit, _: &Context) -> Result<Outcome> {
        let mut state = kit.state.lock().await;
        let mut record = state.record()?.clone();
        let servers = record.applied.cluster.control_plane().map(|(host, _)| host);
        super::require_hosts(kit, "rotate-keys", servers.collect()).await?;
        if record.pki.has_inherited_encryption() {
            warnings::warn(Error::new(
                "Secrets stay under the key that the cluster had before its adoption",
            ));
        }
        let is_next = u16::from(record.pki.key_stages()) + 1 == self.stage;
        if is_next {
            record.pki.advance_keys()?;
            state.pki = Some(record.pki);
        }
        Ok(Outcome::new(is_next, Map::new()))
    }
}
