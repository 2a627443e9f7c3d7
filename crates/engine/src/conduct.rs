//! What becomes of a module's changes: a plan records them, and a run checks, logs and makes them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use futures::future::BoxFuture;

use super::history::Scribe;
use super::items::HostTask;
use super::look_ahead::Relay;
use super::planning::{Asking, Planner, Warrant};
use super::result::{Ran, flag};
use super::target::Target;
use kspray_contract::declare::{About, Manner};
use kspray_contract::{Context, Executor};
use kspray_data::Result;
use kspray_host::platform::Seeds;
use kspray_host::remote::Session;
use kspray_host::{Answers, Changes, Reads};
use kspray_project::playbook::Task;

#[derive(Clone, Default)]
pub enum Intent {
    #[default]
    Run,
    Plan(Arc<Planner>),
    Apply(Arc<Warrant>),
}

pub struct Acting {
    relay: Arc<Relay>,
    scribe: Option<Arc<Scribe>>,
    /// With the task and its host.
    warrant: Option<(Arc<Warrant>, Arc<Task>, Arc<str>)>,
    seeds: Option<Arc<Seeds>>,
    /// Whether the module has said what it changes.
    has_told: AtomicBool,
}

impl HostTask {
    pub(super) fn acting(&self, relay: Arc<Relay>, target: &Target, no_log: bool) -> Arc<Acting> {
        let options = &self.batch.engine.options;
        let scribe = options.history.as_ref().map(|history| Scribe {
            history: history.clone(),
            host: self.name.clone(),
            task: self.label.clone(),
            target: target.clone(),
            no_log,
        });
        // Hosts that delegate to one would use up its sessions while they wait for the file.
        let may_share = target.delegate.is_none()
            && self.batch.members.len() >= Seeds::FEWEST_TAKERS
            && !(no_log || options.no_sharing);
        Arc::new(Acting {
            relay,
            scribe: scribe.map(Arc::new),
            warrant: match &options.intent {
                Intent::Apply(warrant) => {
                    Some((warrant.clone(), self.task.clone(), self.name.clone()))
                }
                _ => None,
            },
            seeds: may_share.then(|| self.batch.engine.seeds.clone()),
            has_told: AtomicBool::new(false),
        })
    }
}

impl Acting {
    /// Logs a task that did its work through the session, as a command does.
    pub(super) fn note_untold(&self, about: &About, ran: &Ran, context: &Context) {
        let has_acted = flag(&ran.result, "changed")
            && !context.check_mode
            && context.scope.templar().cue().has_come();
        if let Some(scribe) = self.scribe.as_ref().filter(|_| has_acted)
            && !(self.has_told.load(Ordering::Relaxed)
                || about.only_observes
                || about.manner == Manner::Computes)
            && let Ok(session) = (context.connect)()
        {
            scribe.note_untold(&session);
        }
    }
}

impl Executor for Acting {
    fn read(&self, reads: Reads, session: Session) -> BoxFuture<'_, Result<Answers>> {
        self.relay.read(reads, session)
    }

    fn apply(&self, mut changes: Changes, session: Session) -> BoxFuture<'_, Result<Answers>> {
        changes.seeds.clone_from(&self.seeds);
        Box::pin(async move {
            if let Some((warrant, task, host)) = &self.warrant {
                warrant.check(host, task, &changes).await?;
            }
            self.has_told.store(true, Ordering::Relaxed);
            self.relay
                .change(changes, session, self.scribe.clone())
                .await
        })
    }

    fn stand_aside(&self) -> Result<()> {
        self.relay.stand_aside()
    }
}

impl Executor for Asking {
    fn read(&self, reads: Reads, session: Session) -> BoxFuture<'_, Result<Answers>> {
        self.read(reads, session).boxed()
    }

    fn apply(&self, changes: Changes, session: Session) -> BoxFuture<'_, Result<Answers>> {
        self.record(changes, session).boxed()
    }

    fn stand_aside(&self) -> Result<()> {
        self.stand_aside()
    }

    fn is_behind_plan(&self, path: Option<&str>) -> bool {
        self.is_behind_plan(path)
    }
}
