//! `kspray run`: playbooks, the user's or built in.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use super::launch::{Launch, LaunchArgs};
use super::listing::Listing;
use super::project::Project;
use super::{usage, write_file};
use kspray_cluster as cluster;
use kspray_cluster::ClusterOptions;
use kspray_data::error::Attempt;
use kspray_data::settings::{self, Setting};
use kspray_data::{Error, Map, Result, files, map, warnings};
use kspray_engine::{Journal, Recap};
use kspray_project::playbook::{Loader, Playbook, TagFilter};

const EXAMPLES: &str = "Examples:
  kspray run -i inventory.yaml                    Bring up a Kubernetes cluster
  kspray run site.yml -i hosts.ini --check --diff  Show what a playbook would change
  kspray run site.yml -l web -t deploy -e v=1.4    Run part of it on some hosts";

#[derive(Clone, Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RunArgs {
    /// Playbook files, or the names of built-in playbooks [default: cluster]
    // A script that calls `ansible-playbook` with an empty variable must not build a cluster.
    #[arg(value_name = "PLAYBOOK", required = super::links::program().is_some(), default_values = super::links::program().map_or(&["cluster"][..], |_| &[]), hide_default_value = true)]
    pub playbooks: Vec<String>,
    /// Run only the tasks with these tags
    #[arg(short, long, value_delimiter = ',')]
    tags: Vec<String>,
    /// Leave out the tasks with these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    skip_tags: Vec<String>,
    /// Start at the first task of this name
    #[arg(long, value_name = "NAME")]
    start_at_task: Option<String>,
    /// Go on from where the same command failed or was killed
    #[arg(long, conflicts_with_all = ["check", "start_at_task", "step"])]
    resume: bool,
    /// Ask before each task
    #[arg(long)]
    step: bool,
    /// Run handlers also on hosts that failed
    #[arg(long)]
    force_handlers: bool,
    /// Take a host that fails, or a `serial` batch with one, back to where the run found it
    #[arg(long, conflicts_with_all = ["check", "resume"])]
    undo_on_failure: bool,
    /// Load the playbooks, and run nothing
    #[arg(long)]
    syntax_check: bool,
    /// Print the tasks, and run nothing
    #[arg(long)]
    list_tasks: bool,
    /// Print the tags, and run nothing
    #[arg(long)]
    list_tags: bool,
    #[command(flatten)]
    pub launch: LaunchArgs,
    #[command(flatten)]
    cluster: ClusterOptions,
}

/// The loader with every module, and the variables that the cluster kit gives to all hosts.
pub fn loader(
    project: &Project,
    options: &ClusterOptions,
    check_mode: bool,
) -> Result<(Loader, Map)> {
    let mut modules = cluster::registry(kspray_modules::all());
    let request = cluster::Request {
        options,
        inventory: &project.inventory,
        templar: &project.templar,
        extra_vars: &project.extra_vars,
        playbooks: &project.built_in,
        check_mode,
    };
    let variables = cluster::prepare(&request, &mut modules)?;
    Ok((project.loader(modules, &variables), variables))
}

/// Playbooks that are loaded, and all that is needed to walk them.
pub struct Ready {
    pub launch: Launch,
    pub loader: Loader,
    pub playbooks: Vec<Playbook>,
}

impl RunArgs {
    pub fn load(&self) -> Result<Project> {
        self.launch.load(&self.playbooks, false)
    }

    fn for_drill(&self) -> Result<Self> {
        let playbooks = match (self.cluster.drill, &self.playbooks[..]) {
            (false, all) => all.to_vec(),
            (true, [name]) if name == "restore" => vec!["restore-drill".into()],
            _ => return Err(usage("--drill goes with the playbook `restore`")),
        };
        Ok(Self {
            playbooks,
            ..self.clone()
        })
    }

    /// A flag that is given, and has no meaning for a plan.
    pub fn flag_for_runs_only(&self) -> Option<&'static str> {
        let flags = [
            (self.launch.check, "--check"),
            (self.resume, "--resume"),
            (self.step, "--step"),
            (self.cluster.drill, "--drill"),
            (self.syntax_check, "--syntax-check"),
            (self.launch.list_hosts, "--list-hosts"),
            (self.list_tasks, "--list-tasks"),
            (self.list_tags, "--list-tags"),
        ];
        flags.into_iter().find(|it| it.0).map(|it| it.1)
    }

    /// With `is_dry`, the cluster kit stores nothing.
    pub fn prepare(&self, project: &Project, is_dry: bool) -> Result<Ready> {
        let (mut loader, variables) = loader(project, &self.cluster, is_dry)?;
        let tags = |given: &[String], setting: Setting<Vec<String>>| {
            let configured = setting.get(&project.config).unwrap_or_default();
            let given = given.iter().map(|tag| tag.trim().to_owned());
            given.chain(configured).collect()
        };
        let filter = TagFilter {
            only: tags(&self.tags, settings::TAGS_RUN),
            skip: tags(&self.skip_tags, settings::TAGS_SKIP),
        };
        loader.tags = filter.clone();
        let playbooks = self.playbooks.iter().map(|name| loader.playbook(name));
        let playbooks = playbooks.collect::<Result<Vec<_>>>()?;
        let mut launch = self.launch.prepare(project)?;
        let run_tags = if filter.only.is_empty() {
            vec!["all".to_owned()]
        } else {
            filter.only.clone()
        };
        launch.store.write().magic.merge(
            &map! { "ansible_run_tags" => run_tags, "ansible_skip_tags" => filter.skip.clone() },
        );
        launch.store.write().magic.merge(&variables);
        for host in cluster::leaving(&project.built_in, &project.extra_vars) {
            let all = project.inventory.groups().get("all").cloned();
            if all.is_some_and(|all| all.one_or_many().contains(&host.as_str().into())) {
                *launch.engine.limit.get_or_insert("all".into()) += &format!(",!{host}");
            }
        }
        launch.engine.tags = filter;
        if self.list_tags && launch.engine.tags.only.is_empty() {
            launch.engine.tags.only = vec!["all".into(), "never".into()];
        }
        launch.engine.start_at_task.clone_from(&self.start_at_task);
        launch.engine.step = self.step;
        if self.force_handlers {
            launch.engine.keywords.insert("force_handlers", true);
        }
        Ok(Ready {
            launch,
            loader,
            playbooks,
        })
    }

    /// `verb` is the subcommand, for the history.
    pub fn launch_on(&self, project: &Project, ready: Ready, verb: &str) -> Result<ExitCode> {
        let Ready {
            mut launch,
            loader,
            playbooks,
        } = ready;
        let is_cluster = !project.built_in.is_empty();
        // A cluster goes back by its backups. Its old keys must not stay on the hosts.
        if !is_cluster {
            let mut plays = playbooks.iter().flat_map(|playbook| &playbook.plays);
            let folder = plays.next().map(|play| play.folder().to_owned());
            let command = format!("{verb} {}", self.playbooks.join(" "));
            launch.keep_history(project, command, folder)?;
        }
        launch.engine.undoes_failures = self.undo_on_failure;
        if self.undo_on_failure && launch.engine.history.is_none() {
            let why = if is_cluster {
                "the built-in playbooks keep no history"
            } else {
                "undo is turned off"
            };
            return Err(usage(format!("--undo-on-failure cannot work: {why}")));
        }
        let code = launch.run(loader, &playbooks, |playbook, recap| {
            if let Some(name) = &recap.missed_task {
                warnings::warn(
                    Error::new(format!("no task is named `{name}`"))
                        .note("`--start-at-task` sees only tasks that are imported, not included"),
                );
            }
            if is_cluster && recap.failed.len() + recap.unreachable.len() > 0 {
                cluster::advise(project.inventory.folder(), project.templar.keyring());
            }
            write_retry_file(playbook, recap, &project.config)?;
            let stats = recap.custom.get("_run");
            let goes_on = stats.and_then(|stats| stats.get(cluster::GOES_ON));
            Ok(Loader::built_in_playbook(&playbook.name).is_some()
                && goes_on.is_some_and(|it| it.is_truthy()))
        });
        code.map(ExitCode::from)
    }
}

pub fn run(args: &RunArgs) -> Result<ExitCode> {
    // Linters and editors read Ansible's own words in what this prints.
    if args.syntax_check {
        super::links::hand_over();
    }
    let args = &args.for_drill()?;
    let project = args.load()?;
    let built_in = &project.built_in;
    let is_own = |name: &String| Loader::built_in_playbook(name).is_none();
    if args.resume && !built_in.is_empty() && args.playbooks.iter().any(is_own) {
        let message =
            "a run that has a built-in playbook keeps no journal, so it cannot be resumed";
        let hint = "run it again without --resume: the built-in plays do only what is left";
        return Err(usage(message).hint(hint));
    }
    let listing = Listing {
        hosts: args.launch.list_hosts,
        tasks: args.list_tasks,
        tags: args.list_tags,
    };
    let only_looks = args.syntax_check || listing.hosts || listing.tasks || listing.tags;
    let mut ready = args.prepare(&project, args.launch.check || only_looks)?;
    if only_looks {
        let Ready {
            launch,
            loader,
            playbooks,
        } = ready;
        listing.print(&playbooks, &loader, &Arc::new(launch.store), &launch.engine)?;
        return Ok(ExitCode::SUCCESS);
    }
    let launch = &mut ready.launch;
    // The built-in playbooks find out for themselves what is left to do.
    if built_in.is_empty()
        && !args.launch.check
        && !args.step
        && args.start_at_task.is_none()
        && !args.undo_on_failure
    {
        let run = format!(
            "{:?}",
            (
                files::normalize(".".as_ref()),
                &args.playbooks,
                &project.sources,
                &project.limit_pattern,
                &launch.engine.tags.only,
                &launch.engine.tags.skip
            )
        );
        launch.journal = if args.resume {
            Journal::resume(&run, project.templar.keyring())?
        } else {
            Journal::start(&run, project.templar.keyring())
        };
    }
    args.launch_on(&project, ready, "run")
}

/// The hosts that failed, for `--limit @FILE`.
fn write_retry_file(playbook: &Playbook, recap: &Recap, config: &Map) -> Result<()> {
    let hosts: String = itertools::sorted(recap.failed.iter().chain(&recap.unreachable))
        .map(|host| format!("{host}\n"))
        .collect();
    if hosts.is_empty() || !settings::RETRY_FILES_ENABLED.is_on(config) {
        return Ok(());
    }
    let beside = files::normalize(Path::new(&playbook.name)).with_extension("retry");
    let folder = settings::RETRY_FILES_SAVE_PATH.get(config);
    let path = match (folder, beside.file_name()) {
        (Some(folder), Some(name)) => PathBuf::from(folder).join(name),
        _ => beside,
    };
    write_file(&path, hosts).attempt(|| format!("cannot write {}", files::shown(&path)))
}
