//! `kspray status`: the built-in playbook of that name, with only its table shown.

use std::path::PathBuf;
use std::process::ExitCode;

use super::launch::LaunchArgs;
use kspray_cluster::ClusterOptions;
use kspray_data::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The cluster spec [default: cluster.yaml beside the inventory]
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let name = "kspray.cluster.status";
    let project = args.launch.load(&[name.into()], true)?;
    let options = ClusterOptions {
        cluster: args.cluster.clone(),
        ..ClusterOptions::default()
    };
    let (loader, variables) = super::run::loader(&project, &options, true)?;
    let playbook = loader.playbook(name)?;
    let mut launch = args.launch.prepare(&project)?;
    launch.store.write().magic.merge(&variables);
    launch.report.only_messages = launch.report.verbosity == 0;
    launch
        .run(loader, &[playbook], |_, _| Ok(false))
        .map(ExitCode::from)
}
