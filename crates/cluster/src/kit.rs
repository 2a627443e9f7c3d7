//! What the cluster's modules share during one run.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use time::OffsetDateTime;
use tokio::sync::Mutex;

use super::artifacts::{Artifact, Machine, Supply};
use super::hosts::Host;
use super::operation::{self, Operation};
use super::pki::Pki;
use super::resolve::{self, Cluster, Node};
use super::spec::{Document, Spec};
use super::state::State;
use super::survey::Survey;
use super::variable;
use super::version::Version;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, Value, files, warnings};

pub struct Kit {
    pub document: Document,
    pub hosts: Vec<Host>,
    pub operation: Operation,
    /// Whoever needs both locks takes `state` first.
    pub surveys: Mutex<HashMap<String, Survey>>,
    resolved: Mutex<Option<Arc<Resolved>>>,
    pub state: Mutex<State>,
    pub supply: Supply,
    /// The Kubernetes that stands in for the spec's while an upgrade is on its way there.
    pub waypoint: Mutex<Option<Version>>,
    /// Held by the one host that is in a rolling restart. It names the host on which one failed.
    pub turn: Mutex<Option<Arc<str>>>,
    /// Whether the API has every object of kspray's own add-ons, once this playbook has asked.
    pub has_addons: Mutex<Option<bool>>,
}

pub struct Resolved {
    pub cluster: Cluster,
    pub pki: Pki,
}

impl Resolved {
    pub fn node(&self, host: &str) -> Result<&Node> {
        let node = self.cluster.nodes.get(host);
        node.attempt(|| format!("`{host}` is not a host of the cluster"))
    }
}

impl Kit {
    pub fn new(
        document: Document,
        mut hosts: Vec<Host>,
        state: State,
        supply: Supply,
        operation: Operation,
    ) -> Self {
        hosts.retain(|host| !operation.leaving.contains(&host.name));
        Self {
            operation,
            document,
            hosts,
            supply,
            state: state.into(),
            surveys: Mutex::default(),
            resolved: Mutex::default(),
            turn: Mutex::default(),
            has_addons: Mutex::default(),
            waypoint: Mutex::default(),
        }
    }

    pub fn spec(&self) -> &Spec {
        &self.document.spec
    }

    /// Takes a host into this run, unless it belongs to another cluster.
    pub async fn admit(&self, host: &str, mut survey: Survey) -> Result<()> {
        let state = self.state.lock().await;
        let ours = state.cluster_id();
        // Another host may yet bring the lost state. `resolve` looks at this one again.
        let is_early = ours.is_none() && survey.cluster_id.is_some();
        let is_adopted = survey.cluster_id.is_none() && self.operation.runs("adopt");
        if is_adopted {
            // The ports are in use by the cluster itself.
            survey.listening.clear();
        } else if !is_early {
            survey.check_owner(ours, &files::shown(state.folder()))?;
        }
        self.surveys.lock().await.insert(host.to_owned(), survey);
        Ok(())
    }

    /// What must hold before a spec is applied. By now every host has had its say on the state.
    pub fn check(&self, state: &State, surveys: &HashMap<String, Survey>) -> Result<()> {
        if let Some(unfinished) = state.unfinished()
            && !self.operation.runs(&unfinished.playbook)
        {
            return Err(operation::unfinished(&unfinished.playbook));
        }
        let has_served = surveys
            .values()
            .flat_map(|survey| &survey.traces)
            .any(|trace| trace.ends_with("/kube-apiserver.yaml"));
        if has_served
            && state.unfinished().is_none()
            && state
                .cluster()
                .is_some_and(|cluster| !cluster.is_live(surveys))
        {
            return Err(Error::new("every member of etcd has lost its data")
            .hint("bring it back with `kspray run restore`, or start an empty cluster with `kspray run reset` first"));
        }
        let (ours, folder) = (state.cluster_id(), files::shown(state.folder()));
        let members = surveys.iter().filter(|(_, it)| it.cluster_id.is_some());
        Error::all(members.filter_map(|(host, survey)| {
            let refusal = survey.check_owner(ours, &folder).err()?;
            Some(refusal.during(format!("`{host}`")))
        }))
    }

    /// Decides everything and stores it, before any host changes. Returns whether the state differs,
    /// and the `cluster` variable.
    pub async fn resolve(&self, check_mode: bool) -> Result<(bool, Value)> {
        let mut state = self.state.lock().await;
        let surveys = self.surveys.lock().await;
        self.check(&state, &surveys)?;
        let applied = state.cluster();
        let document = self.document.with_kubernetes(*self.waypoint.lock().await);
        let cluster = resolve::cluster(&document, &self.hosts, &surveys, applied)?;
        let is_live = applied.is_some_and(|applied| applied.is_live(&surveys));
        let mut pki = match &state.pki {
            Some(pki) => pki.clone(),
            None if is_live => kspray_data::bail!(
                "the cluster's keys are missing from {}",
                files::shown(state.folder())
            ),
            None => Pki::new()?,
        };
        let now = OffsetDateTime::now_utc();
        pki.update(&cluster, now, |host| Some(&surveys.get(host)?.certificates))?;
        if let Some(warning) = pki.ending_authority(now) {
            warnings::warn(warning);
        }
        if !check_mode {
            let artifacts = new_artifacts(&cluster, applied, &surveys);
            self.supply.get_all(&artifacts).await?;
        }
        let changed = state.save(&pki, &cluster, check_mode)?;
        let variable = self.publish(cluster, pki, is_live, &surveys).await?;
        Ok((changed, variable))
    }

    /// Gives the modules this cluster to work on, and returns it as the `cluster` variable.
    pub async fn publish(
        &self,
        cluster: Cluster,
        pki: Pki,
        is_live: bool,
        surveys: &HashMap<String, Survey>,
    ) -> Result<Value> {
        let variable = variable::build(&cluster, is_live, |host| surveys.contains_key(host))?;
        *self.resolved.lock().await = Some(Arc::new(Resolved { cluster, pki }));
        Ok(variable)
    }

    pub async fn resolved(&self) -> Result<Arc<Resolved>> {
        let resolved = self.resolved.lock().await.clone();
        resolved
            .attempt(|| "the cluster is not resolved yet: the role kspray_preflight must run first")
    }
}

/// What this run's hosts cannot have yet. Getting it first keeps a bad download from leaving them half built.
fn new_artifacts(
    cluster: &Cluster,
    applied: Option<&Cluster>,
    surveys: &HashMap<String, Survey>,
) -> Vec<Artifact> {
    let needs = |cluster: &Cluster, host: &str| {
        let node = cluster.nodes.get(host);
        node.into_iter()
            .flat_map(|node| Artifact::all_for(&cluster.settings, Machine::of(node)))
            .collect_vec()
    };
    let each = cluster.nodes.keys().filter_map(|host| {
        let is_member = surveys.get(host)?.cluster_id.is_some();
        let had = match applied {
            Some(applied) if is_member => needs(applied, host),
            _ => Vec::new(),
        };
        let needed = needs(cluster, host).into_iter();
        Some(needed.filter(move |artifact| !had.contains(artifact)))
    });
    each.flatten().unique().collect()
}
