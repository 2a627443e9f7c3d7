//! What tasks do: one file a module, in families.

pub mod ahead;
pub mod bundle;
mod commands;
mod control;
pub mod declare;
mod facts;
pub mod files;
pub mod foreign;
pub mod host;
mod net;
mod packages;
mod registry;
mod rendered;
mod system;

use std::sync::Arc;

use futures::future::BoxFuture;

use crate::Result;
use crate::data::Map;
use crate::remote::Session;
use crate::template::Scope;

pub use commands::job::{JOB_GRACE, Jobs};
pub use registry::Registry;
pub use rendered::Rendered;

/// What nearly every module's file needs.
pub mod prelude {
    pub use super::declare::{
        About, Module, Moot, Others, Planned, Secret, Seen, choices, options,
    };
    pub use super::host::{
        Attributes, Content, Exists, Found, HostPath, Look, Mode, Plan, Program, Shell, Which,
        Write,
    };
    pub use super::{Context, Diff, Outcome};
    pub use crate::data::{Map, Text, Value};
    pub use crate::error::Attempt;
    pub use crate::remote::{Output, quote};
    pub use crate::{Error, Result, bail, map};
}

/// A module as the engine sees it.
pub trait Definition: Send + Sync {
    /// The short name.
    fn name(&self) -> &str;

    /// Its other names, short or fully qualified.
    fn aliases(&self) -> Vec<&str> {
        Vec::new()
    }

    /// What `kspray doc` prints.
    fn manual(&self) -> Option<declare::Manual> {
        None
    }

    /// The arguments as a result's `invocation` shows them: also by their main names, and with defaults.
    fn with_defaults(&self, _arguments: &Map) -> Option<Map> {
        None
    }

    /// Whether it takes a bare line, as `command` does. The line arrives as `_raw_params`, and only
    /// its declared options are picked out of it as `key=value`.
    fn is_free_form(&self) -> bool;

    /// Every option and alias; `None` if any name goes, as with `set_fact`.
    fn option_names(&self) -> Option<Vec<&str>>;

    /// Options that are expressions, which the engine leaves unrendered (`assert`'s `that`).
    fn expression_options(&self) -> &[&str];

    /// Checks arguments that are not yet rendered, before any connection: unknown options always,
    /// types and choices where the value is no template, and missing options if `complete`.
    fn check(&self, arguments: &Map, complete: bool) -> Result<()>;

    /// What it needs besides a shell, for `kspray check`. The error says what the controller lacks.
    fn needs(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// An error becomes the task's failure, with the error as `msg`.
    fn run<'a>(&'a self, arguments: Map, context: &'a Context) -> BoxFuture<'a, Result<Outcome>>;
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
    pub settings: Arc<dyn crate::connection::Settings + Send + Sync>,
    /// The `environment` keyword, for every program that the module runs.
    pub environment: Vec<(String, String)>,
    /// The `async` keyword: start the work as a job with this many seconds, and return its id.
    pub async_limit: Option<u64>,
    pub jobs: Jobs,
    pub rendered: Rendered,
    pub prompter: Arc<dyn crate::remote::Prompter>,
    /// Reads the connection settings, so that modules that need no host never do.
    pub connect: Connect,
    /// When the task is delegated, the way to its own host.
    pub connect_own: Option<Connect>,
}

impl Context {
    pub fn session(&self) -> Result<Session> {
        ahead::Relay::bypass()?;
        (self.connect)()
    }
}

/// What a module reports.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub changed: bool,
    pub failed: bool,
    pub skipped: bool,
    /// Result fields such as `msg` and `rc`. The engine adds `stdout_lines` and `stderr_lines`, and
    /// stores `ansible_facts` (named as Ansible returns them) as the host's facts.
    pub fields: Map,
    pub diffs: Vec<Diff>,
    /// What a control module asks of the engine.
    pub effects: Vec<Effect>,
}

impl Outcome {
    pub fn new(changed: bool, fields: Map) -> Self {
        Self {
            changed,
            fields,
            ..Self::default()
        }
    }

    pub fn unchanged(fields: Map) -> Self {
        Self::new(false, fields)
    }

    pub fn of_failure(error: &crate::Error) -> Self {
        let mut fields = error.fields.clone();
        fields.insert("msg", &error.message);
        Self {
            failed: true,
            ..Self::unchanged(fields)
        }
    }

    pub fn skipped(reason: &str) -> Self {
        Self {
            skipped: true,
            ..Self::unchanged(crate::map! { "msg" => reason })
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub before_header: String,
    pub after_header: String,
    pub before: String,
    pub after: String,
}

impl Diff {
    pub fn new(header: &str, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self {
            before_header: header.into(),
            after_header: header.into(),
            before: before.into(),
            after: after.into(),
        }
    }

    /// Says only that the file changes.
    pub fn concealed(self) -> Self {
        Self {
            before: String::new(),
            after: "(secret, not shown)\n".into(),
            ..self
        }
    }
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// Print the result's fields at any verbosity.
    Show,
    SetFacts {
        variables: Map,
        cacheable: bool,
    },
    IncludeVars(Map),
    AddHost {
        name: String,
        groups: Vec<String>,
        variables: Map,
    },
    GroupBy {
        group: String,
        parents: Vec<String>,
    },
    SetStats {
        data: Map,
        per_host: bool,
        aggregate: bool,
    },
}
