//! Runs plays on hosts, and tells what happens as events.

mod attempt;
mod batch;
mod conduct;
mod context;
mod debugger;
mod events;
mod flow;
mod gathering;
mod handlers;
pub mod history;
mod includes;
mod inputs;
mod items;
mod journal;
mod lockstep;
mod look_ahead;
mod loops;
mod meta;
pub mod planning;
mod play;
mod prompts;
mod record;
mod registering;
mod replay;
mod result;
mod state_folder;
mod target;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Semaphore;

pub use conduct::Intent;
pub use events::{Amendments, Counts, Event, Events, Recap, Report, Status, TaskLabel};
pub use journal::Journal;
pub use play::{hosts_of, layers_of};
pub use result::JUDGED_FAILED;
pub use target::HostSettings;

use kspray_contract::Jobs;
use kspray_data::{Error, Map, Result, warnings};
use kspray_host::remote::Pool;
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Loader, Playbook, TagFilter};
use kspray_project::vars::Store;
use kspray_template::{Dialect, Epoch};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gathering {
    /// In every play that does not decline.
    #[default]
    Implicit,
    /// Only in plays that ask.
    Explicit,
    /// As `Implicit`, but not for hosts whose facts are known.
    Smart,
}

#[derive(Clone, Default)]
pub struct Options {
    pub check_mode: bool,
    pub diff: bool,
    pub verbosity: u8,
    pub tags: TagFilter,
    /// The pattern of `--limit`.
    pub limit: Option<String>,
    pub forks: Option<usize>,
    pub gathering: Gathering,
    pub start_at_task: Option<String>,
    pub step: bool,
    /// Send commands' output as it comes.
    pub watch: bool,
    /// The report shows the fields of successful results.
    pub shows_results: bool,
    /// A task starts only once the reporters have handled all before it, as callback plugins expect.
    pub awaits_reporters: bool,
    /// The `inject_invocation` setting.
    pub keeps_invocations: bool,
    pub no_look_ahead: bool,
    pub no_sharing: bool,
    pub tolerate_missing_handlers: bool,
    /// What keywords such as `strategy`, `no_log` and `timeout` are when no play or task sets them.
    pub keywords: Map,
    pub intent: Intent,
    pub history: Option<Arc<history::History>>,
    pub undoes_failures: bool,
    /// The answers to `vars_prompt` by the prompt's place, for engines that run one playbook in turn.
    pub answers: Option<Arc<Mutex<HashMap<String, kspray_data::Value>>>>,
}

/// Why a host has left the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Loss {
    Failed,
    Unreachable,
}

#[derive(Default)]
struct Ledger {
    counts: HashMap<HostId, Counts>,
    lost: HashMap<HostId, Loss>,
    lost_too_many: bool,
    /// From `set_stats`, by host; the run's own are under `_run`.
    custom: Map,
    /// `--start-at-task`, until that task is reached.
    awaited_task: Option<String>,
    stepping: bool,
}

pub struct Engine {
    loader: Loader,
    store: Arc<Store>,
    pool: Pool,
    seeds: Arc<kspray_host::platform::Seeds>,
    jobs: Jobs,
    events: Events,
    options: Options,
    forks: Option<Arc<Semaphore>>,
    ledger: Mutex<Ledger>,
    journal: Journal,
    /// Held by the host that is in the debugger.
    debugger: tokio::sync::Mutex<()>,
}

impl Engine {
    pub fn new(
        loader: Loader,
        store: Arc<Store>,
        events: Events,
        options: Options,
        journal: Journal,
    ) -> Arc<Self> {
        let ledger = Ledger {
            awaited_task: options.start_at_task.clone(),
            stepping: options.step,
            ..Ledger::default()
        };
        Arc::new(Self {
            loader,
            store,
            seeds: Arc::default(),
            pool: Pool::new(Arc::new(events.clone())),
            jobs: Jobs::default(),
            events,
            forks: options.forks.map(|forks| Arc::new(Semaphore::new(forks))),
            options,
            ledger: Mutex::new(ledger),
            journal,
            debugger: Default::default(),
        })
    }

    fn dialect(&self) -> Dialect {
        self.loader.templar().dialect()
    }

    fn epoch(&self) -> &Epoch {
        self.loader.templar().epoch()
    }

    /// A host's failure is no error here; the recap tells of it.
    pub async fn run(self: &Arc<Self>, playbook: &Playbook) -> Result<()> {
        self.events.send(Event::PlaybookStarted {
            name: playbook.name.clone(),
            plays: playbook.plays.clone(),
        });
        self.await_reporters().await?;
        for play in &playbook.plays {
            if self.run_play(play).await?.is_break() {
                break;
            }
        }
        Ok(())
    }

    async fn await_reporters(&self) -> Result<Amendments> {
        if !self.options.awaits_reporters {
            return Ok(Amendments::default());
        }
        let (done, verdict) = tokio::sync::oneshot::channel();
        self.events.send(Event::CatchUp(done));
        verdict.await.unwrap_or(Ok(Amendments::default()))
    }

    /// Waits for the `async` jobs that would end with this process.
    pub async fn finish_jobs(&self) {
        if self.jobs.are_running() {
            let message =
                "waiting for `async` tasks of built-in modules, which cannot outlive the run";
            warnings::warn(Error::new(message));
            self.jobs.finish().await;
        }
    }

    /// Ends whatever still runs on the hosts.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    pub fn recap(&self) -> Recap {
        let ledger = self.ledger();
        let named = |(host, counts): (&HostId, &Counts)| (self.store.name(*host), *counts);
        let lost = |wanted: Loss| {
            let hosts = ledger.lost.iter().filter(|(_, loss)| **loss == wanted);
            itertools::sorted(hosts.map(|(host, _)| self.store.name(*host))).collect()
        };
        Recap {
            hosts: ledger.counts.iter().map(named).collect(),
            failed: lost(Loss::Failed),
            unreachable: lost(Loss::Unreachable),
            lost_too_many: ledger.lost_too_many,
            custom: ledger.custom.clone(),
            traffic: self.pool.traffic(),
            missed_task: ledger.awaited_task.clone(),
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock()
    }

    fn count(&self, host: HostId, change: impl FnOnce(&mut Counts)) {
        change(self.ledger().counts.entry(host).or_default());
    }

    /// A switch that only ansible.cfg or the command line sets.
    fn default_switch(&self, keyword: &str) -> bool {
        let value = self.options.keywords.get(keyword);
        value.and_then(|value| value.to_bool()).unwrap_or(false)
    }
}
