//! What a module knows of its task, and its way to the host.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::BoxFuture;

use crate::{Jobs, Rendered};
use kspray_data::{Map, Result};
use kspray_host::remote::{Output, Session};
use kspray_host::{
    Answers, Change, Changes, Direction, Packages, Probe, Program, Reads, Source, Wording,
};
use kspray_template::{Dialect, Scope};

/// The engine, which decides when a module's requests travel, and with which others.
pub trait Executor: Send + Sync {
    fn read(&self, reads: Reads, session: Session) -> BoxFuture<'_, Result<Answers>>;

    fn apply(&self, changes: Changes, session: Session) -> BoxFuture<'_, Result<Answers>>;

    /// The module is going to do what it cannot describe. This fails if its turn has not come.
    fn stand_aside(&self) -> Result<()>;

    /// Whether the host lacks changes that a plan has taken as made: at this path, or at all.
    fn is_behind_plan(&self, _path: Option<&str>) -> bool {
        false
    }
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
    /// In check mode, the engine still takes changes. It only records them, and later reads show them.
    pub is_planning: bool,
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

    pub fn dialect(&self) -> Dialect {
        self.scope.templar().dialect()
    }

    pub fn config(&self) -> &Map {
        self.scope.templar().config()
    }

    /// A file of the controller's, to be sent.
    pub fn load(&self, path: &Path, decrypts: bool) -> Result<Source> {
        Source::of_file(path, decrypts.then(|| self.scope.templar().keyring()))
    }

    /// Finds the task's source among the project's `files`.
    pub fn source(&self, name: &str) -> Result<PathBuf> {
        let insists = self.dialect().insists_on_sources();
        (self.scope.find("files", name)).map_err(|error| error.final_if(insists))
    }

    /// Whether a read shows the changes that came before it.
    pub fn sees_changes(&self) -> bool {
        !self.check_mode || self.is_planning
    }

    /// Gives the output of the package manager, whatever its status. In check mode its program must be a
    /// trial run, from whose output `foresee` completes the change and tells whether there is one.
    pub async fn transact(
        &self,
        mut packages: Packages,
        foresee: impl FnOnce(&Output, &mut Packages) -> bool,
    ) -> Result<Output> {
        if !self.check_mode {
            let mut answers = self.hand_over(Change::Packages(packages)).await?;
            return Program::default().answer(&mut answers);
        }
        let output = packages.program.output(self).await?;
        if self.is_planning && foresee(&output, &mut packages) {
            self.hand_over(Change::Packages(packages)).await?;
        }
        Ok(output)
    }

    /// Tells a plan what a real run would do here without describing it.
    pub async fn foretell(&self, direction: Direction, text: impl Into<String>) -> Result<()> {
        if self.is_planning {
            let text = text.into();
            self.hand_over(Change::Foretold(Wording { direction, text }))
                .await?;
        }
        Ok(())
    }

    async fn hand_over(&self, change: Change) -> Result<Answers> {
        let changes = Changes::new(vec![change], Reads::of(&None::<Program>, &self.environment));
        self.engine.apply(changes, (self.connect)()?).await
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
