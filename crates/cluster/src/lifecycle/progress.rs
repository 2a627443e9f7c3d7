//! `cluster_recall` and `cluster_finish`: what an operation starts from, and its end.

use std::path::Path;

use crate::kit::Kit;
use crate::operation::unfinished;
use crate::state::{Record, State};
use crate::variable;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_data::vault::Keyring;
use kspray_data::warnings;

options! {
    /// Sets the variable `cluster` to the cluster as it was last applied, whatever the spec says now.
    /// Returns the playbook that is `unfinished`, if any.
    pub struct ClusterRecall {}
}

impl SharedModule for ClusterRecall {
    const ABOUT: About = About::new("kspray.cluster.cluster_recall", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, _: &Context) -> Result<Outcome> {
        let Record { pki, applied } = kit.state.lock().await.record()?.clone();
        let cluster = kit
            .publish(applied.cluster, pki, true, &*kit.surveys.lock().await)
            .await?;
        let fields = map! { "unfinished" => applied.unfinished.map(|it| it.playbook) };
        Ok(Outcome::unchanged(fields).with_effect(variable::set(cluster)))
    }
}

options! {
    /// Records that this run's hosts are through with an upgrade, restore or adoption.
    /// Returns the hosts that are `left`.
    pub struct ClusterFinish {}
}

impl SharedModule for ClusterFinish {
    const ABOUT: About = About::new("kspray.cluster.cluster_finish", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let mut state = kit.state.lock().await;
        let surveys = kit.surveys.lock().await;
        let Record {
            mut pki,
            mut applied,
        } = state.record()?.clone();
        let left = applied.unfinished.take().and_then(|mut unfinished| {
            unfinished.hosts.retain(|host| {
                !surveys.contains_key(host) && applied.cluster.nodes.contains_key(host)
            });
            (!unfinished.hosts.is_empty()).then_some(unfinished)
        });
        if left.is_none() {
            pki.finish_adoption();
        }
        let fields =
            map! { "left" => left.as_ref().map(|left| left.hosts.clone()).unwrap_or_default() };
        applied.unfinished = left;
        state.applied = Some(applied.clone());
        let changed = state.save(&pki, &applied.cluster, context.check_mode)?;
        Ok(Outcome::new(changed, fields))
    }
}

/// After a run, says how to go on with what it left half done.
pub fn advise(inventory_folder: &Path, keyring: &Keyring) {
    if let Ok(state) = State::open(inventory_folder, false, keyring)
        && let Ok(record) = state.record()
        && let Some(playbook) = record.unfinished_playbooks().next()
    {
        warnings::warn(unfinished(&playbook));
    }
}
