//! The command line: one file a subcommand.

mod apply;
mod bundle;
mod callbacks;
mod check;
mod cluster;
mod config;
mod connection;
mod doc;
mod exec;
mod explain;
mod galaxy;
mod history;
mod inventory;
mod invocation;
mod kubeconfig;
mod launch;
mod links;
mod listing;
mod manuals;
mod plan;
mod plan_file;
mod project;
mod pull;
mod reach;
mod run;
mod ssh;
mod starter;
mod status;
mod tunnel;
mod undo;
mod vault;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::report;
use kspray_data::error::Kind;
use kspray_data::{Error, Result};

/// Templates recurse through variables, and plays through includes. Only what is used costs memory.
const STACK: usize = 256 << 20;

/// Ansible's code for an unexpected error.
const CRASHED: u8 = 250;

/// Runs Ansible playbooks over SSH without Python, and builds Kubernetes clusters
#[derive(Parser)]
#[command(
    name = "kspray",
    version,
    args_override_self = true,
    infer_long_args = true
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the modules, or show one's options and an example
    Doc(doc::Args),
    /// Run playbooks; with none, bring up a Kubernetes cluster
    Run(Box<run::RunArgs>),
    /// Show what a run would change, and save that as a plan
    Plan(Box<plan::PlanArgs>),
    /// Make the changes of a saved plan, unless anything differs from when it was made
    Apply(apply::Args),
    /// Take a run's changes back
    Undo(Box<undo::Args>),
    /// List the runs that changed something, or show one
    History(history::Args),
    /// Report which hosts differ from a playbook, and where
    Drift(Box<plan::DriftArgs>),
    /// Run one module on some hosts
    Exec(Box<exec::ExecArgs>),
    /// Fetch playbooks with git, and run one on this machine
    Pull(Box<pull::Args>),
    /// Open a shell on a host, by the route that playbooks take
    Ssh(Box<ssh::Args>),
    /// Carry the API server's port, or another, to this machine
    Tunnel(Box<tunnel::Args>),
    /// List all that kspray would refuse in a project, without connecting
    Check(check::CheckArgs),
    /// Show every definition of a host's variable, and which one wins
    Explain(explain::ExplainArgs),
    /// Show an inventory's hosts, groups and variables
    Inventory(inventory::Args),
    /// Show the settings in force, what each means, or the configuration file
    #[command(subcommand)]
    Config(config::Command),
    /// Encrypt, decrypt, view and edit Ansible Vault files
    Vault(vault::Args),
    /// Install, list, start and remove roles and collections
    #[command(subcommand)]
    Galaxy(galaxy::Command),
    /// Write every program and image of a cluster to one file, for an install without the internet
    Bundle(bundle::Args),
    /// Write a commented inventory and cluster spec to start from
    Init(starter::InitArgs),
    /// Show a cluster's spec or its schema, or import one
    Cluster(cluster::Args),
    /// Write the built-in roles and playbooks out, to read or to override
    Export(starter::ExportArgs),
    /// Show a cluster's nodes, versions, etcd, certificates and drift from its spec
    Status(Box<status::Args>),
    /// Print a kubeconfig: the administrator's, or a short-lived one for a user
    Kubeconfig(kubeconfig::Args),
    /// Print a shell's completion script
    Completions(manuals::CompletionsArgs),
    /// Write the manual pages
    Man(manuals::ManArgs),
}

fn parse(arguments: Vec<std::ffi::OsString>) -> Command {
    let parsed = Cli::command()
        .try_get_matches_from(arguments)
        .inspect(invocation::remember)
        .and_then(|given| Cli::from_arg_matches(&given));
    let parsed = parsed.inspect_err(links::hand_over_unknown);
    parsed.unwrap_or_else(|error| error.exit()).command
}

/// Subcommands are plain functions; those that need it call `block_on`.
fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Doc(args) => doc::run(args),
        Command::Run(args) => run::run(&args),
        Command::Plan(args) => plan::plan(&args),
        Command::Apply(args) => apply::run(&args),
        Command::Undo(args) => undo::run(&args),
        Command::History(args) => history::run(&args),
        Command::Drift(args) => plan::drift(&args),
        Command::Exec(args) => exec::run(&args),
        Command::Pull(args) => pull::run(&args),
        Command::Config(command) => config::run(&command),
        Command::Ssh(args) => ssh::run(&args),
        Command::Tunnel(args) => tunnel::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Inventory(args) => inventory::run(args),
        Command::Vault(args) => vault::run(args),
        Command::Galaxy(command) => galaxy::run(command),
        Command::Bundle(args) => bundle::run(args),
        Command::Init(args) => starter::init(&args),
        Command::Cluster(args) => cluster::run(args),
        Command::Export(args) => starter::export(&args),
        Command::Status(args) => status::run(&args),
        Command::Kubeconfig(args) => kubeconfig::run(args),
        Command::Completions(args) => manuals::completions(&args),
        Command::Man(args) => manuals::man(&args),
    }
}

/// An error in what the user has asked for.
pub fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(message).of_kind(Kind::Usage)
}

/// Makes the file's folder too.
fn write_file(path: &Path, content: impl AsRef<[u8]>) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, content)
}

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(STACK)
        .build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

pub fn main() -> ExitCode {
    let work = std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(run_command);
    work.ok()
        .and_then(|work| work.join().ok())
        .unwrap_or(ExitCode::from(CRASHED))
}

fn run_command() -> ExitCode {
    kspray_cluster::mount();
    let result = links::arguments().and_then(|arguments| match arguments {
        Some(arguments) => dispatch(parse(arguments)),
        None => Ok(ExitCode::SUCCESS),
    });
    report::print_warnings();
    result.unwrap_or_else(|error| {
        report::print_error(&error);
        ExitCode::from(match error.kind {
            Kind::Parse | Kind::Unreachable => 4,
            Kind::Usage => 5,
            Kind::Interrupted => launch::INTERRUPTED,
            _ => 1,
        })
    })
}
