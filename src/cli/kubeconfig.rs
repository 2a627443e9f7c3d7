//! `kspray kubeconfig`: a way into the cluster, made from its state without any connection.

use std::path::PathBuf;
use std::process::ExitCode;

use jiff::{Span, SpanRelativeTo, Unit};

use super::project::ProjectArgs;
use crate::report;
use kspray_cluster as cluster;
use kspray_cluster::Login;
use kspray_data::Result;

const EXAMPLES: &str = "Examples:
  kspray kubeconfig -i hosts.ini -o ~/.kube/prod
  kspray kubeconfig -i hosts.ini --user ann --group dev,ops --ttl 8h";
const YEAR: f64 = 365.0 * 24.0 * 3600.0;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// Issue a new certificate to this user
    #[arg(short, long, value_name = "NAME")]
    user: Option<String>,
    /// The user's groups
    #[arg(
        short,
        long,
        alias = "groups",
        value_name = "NAME",
        value_delimiter = ',',
        requires = "user"
    )]
    group: Vec<String>,
    /// How long the user's certificate lasts, up to 365d
    #[arg(long, value_name = "TIME", default_value = "24h", value_parser = seconds, requires = "user")]
    ttl: i64,
    /// Write this file, for its owner only, and print nothing
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn seconds(typed: &str) -> Result<i64, &'static str> {
    let span = typed.to_lowercase().parse::<Span>().ok();
    let unit = (Unit::Second, SpanRelativeTo::days_are_24_hours());
    span.and_then(|span| span.total(unit).ok())
        .filter(|seconds| (1.0..=YEAR).contains(seconds))
        .map(|seconds| seconds as i64)
        .ok_or("give a time from 1s to 365d, such as 30m, 8h or 7d")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = args.project.load(true)?;
    let login = args.user.map(|user| Login {
        user,
        groups: args.group,
        seconds: args.ttl,
    });
    let text = cluster::kubeconfig(
        project.inventory.folder(),
        project.templar.keyring(),
        login.as_ref(),
        args.output.as_deref(),
    )?;
    if args.output.is_none() {
        report::print(&text);
    }
    Ok(ExitCode::SUCCESS)
}
