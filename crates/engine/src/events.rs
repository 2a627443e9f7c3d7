//! All that happens in a run, on one channel.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};

use tokio::sync::oneshot;

use kspray_contract::Diff;
use kspray_data::{Error, Map, Place, Result, Value};
use kspray_host::floor::Floor;
use kspray_host::remote::{Prompter, Traffic};
use kspray_project::playbook::{Play, Task};
use kspray_project::vars::View;

pub struct TaskLabel {
    pub title: String,
    /// The module's short name, or `meta`, `include_tasks` or `include_role`.
    pub action: String,
    pub place: Option<Place>,
    pub is_handler: bool,
    /// Unless the step is the engine's own.
    pub task: Option<Arc<Task>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    Ok,
    Changed,
    Skipped,
    Failed,
    Unreachable,
}

/// How a task, or one item of its loop, ended on one host. Under `no_log` it is already censored.
pub struct Report {
    pub task: Arc<TaskLabel>,
    pub host: Arc<str>,
    pub delegate: Option<Arc<str>>,
    pub delegate_address: Option<String>,
    /// The item's label.
    pub item: Option<Value>,
    pub status: Status,
    pub result: Map,
    pub diffs: Vec<Diff>,
    /// The result is what the task is for, as with `debug`.
    pub show: bool,
    pub ignored: bool,
    /// Its items were reported one by one.
    pub looped: bool,
    /// An earlier run did this, and `--resume` did not repeat it.
    pub replayed: bool,
    /// Why it failed, when kspray and not the host found the fault.
    pub error: Option<Error>,
    /// Of the whole task, in its last report.
    pub floor: Floor,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub ok: usize,
    pub changed: usize,
    pub unreachable: usize,
    pub failed: usize,
    pub skipped: usize,
    pub rescued: usize,
    pub ignored: usize,
}

#[derive(Clone)]
pub struct Recap {
    pub hosts: BTreeMap<Arc<str>, Counts>,
    pub failed: Vec<Arc<str>>,
    pub unreachable: Vec<Arc<str>>,
    /// `max_fail_percentage` ended the playbook.
    pub lost_too_many: bool,
    pub custom: Map,
    pub traffic: Vec<(String, Traffic)>,
    /// What `--start-at-task` named, if no task matched.
    pub missed_task: Option<String>,
}

/// What callback plugins have set at the start of a play.
#[derive(Default)]
pub struct Amendments {
    pub play_variables: Map,
    /// By host.
    pub host_variables: Map,
    pub group_priorities: Map,
}

pub enum Event {
    PlaybookStarted {
        name: String,
        plays: Vec<Arc<Play>>,
    },
    PlayStarted {
        play: Arc<Play>,
        name: String,
        hosts: usize,
        /// What the play sees before it has a host.
        view: View,
    },
    NoHostsMatched,
    /// `in_lockstep` is false when each host goes at its own pace.
    TaskStarted {
        task: Arc<TaskLabel>,
        hosts: usize,
        in_lockstep: bool,
    },
    HostStarted {
        task: Arc<TaskLabel>,
        host: Arc<str>,
    },
    Retrying {
        task: Arc<TaskLabel>,
        host: Arc<str>,
        retries_left: u64,
        /// Of the attempt that failed.
        result: Map,
    },
    /// An `async` job was asked after.
    Polled(Report),
    Notified {
        handler: Arc<TaskLabel>,
        host: Arc<str>,
    },
    /// A line from a command that is still running.
    Output {
        task: Arc<TaskLabel>,
        host: Arc<str>,
        line: String,
    },
    ItemFinished(Report),
    HostFinished(Report),
    Included {
        task: Arc<TaskLabel>,
        what: String,
        hosts: Vec<Arc<str>>,
        item: Option<Value>,
    },
    /// A command for the debugger or `--step`, which may come from a pipe.
    ReadLine {
        prompt: String,
        answer: oneshot::Sender<Option<String>>,
    },
    Ask {
        question: String,
        secret: bool,
        answer: mpsc::Sender<Option<String>>,
    },
    /// The engine waits until the reporters have come this far. They may stop the run.
    CatchUp(oneshot::Sender<Result<Amendments>>),
    /// Failures have ended the playbook for every host.
    Aborted,
    Recap(Box<Recap>),
    /// Nothing follows.
    End,
}

#[derive(Clone)]
pub struct Events(mpsc::Sender<Event>);

impl Events {
    pub fn channel() -> (Events, mpsc::Receiver<Event>) {
        let (sender, receiver) = mpsc::channel();
        (Events(sender), receiver)
    }

    pub fn send(&self, event: Event) {
        // Hosts may still be winding down after the reporter has ended.
        let _ = self.0.send(event);
    }
}

impl Prompter for Events {
    fn ask(&self, question: &str, secret: bool) -> Option<String> {
        let (answer, answered) = mpsc::channel();
        self.send(Event::Ask {
            question: question.to_owned(),
            secret,
            answer,
        });
        answered.recv().ok().flatten()
    }
}

impl Report {
    pub fn new(task: &Arc<TaskLabel>, host: Arc<str>, status: Status, result: Map) -> Self {
        Self {
            task: task.clone(),
            host,
            delegate: None,
            delegate_address: None,
            replayed: false,
            item: None,
            status,
            result,
            diffs: Vec::new(),
            show: false,
            ignored: false,
            looped: false,
            error: None,
            floor: Floor::default(),
        }
    }
}

impl Status {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Unreachable)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Changed => "changed",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::Unreachable => "unreachable",
        }
    }
}

impl Counts {
    /// In the recap's order.
    pub fn columns(&self) -> [(&'static str, usize); 7] {
        [
            ("ok", self.ok),
            ("changed", self.changed),
            ("unreachable", self.unreachable),
            ("failed", self.failed),
            ("skipped", self.skipped),
            ("rescued", self.rescued),
            ("ignored", self.ignored),
        ]
    }
}
