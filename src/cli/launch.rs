//! What `run` and `exec` share: their flags, and driving the engine to its exit code.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tokio::signal::unix::{SignalKind, signal};

use super::connection::ConnectionArgs;
use super::project::{Project, ProjectArgs};
use super::usage;
use crate::report;
use kspray_data::{Error, Map, Result, Value, files, map, settings, warnings};
use kspray_engine as engine;
use kspray_engine::history::{Header, History};
use kspray_engine::{Engine, Event, Events, Gathering, Journal, Recap};
use kspray_project::playbook::{Loader, Playbook};
use kspray_project::vars::Store;

pub const FAILED: u8 = 2;
pub const UNREACHABLE: u8 = 4;
pub const INTERRUPTED: u8 = 99;

#[derive(Clone, Debug, clap::Args)]
pub struct LaunchArgs {
    #[command(flatten)]
    pub project: ProjectArgs,
    /// Change nothing; report what would change
    #[arg(short = 'C', long)]
    pub check: bool,
    /// Show how files change
    #[arg(short = 'D', long)]
    diff: bool,
    /// Work on at most this many hosts at once [default: all]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    forks: Option<u32>,
    /// Look for the project's own modules here too
    #[arg(short = 'M', long, value_name = "FOLDER", value_delimiter = ':')]
    module_path: Vec<PathBuf>,
    /// Forget all cached facts first
    #[arg(long)]
    flush_cache: bool,
    /// Print the hosts, and run nothing
    #[arg(long)]
    pub list_hosts: bool,
    /// How to show the run
    #[arg(
        long,
        value_name = "FORMAT",
        env = "KSPRAY_OUTPUT",
        default_value = "auto"
    )]
    output: report::Format,
    /// End with the slowest tasks and hosts, and each host's round trips and bytes
    #[arg(long)]
    profile: bool,
    /// Print the output of commands while they run
    #[arg(long)]
    follow: bool,
    /// Also write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a timeline of the run, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Ask hosts about one task or loop item at a time
    #[arg(long, env = "KSPRAY_NO_LOOK_AHEAD", value_parser = clap::builder::FalseyValueParser::new())]
    no_look_ahead: bool,
    /// Never let hosts behind a bastion pass large files to each other
    #[arg(long, env = "KSPRAY_NO_SHARING", value_parser = clap::builder::FalseyValueParser::new())]
    no_sharing: bool,
    #[command(flatten)]
    connection: ConnectionArgs,
    /// Passwords are asked once, also if the plays are walked twice.
    #[arg(skip)]
    connection_defaults: OnceLock<Map>,
}

/// A run, ready to start.
pub struct Launch {
    pub store: Store,
    pub engine: engine::Options,
    pub report: report::Options,
    pub journal: Journal,
    trace: Option<PathBuf>,
    config: Map,
}

impl LaunchArgs {
    pub fn load(&self, playbooks: &[String], for_cluster: bool) -> Result<Project> {
        let mut project = self.project.load_for(playbooks, for_cluster)?;
        let configured = settings::DEFAULT_MODULE_PATH.value(&project.config);
        let given = self.module_path.iter().map(|it| files::normalize(it));
        let folders = given.map(|it| it.display().to_string()).chain(configured);
        let name = settings::DEFAULT_MODULE_PATH.name;
        project.config.insert(name, folders.collect::<Value>());
        Ok(project)
    }

    pub fn prepare(&self, project: &Project) -> Result<Launch> {
        let config = &project.config;
        project.inventory.warn_if_empty();
        let configured = settings::DEFAULT_VERBOSITY.value(config) as u8;
        let verbosity = self.project.verbose.max(configured);
        let keywords = [
            ("strategy", settings::DEFAULT_STRATEGY.name),
            ("no_log", settings::DEFAULT_NO_LOG.name),
            ("timeout", settings::TASK_TIMEOUT.name),
            ("any_errors_fatal", settings::ANY_ERRORS_FATAL.name),
            ("force_handlers", settings::DEFAULT_FORCE_HANDLERS.name),
        ];
        let engine = engine::Options {
            check_mode: self.check,
            diff: self.diff || settings::DIFF_ALWAYS.is_on(config),
            verbosity,
            limit: project.limit_pattern.clone(),
            forks: self
                .forks
                .map(u64::from)
                .or(settings::DEFAULT_FORKS.get(config))
                .filter(|forks| *forks > 0)
                .map(|forks| forks as usize),
            gathering: gathering(config)?,
            keeps_invocations: settings::INJECT_INVOCATION.is_on(config),
            no_look_ahead: self.no_look_ahead,
            no_sharing: self.no_sharing,
            tolerate_missing_handlers: !settings::ERROR_ON_MISSING_HANDLER.value(config),
            keywords: keywords
                .into_iter()
                .filter_map(|(keyword, setting)| Some((keyword, config.get(setting)?)))
                .collect(),
            ..engine::Options::default()
        };
        let report = report::Options {
            format: self.output,
            verbosity,
            preface: match settings::CONFIG_FILE.get(config) {
                Some(file) => format!("Using {file} as config file"),
                None => "No config file found; using defaults".into(),
            },
            preface_to_stderr: settings::VERBOSE_TO_STDERR.is_on(config),
            logs_preface: verbosity > 0 || settings::LOG_VERBOSITY.value(config) > 0,
            check_mode: self.check,
            marks_check_mode: settings::CHECK_MODE_MARKERS.is_on(config),
            shows_starts: settings::SHOW_PER_HOST_START.is_on(config),
            hide_skipped: !settings::DISPLAY_SKIPPED_HOSTS.value(config),
            hide_ok: !settings::DISPLAY_OK_HOSTS.value(config),
            failures_to_stderr: settings::DISPLAY_FAILED_STDERR.is_on(config),
            hide_included: !settings::DISPLAY_INCLUDED_HOSTS.value(config),
            shows_arguments: settings::DISPLAY_ARGS_TO_STDOUT.is_on(config)
                && !settings::DEFAULT_NO_LOG.is_on(config),
            custom_stats: settings::SHOW_CUSTOM_STATS.is_on(config),
            diff_context: settings::DIFF_CONTEXT.value(config) as usize,
            profile: self.profile,
            log: settings::DEFAULT_LOG_PATH.get(config).map(PathBuf::from),
            follow: self.follow,
            junit: self.junit.clone(),
            summarise_changes: engine.check_mode && engine.diff,
            ..report::Options::default()
        };
        let mut store = project.store()?;
        store.connection_defaults = match self.connection_defaults.get() {
            Some(known) => known.clone(),
            None => self.connection.defaults(config)?,
        };
        self.connection_defaults
            .get_or_init(|| store.connection_defaults.clone());
        store.write().magic.merge(&map! {
            "ansible_check_mode" => engine.check_mode,
            "ansible_diff_mode" => engine.diff,
            "ansible_forks" => engine.forks.unwrap_or(5),
            "ansible_verbosity" => u32::from(verbosity),
        });
        if self.flush_cache {
            for host in project.inventory.hosts() {
                store.clear_facts(host);
            }
        }
        Ok(Launch {
            store,
            engine,
            report,
            journal: Journal::default(),
            trace: self.trace.clone(),
            config: config.clone(),
        })
    }
}

fn gathering(config: &Map) -> Result<Gathering> {
    match settings::DEFAULT_GATHERING.get(config).as_deref() {
        None | Some("implicit") => Ok(Gathering::Implicit),
        Some("explicit") => Ok(Gathering::Explicit),
        Some("smart") => Ok(Gathering::Smart),
        Some(other) => {
            let message = format!("`gathering` must be implicit, explicit or smart, not `{other}`");
            Err(usage(message).at(settings::DEFAULT_GATHERING.place(config)))
        }
    }
}

impl Launch {
    /// Logs the run's changes for `kspray undo`, unless a setting turns that off.
    pub fn keep_history(
        &mut self,
        project: &Project,
        command: String,
        playbook_folder: Option<PathBuf>,
    ) -> Result<()> {
        let word = std::env::var("KSPRAY_UNDO").ok();
        let is_on = match word.filter(|it| !it.is_empty()) {
            Some(word) => Value::from(word)
                .to_bool()
                .ok_or_else(|| usage("KSPRAY_UNDO must be true or false"))?,
            None => settings::KSPRAY_UNDO.value(&project.config),
        };
        let header = Header {
            folder: files::normalize(".".as_ref()),
            command,
            inventory: project.sources.clone(),
            playbook_folder,
        };
        self.engine.history = (is_on && !self.engine.check_mode).then(|| History::new(header));
        Ok(())
    }

    /// Runs the playbooks in turn. `after` sees the recap of each, and says whether to run it again.
    pub fn run(
        mut self,
        loader: Loader,
        playbooks: &[Playbook],
        after: impl Fn(&Playbook, &Recap) -> Result<bool>,
    ) -> Result<u8> {
        let (plugins, store) = (loader.templar().plugins(), Arc::new(self.store));
        let chosen = super::callbacks::choose(&self.config, plugins, &mut self.report);
        let callbacks = (!chosen.is_empty())
            .then(|| report::PythonCallbacks::start(loader.templar(), &chosen, &store))
            .transpose()?;
        self.engine.awaits_reporters = callbacks.is_some();
        self.engine.watch = self.report.follow;
        self.engine.shows_results = self.report.shows_results();
        let trace = self.trace.as_deref().map(report::Trace::start);
        let trace = trace.transpose()?;
        let history = self.engine.history.clone();
        let (events, received) = Events::channel();
        let reporter = report::follow(received, self.report, callbacks)?;
        let engine = Engine::new(loader, store, events.clone(), self.engine, self.journal);
        let code = super::block_on(async {
            let mut interrupt = signal(SignalKind::interrupt())?;
            let mut terminate = signal(SignalKind::terminate())?;
            let all = async {
                let mut left = playbooks;
                while let [playbook, rest @ ..] = left {
                    engine.run(playbook).await?;
                    let recap = engine.recap();
                    if !after(playbook, &recap)? {
                        left = rest;
                    }
                    let code = exit_code(&recap);
                    events.send(Event::Recap(Box::new(recap)));
                    if code != 0 {
                        return Ok(code);
                    }
                }
                Ok(0)
            };
            let all = async {
                let code = all.await;
                engine.finish_jobs().await;
                code
            };
            let code = tokio::select! {
                code = all => code,
                _ = interrupt.recv() => Ok(INTERRUPTED),
                _ = terminate.recv() => Ok(INTERRUPTED),
            };
            if matches!(code, Ok(INTERRUPTED)) {
                warnings::warn(Error::new(
                    "interrupted; ending the commands that still run (Ctrl-C again stops at once)",
                ));
                events.send(Event::Recap(Box::new(engine.recap())));
            }
            tokio::select! {
                () = engine.close() => code,
                _ = interrupt.recv() => Ok(INTERRUPTED),
            }
        });
        events.send(Event::End);
        // After an interruption the reporter may be waiting at a prompt for ever.
        reporter.finish(matches!(code, Ok(INTERRUPTED)));
        match code {
            Ok(0) => engine.journal().discard(),
            Ok(_) if engine.journal().is_kept() => {
                report::print_hint("the same command with --resume goes on from here")
            }
            _ => {}
        }
        history.inspect(|history| history.end(*code.as_ref().unwrap_or(&1)));
        trace.map(report::Trace::finish).transpose()?;
        code
    }
}

fn exit_code(recap: &Recap) -> u8 {
    match (recap.unreachable.len(), recap.failed.len()) {
        (1.., _) if !recap.lost_too_many => UNREACHABLE,
        (_, 1..) => FAILED,
        _ => 0,
    }
}
