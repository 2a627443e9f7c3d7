//! `kspray inventory`: prints what ansible-inventory prints.

use std::path::PathBuf;
use std::process::ExitCode;

use super::project::ProjectArgs;
use super::usage;
use crate::report;
use kspray_data::error::Attempt;
use kspray_data::{Map, Result, files, json, settings, yaml};
use kspray_project::inventory::{HostId, Inventory, Listing};
use kspray_template::Dialect;

#[derive(clap::Args)]
pub struct Args {
    /// The group that --graph starts at
    #[arg(default_value = "all")]
    group: String,
    /// Print every group and host, as an inventory script does
    #[arg(long)]
    list: bool,
    /// Draw the tree of groups and hosts
    #[arg(long)]
    graph: bool,
    /// Print one host's variables
    #[arg(long)]
    host: Option<String>,
    /// Print YAML rather than JSON
    #[arg(short, long)]
    yaml: bool,
    /// Add variables to --graph
    #[arg(long)]
    vars: bool,
    /// Leave variables with the group that defines them
    #[arg(long)]
    export: bool,
    /// Write to this file rather than to stdout
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also read group_vars and host_vars from this folder [default: the working folder]
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if usize::from(args.list) + usize::from(args.graph) + usize::from(args.host.is_some()) != 1 {
        return Err(usage("give one of --list, --graph and --host"));
    }
    let mut project = args.project.load(false)?;
    let configured = settings::PLAYBOOK_DIR
        .get(&project.config)
        .unwrap_or(".".into());
    let playbook_dir =
        files::expand_home(args.playbook_dir.as_deref().unwrap_or(configured.as_ref()));
    project
        .inventory
        .set_playbook_dir(&playbook_dir, &project.templar)?;
    let listing = Listing {
        inventory: &project.inventory,
        export: args.export || settings::INVENTORY_EXPORT.is_on(&project.config),
        extra_vars: &project.extra_vars,
        limit: project.limit.map(|hosts| hosts.into_iter().collect()),
    };
    let dialect = project.templar.dialect();
    let text = match &args.host {
        None if args.graph => listing.graph(&args.group, args.vars)?,
        None if args.yaml => to_yaml(listing.nested()?),
        None => to_json(listing.flat(dialect)?),
        Some(pattern) => {
            let variables = listing.host(one_host(&project.inventory, pattern)?)?;
            match dialect {
                _ if args.yaml => to_yaml(variables),
                Dialect::V2_18 => to_json(listing.mark_data(variables)),
                _ => to_json(variables),
            }
        }
    };
    match &args.output {
        Some(path) => std::fs::write(files::expand_home(path), text)
            .attempt(|| format!("cannot write {}", path.display()))?,
        None => report::print(&text),
    }
    Ok(ExitCode::SUCCESS)
}

fn one_host(inventory: &Inventory, pattern: &str) -> Result<HostId> {
    match inventory.select(pattern)?[..] {
        [host] => Ok(host),
        ref hosts => {
            let count = hosts.len();
            let message = format!("--host needs one host, but `{pattern}` matches {count}");
            Err(usage(message))
        }
    }
}

fn to_json(map: Map) -> String {
    json::dump(&map.into(), json::NICE) + "\n"
}

fn to_yaml(map: Map) -> String {
    yaml::to_block(&map.into(), 2, true)
}
