//! `kspray exec`: one module on some hosts, without a playbook.

use std::path::PathBuf;
use std::process::ExitCode;

use super::launch::LaunchArgs;
use super::project::typed;
use crate::report;
use kspray_cluster::ClusterOptions;
use kspray_data::{Result, Source, Value, files, map, settings, yaml};

const EXAMPLES: &str = "Examples:
  kspray exec all -i hosts.ini -a uptime
  kspray exec web -b -m service -a 'name=nginx state=restarted'";

#[derive(Clone, Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ExecArgs {
    /// The hosts
    pattern: String,
    /// The module [default: command]
    #[arg(short, long, value_name = "MODULE")]
    module_name: Option<String>,
    /// Its arguments, as key=value words or JSON
    #[arg(short, long, allow_hyphen_values = true)]
    args: Option<String>,
    /// Print one line a host
    #[arg(short, long)]
    one_line: bool,
    /// Run as a job, for at most this long
    #[arg(short = 'B', long, value_name = "SECONDS")]
    background: Option<u32>,
    /// Ask after the job at least this often; 0 leaves it running
    #[arg(short = 'P', long, value_name = "SECONDS", requires = "background")]
    poll: Option<u32>,
    /// Give up on a host after this long
    #[arg(long, value_name = "SECONDS")]
    task_timeout: Option<u32>,
    /// Take group_vars, roles and files from this folder
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<PathBuf>,
    /// Also write each host's result to a file of its name in this folder
    #[arg(short, long, value_name = "FOLDER")]
    tree: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchArgs,
}

pub fn run(args: &ExecArgs) -> Result<ExitCode> {
    let project = args.launch.load(&[], false)?;
    if args.launch.list_hosts {
        let mut hosts = project.inventory.select(&args.pattern)?;
        if let Some(limit) = &project.limit {
            hosts.retain(|host| limit.contains(host));
        }
        let names: String = hosts
            .iter()
            .map(|host| format!("    {}\n", project.inventory.name(*host)))
            .collect();
        report::print(&format!("  hosts ({}):\n{names}", hosts.len()));
        return Ok(ExitCode::SUCCESS);
    }
    let module = (args.module_name.clone())
        .unwrap_or_else(|| settings::DEFAULT_MODULE_NAME.value(&project.config));
    let line =
        (args.args.clone()).unwrap_or_else(|| settings::DEFAULT_MODULE_ARGS.value(&project.config));
    if line.is_empty() && ["command", "shell", "raw", "script"].contains(&module.as_str()) {
        let is_playbook = args.pattern.ends_with(".yml") || args.pattern.ends_with(".yaml");
        let hint = if is_playbook {
            "a playbook is for `kspray run`"
        } else {
            "give it with -a"
        };
        return Err(super::usage(format!("`{module}` needs a command")).hint(hint));
    }
    let is_json =
        line.starts_with('{') && serde_json::from_str::<serde::de::IgnoredAny>(&line).is_ok();
    let arguments = if is_json {
        yaml::parse(Source::keep("-a", line, true))?
    } else {
        typed(&line).into()
    };
    let mut task = map! { module => arguments, "timeout" => args.task_timeout };
    if args.background.is_some() {
        task.merge(&map! { "async" => args.background, "poll" => args.poll });
    }
    let play = map! { "hosts" => &args.pattern, "gather_facts" => false, "tasks" => vec![Value::from(task)] };
    let configured = settings::PLAYBOOK_DIR.get(&project.config);
    let folder = args.playbook_dir.clone().or(configured.map(PathBuf::from));
    let folder = folder.unwrap_or(".".into());

    let (loader, _) = super::run::loader(&project, &ClusterOptions::default(), args.launch.check)?;
    let playbook = loader.lone_play(&play, &files::normalize(&folder))?;
    let mut launch = args.launch.prepare(&project)?;
    launch.report.ad_hoc = Some(report::AdHocOptions {
        one_line: args.one_line,
        tree: args.tree.clone(),
    });
    launch.keep_history(&project, format!("exec {}", args.pattern), None)?;
    launch
        .run(loader, &[playbook], |_, _| Ok(false))
        .map(ExitCode::from)
}
