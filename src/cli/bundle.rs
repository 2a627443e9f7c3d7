//! `kspray bundle`: every program and image of a cluster in one file.

use std::path::PathBuf;
use std::process::ExitCode;

use super::project::ProjectArgs;
use kspray_cluster as cluster;
use kspray_cluster::{Architecture, BundleRequest};
use kspray_data::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The cluster spec [default: cluster.yaml beside the inventory]
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    /// amd64, arm64, ppc64le or s390x [default: those of the cluster's hosts if it exists, else amd64]
    #[arg(long, value_name = "ARCH", value_delimiter = ',')]
    arch: Vec<Architecture>,
    /// One more image, which runs with this bundle load on every node
    #[arg(long, value_name = "IMAGE")]
    image: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = args.project.load(true)?;
    let request = BundleRequest {
        spec: args.cluster.as_deref(),
        inventory: &project.inventory,
        templar: &project.templar,
        architectures: &args.arch,
        extra_images: &args.image,
        output: &args.output,
    };
    let artifacts = super::block_on(cluster::write_bundle(&request))?;
    let (count, output) = (artifacts.len(), args.output.display());
    println!("{}\nWrote these {count} to {output}", artifacts.join("\n"));
    Ok(ExitCode::SUCCESS)
}
