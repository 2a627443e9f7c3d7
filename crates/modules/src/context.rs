//! What a module knows of its task, and its way to the host.

use std::sync::Arc;

use futures::future::BoxFuture;

use crate::{Jobs, Rendered};
use kspray_data::{Map, Result};
use kspray_host::remote::{Output, Session};
use kspray_host::{Answers, Changes, Probe, Program, Reads};
use kspray_template::Scope;

/// The engine, which decides when a module's requests travel, and with which others.
pub trait Executor: Send + Sync {
    fn read(&self, reads: Reads, session: Session) -> BoxFuture<'_, Result<Answers>>;

    fn apply(&self, changes: Changes, session: Session) -> BoxFuture<'_, Result<Answers>>;

    /// The module is going to do what it cannot describe. This fails if its turn has not come.
    fn stand_aside(&self) -> Result<()>;
}

pub type Connect = Arc<dyn Fn() -> Result<Session> + Send + Sync>;

/// What one run of a module may use.
#[derive(Clone)]
pub struct Context {
    /// The task's host, as the inventory names it.
    pub host: Arc<str>,
    /// The task's variables, for templates and for finding files.
    pub scope: Scope,
    /// The facts of the host that the module runs on (the delegate, if any), without `ansible_`.
    pub facts: Map,
    pub check_mode: bool,
    pub diff: bool,
    pub verbosity: u8,
    pub no_log: bool,
    /// Whether a task or a report may read a successful result's fields. If not, those that cost work may be left out.
    pub is_result_read: bool,
    /// The `ansible_*` settings of the host that the module runs on.
    pub settings: Arc<dyn kspray_host::transport::Settings + Send + Sync>,
    /// The `environment` keyword, for every program that the module runs.
    pub environment: Vec<(String, String)>,
    /// The `async` keyword: start the work as a job with this many seconds, and return its id.
    pub async_limit: Option<u64>,
    /// The engine only wants to learn the first reads, and will not answer them.
    pub wants_only_reads: bool,
    pub engine: Arc<dyn Executor>,
    pub jobs: Jobs,
    pub rendered: Rendered,
    pub prompter: Arc<dyn kspray_host::remote::Prompter>,
    /// Reads the connection settings, so that modules that need no host never do.
    pub connect: Connect,
    /// When the task is delegated, the way to its own host.
    pub connect_own: Option<Connect>,
}

impl Context {
    /// One round trip, or none if the probe asks nothing.
    pub async fn probe<P: Probe>(&self, probe: &P) -> Result<P::Seen> {
        let reads = Reads::of(probe, &self.environment);
        probe.answer(&mut match reads.list.is_empty() {
            true => Answers::default(),
            false => self.engine.read(reads, (self.connect)()?).await?,
        })
    }

    /// For what is neither a read nor a change, such as a user's command.
    pub fn session(&self) -> Result<Session> {
        self.engine.stand_aside()?;
        (self.connect)()
    }
}

/// Runs a program at once, and in check mode too.
pub trait Run {
    /// Fails unless it succeeds.
    fn run(&self, context: &Context) -> impl Future<Output = Result<Output>> + Send;

    /// Whatever its status.
    fn output(&self, context: &Context) -> impl Future<Output = Result<Output>> + Send;
}

impl Run for Program {
    async fn run(&self, context: &Context) -> Result<Output> {
        self.succeeded(self.output(context).await?)
    }

    async fn output(&self, context: &Context) -> Result<Output> {
        self.send(&context.session()?, &context.environment).await
    }
}
