//! Keeping operators out of each other's way: a lock on each host, and the state's copy on the
//! control plane, which replaces a local state that is older or lost.

use std::collections::HashMap;

use super::values;
use crate::cluster::kit::Kit;
use crate::cluster::state::{APPLIED, PKI, Record, State};
use crate::cluster::survey::Survey;
use crate::data::{files, warnings};
use crate::modules::prelude::*;

const COPY: &str = "/etc/kubernetes/state";

/// Shell text to run with a host's survey. `catch_up` reads what it prints.
pub fn claim(kit: &Kit) -> String {
    let serial = format!(
        "[ -r {COPY}/{PKI} ] && sed -n 's/^  \"serial\": \\([0-9]*\\),$/state_serial=\\1/p' {COPY}/{APPLIED}\n"
    );
    if !kit.lifecycle.writes {
        return serial;
    }
    let user =
        std::env::var("USER").unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
    let machine = rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned();
    let operator = format!("{user}@{machine} (`{}`)", kit.lifecycle.playbooks.join(" "));
    format!(
        "run={} operator={}\n{}{serial}",
        kit.lifecycle.id,
        quote(&operator),
        super::CLAIM
    )
}

/// Refuses a host that another run holds, and takes the host's copy of the state if that is newer.
pub async fn catch_up(kit: &Kit, context: &Context, printed: &str, survey: &Survey) -> Result<()> {
    if let Some((shell, operator)) =
        values(printed, "locked_by").find_map(|holder| holder.split_once(' '))
    {
        return Err(Error::new(format!(
            "another run of kspray is changing this host: {operator}"
        ))
        .note("no host was changed")
        .hint(format!(
            "wait for it; if its machine is gone, end process {shell} on this host"
        )));
    }
    let Some(serial) =
        values(printed, "state_serial").find_map(|serial| serial.parse::<u64>().ok())
    else {
        return Ok(());
    };
    let mut state = kit.state.lock().await;
    let is_ours = state
        .pki
        .as_ref()
        .is_none_or(|pki| Some(&pki.id) == survey.cluster_id.as_ref());
    // A worker is not trusted with the cluster's keys, so it cannot supply them either.
    let is_keeper = kit
        .hosts
        .iter()
        .any(|host| host.roles.control_plane && *host.name == *context.host);
    if !is_ours
        || !is_keeper
        || state
            .saved
            .as_ref()
            .is_some_and(|saved| saved.applied.serial >= serial)
    {
        return Ok(());
    }
    let attempt = "cannot recover the cluster's state";
    let found = super::pull(context, attempt, &format!("cd {COPY} && hand_over")).await?;
    let record = Record::parse(|name| found.get(name).cloned()).attempt(|| attempt)?;
    let fault = if state.saved.is_some() {
        "older than the cluster's"
    } else {
        "missing"
    };
    state.replace(record, !kit.lifecycle.writes)?;
    warnings::warn(Error::new(format!(
        "the state in {} was {fault}; this run takes it from `{}`",
        files::shown(state.folder()),
        context.host
    )));
    Ok(())
}

/// The state's copy, by its paths below /etc/kubernetes.
pub async fn state_files(kit: &Kit) -> Result<Vec<(String, String)>> {
    let files = kit.state.lock().await.record()?.files()?;
    Ok(files
        .into_iter()
        .map(|(name, text)| (format!("state/{name}"), text))
        .collect())
}

/// What must hold before a spec is applied. By now every host has had its say on the state.
pub fn check(kit: &Kit, state: &State, surveys: &HashMap<String, Survey>) -> Result<()> {
    if let Some(unfinished) = state
        .unfinished()
        .filter(|unfinished| !kit.lifecycle.runs(&unfinished.playbook))
    {
        return Err(super::progress::unfinished(&unfinished.playbook));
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
    let (ours, folder) = (
        state.pki.as_ref().map(|pki| pki.id.as_str()),
        files::shown(state.folder()),
    );
    let members = surveys
        .iter()
        .filter(|(_, survey)| survey.cluster_id.is_some());
    Error::all(members.filter_map(|(host, survey)| {
        Some(
            survey
                .check_owner(ours, &folder)
                .err()?
                .during(format!("`{host}`")),
        )
    }))
}
