//! The modules that the built-in roles use beside Ansible's.

mod addon;
mod certificates;
mod credentials;
mod files;
mod firewall;
mod images;
mod manifests;
mod marks;
mod preflight;
mod programs;
mod reach;
mod renewal;
mod service;
mod step;
mod traffic;
mod unpin;
mod wait;

use std::sync::Arc;

use tokio::io::sink;

use super::artifacts::Blob;
use super::kit::Kit;
use crate::modules::declare::{Table, define, define_shared};
use crate::modules::host::failure;
use crate::modules::prelude::*;
use crate::remote::Command;

pub const PRELUDE: &str = include_str!("prelude.sh");

pub fn table(kit: &Arc<Kit>) -> Table {
    vec![
        define_shared::<preflight::ClusterSurvey>(kit.clone()),
        define_shared::<preflight::ClusterResolve>(kit.clone()),
        define_shared::<programs::ClusterPrograms>(kit.clone()),
        define_shared::<images::ClusterImages>(kit.clone()),
        define_shared::<unpin::ClusterUnpin>(kit.clone()),
        define_shared::<certificates::ClusterCertificates>(kit.clone()),
        define_shared::<certificates::ClusterKubeconfig>(kit.clone()),
        define_shared::<step::ClusterStep>(kit.clone()),
        define_shared::<service::ClusterService>(kit.clone()),
        define_shared::<reach::ClusterReach>(kit.clone()),
        define_shared::<addon::ClusterAddon>(kit.clone()),
        define_shared::<manifests::ClusterManifests>(kit.clone()),
        define_shared::<marks::ClusterMarks>(kit.clone()),
        define_shared::<credentials::ClusterCredentials>(kit.clone()),
        define_shared::<firewall::ClusterFirewall>(kit.clone()),
        define_shared::<renewal::ClusterRenewer>(kit.clone()),
        define_shared::<renewal::ClusterRenewalList>(kit.clone()),
        define_shared::<traffic::ClusterTraffic>(kit.clone()),
        define::<files::ClusterFiles>(),
        define::<wait::ClusterWait>(),
    ]
}

/// What comes before a script that waits. `kspray_patience` multiplies its time-outs, for slow hosts.
fn patient_prelude(context: &Context) -> Result<String> {
    let patience = match context.scope.variable("kspray_patience")? {
        None => 1,
        Some(given) => (given.to_string().parse::<std::num::NonZeroU16>())
            .attempt(|| {
                format!("`kspray_patience` is `{given}`, and must be a whole number from 1")
            })?
            .get(),
    };
    Ok(format!("patience={patience}\n{PRELUDE}"))
}

/// Runs a short script that changes nothing, and returns what it printed.
pub async fn ask(context: &Context, attempt: &str, script: &str) -> Result<String> {
    printed(
        attempt,
        context
            .session()?
            .script(&format!("{PRELUDE}{script}"))
            .await?,
    )
}

/// Runs a script that may take long, with the task's environment.
pub async fn run(context: &Context, attempt: &str, script: &str) -> Result<String> {
    let command = Command {
        script: patient_prelude(context)? + script,
        environment: context.environment.clone(),
        ..Command::default()
    };
    printed(attempt, context.session()?.run(&command).await?)
}

/// Runs a script with an artifact as its stdin.
async fn feed(context: &Context, attempt: &str, script: &str, blob: &Blob) -> Result<()> {
    let output = context
        .session()?
        .stream(
            &format!("{PRELUDE}{script}"),
            &mut blob.stream()?,
            &mut sink(),
        )
        .await?;
    printed(attempt, output).map(drop)
}

pub fn printed(attempt: &str, output: Output) -> Result<String> {
    if output.status != 0 {
        return Err(failure(attempt, &output));
    }
    Ok(crate::modules::host::text(&output.stdout))
}

/// Shell text that defines a function which ends at its first failing command.
pub fn function(name: &str, body: &str) -> String {
    format!("{name}() (\nset -e\n{body}\n)\n")
}
