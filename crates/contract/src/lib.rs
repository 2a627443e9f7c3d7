//! What a module is: how it is declared, what it is told and what it answers.
//!
//! The engine and the cluster kit know modules only through this crate.

pub mod bundle;
mod context;
pub mod declare;
mod diff;
mod elsewhere;
pub mod extras;
pub mod job;
mod plan;
mod registry;
mod rendered;

use std::sync::Arc;

use futures::future::BoxFuture;

use kspray_data::{Map, Result, Value};
use kspray_project::playbook::{self, Signature};

pub use context::{Connect, Context, Executor};
pub use diff::{Diff, DiffForm};
pub use elsewhere::run_anywhere;
pub use job::{JOB_GRACE, Jobs};
pub use plan::Plan;
pub use registry::Registry;
pub use rendered::Rendered;

/// What nearly every module's file needs.
pub mod prelude {
    pub use super::context::Run as _;
    pub use super::declare::{
        About, Manner, Module, Moot, Others, Planned, Secret, Seen, choices, options,
    };
    pub use super::{Context, Diff, Outcome, Plan};
    pub use kspray_data::error::Attempt;
    pub use kspray_data::{Error, Result, bail, map};
    pub use kspray_data::{Map, Text, Value};
    pub use kspray_host::floor::Demand;
    pub use kspray_host::platform::{Query, tools};
    pub use kspray_host::remote::{Output, quote};
    pub use kspray_host::{
        Attributes, Content, Exists, Found, HostPath, Look, Mode, Program, Which, Write,
    };
}

/// A module as the engine sees it.
pub trait Definition: Signature {
    /// Its other names, short or fully qualified.
    fn aliases(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Of a module that is not built in, nothing is known.
    fn about(&self) -> &declare::About {
        const { &declare::About::new("", "") }
    }

    /// What `kspray doc` prints.
    fn manual(&self) -> Option<declare::Manual> {
        None
    }

    /// The arguments as a result's `invocation` shows them: also by their main names, and with defaults.
    fn with_defaults(&self, _arguments: &Map) -> Option<Map> {
        None
    }

    /// An error becomes the task's failure, with the error as `msg`.
    fn run<'a>(&'a self, arguments: Map, context: &'a Context) -> BoxFuture<'a, Result<Outcome>>;
}

pub fn bind(definition: Arc<dyn Definition>) -> playbook::Module {
    playbook::Module {
        signature: definition.clone(),
        body: Arc::new(definition),
    }
}

/// What runs a module that a task names.
pub fn definition(module: &playbook::Module) -> &dyn Definition {
    let definition: Option<&Arc<dyn Definition>> = module.body.downcast_ref();
    &**definition.expect("`bind` makes every module")
}

/// What a module reports.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub changed: bool,
    pub failed: bool,
    pub skipped: bool,
    /// Result fields such as `msg` and `rc`. The engine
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

    pub fn with_effect(mut self, effect: Effect) -> Self {
        self.effects.push(effect);
        self
    }

    pub fn failing(self) -> Self {
        Self {
            failed: true,
            ..self
        }
    }

    pub fn of_failure(error: &kspray_data::Error) -> Self {
        let mut fields = error.fields.clone();
        fields.insert("msg", &error.message);
        Self {
            failed: true,
            ..Self::unchanged(fields)
        }
    }

    /// The fields with the verdicts, as `register` stores them.
    pub fn result(&self) -> Map {
        let mut result = self.fields.clone();
        // In 2.18 an argument can still be a template, and `debug` hands it back.
        if let Some(message) = result.get_mut("msg") {
            *message = message.untrusted();
        }
        for (name, lines_name) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            if let Some(text) = result
                .get(name)
                .and_then(Value::as_str)
                .filter(|_| !result.contains(lines_name))
            {
                let lines = Value::from_iter(kspray_data::python::split_lines(text, false));
                result.insert(lines_name, lines);
            }
        }
        result.insert("changed", self.changed);
        result.insert("failed", self.failed);
        if self.skipped {
            result.insert("skipped", true);
        }
        result
    }

    pub fn skipped(reason: &str) -> Self {
        Self {
            skipped: true,
            ..Self::unchanged(kspray_data::map! { "msg" => reason })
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
