//! Keeping operators out of each other's way: a lock on each host, and the state's copy on the
//! control plane, which replaces a local state that is older or lost.

use crate::kit::Kit;
use crate::script::{pull, values};
use crate::state::{APPLIED, PKI, Record};
use crate::survey::Survey;
use kspray_contract::prelude::*;
use kspray_data::{files, warnings};

/// Takes the lock of a host.
pub const CLAIM: &str = include_str!("claim.sh");
const COPY: &str = "/etc/kubernetes/state";

/// Shell text to run with a host's survey. `catch_up` reads what it prints.
pub fn claim(kit: &Kit) -> String {
    let serial = format!(
        "[ -r {COPY}/{PKI} ] && sed -n 's/^  \"serial\": \\([0-9]*\\),$/state_serial=\\1/p' {COPY}/{APPLIED}\n"
    );
    if !kit.operation.writes {
        return serial;
    }
    let user =
        std::env::var("USER").unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
    let system = rustix::system::uname();
    let machine = system.nodename().to_string_lossy();
    let operator = format!("{user}@{machine} (`{}`)", kit.operation.playbooks.join(" "));
    let (id, operator) = (&kit.operation.id, quote(&operator));
    format!("run={id} operator={operator}\n{CLAIM}{serial}")
}

/// Refuses a host that another run holds, and takes the host's copy of the state if that is newer.
pub async fn catch_up(kit: &Kit, context: &Context, printed: &str, survey: &Survey) -> Result<()> {
    let holder = values(printed, "locked_by").find_map(|holder| holder.split_once(' '));
    if let Some((shell, operator)) = holder {
        let message = format!("another run of kspray is changing this host: {operator}");
        let hint = format!("wait for it; if its machine is gone, end process {shell} on this host");
        return Err(Error::new(message).note("no host was changed").hint(hint));
    }
    let serial = values(printed, "state_serial").find_map(|serial| serial.parse::<u64>().ok());
    let Some(serial) = serial else {
        return Ok(());
    };
    let mut state = kit.state.lock().await;
    let is_ours = state.pki.is_none() || state.cluster_id() == survey.cluster_id.as_deref();
    // A worker is not trusted with the cluster's keys, so it cannot supply them either.
    let mut keepers = kit.hosts.iter().filter(|host| host.roles.control_plane);
    let is_keeper = keepers.any(|host| *host.name == *context.host);
    let saved = state.saved.as_ref().map(|saved| saved.applied.serial);
    if !is_ours || !is_keeper || saved >= Some(serial) {
        return Ok(());
    }
    let attempt = "cannot recover the cluster's state";
    let found = pull(context, attempt, &format!("cd {COPY} && hand_over")).await?;
    let record = Record::parse(|name| found.get(name).cloned()).attempt(|| attempt)?;
    let fault = if state.saved.is_some() {
        "older than the cluster's"
    } else {
        "missing"
    };
    state.replace(record, !kit.operation.writes)?;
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
    let in_folder = files.map(|(name, text)| (format!("state/{name}"), text));
    Ok(in_folder.into())
}
