//! `kspray cluster`: look at a cluster spec, or make one.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::project::ProjectArgs;
use kspray_cluster as cluster;
use kspray_cluster::{Draft, Inputs};
use kspray_data::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check the spec and print it with every default, without connecting; secrets are hidden
    Show {
        #[command(flatten)]
        project: ProjectArgs,
        /// The cluster spec [default: cluster.yaml beside the inventory]
        #[arg(long, value_name = "FILE")]
        cluster: Option<PathBuf>,
    },
    /// Print the spec's JSON Schema
    Schema,
    /// Print a spec made from another installer's settings, and list on stderr what it lacks
    Import {
        /// An OpenShift install-config.yaml, or a Kubespray inventory or its group_vars
        path: PathBuf,
        #[command(flatten)]
        project: ProjectArgs,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    let text = match args.command {
        Command::Show { project, cluster } => {
            let project = project.load(true)?;
            Inputs::read(
                cluster.as_deref(),
                &project.inventory,
                &project.templar,
                &project.extra_vars,
                false,
            )?
            .describe()
        }
        Command::Schema => format!("{:#}\n", cluster::schema()),
        Command::Import { path, project } => {
            let draft = Draft::read(&path, &project.load(false)?.templar)?;
            for remark in &draft.remarks {
                eprintln!("{remark}");
            }
            draft.to_yaml()
        }
    };
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
