//! `kspray status`: the built-in playbook of that name, with only its table shown.

use std::path::PathBuf;
use std::process::ExitCode;

use super::launch::LaunchArgs;
use kspray_cluster::ClusterOptions;
use kspray_data::Result;
use kspray_data::files::BUILT_IN;

#[derive(clap::Args)]
pub struct Args {
    /// The cluster spec [default: cluster.yaml beside the inventory]
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let project = args.launch.load(&[], true)?;
    let options = ClusterOptions {
        cluster: args.cluster.clone(),
        ..ClusterOptions::default()
    };
    let (loader, variables) = super::run::loader(&project, &options, &["status".into()], true)?;
    // By its path, since the working folder may have a file named `status`.
    let playbook = loader.playbook(&format!("{BUILT_IN}/playbooks/status.yml"))?;
    let mut launch = args.launch.prepare(&project)?;
    launch.store.write().magic.merge(&variables);
    launch.report.only_messages = launch.report.verbosity == 0;
    launch.run(loader, &[playbook], |_, _| Ok(()))
}
