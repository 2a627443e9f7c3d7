//! One run of a task's action, stepped from request to request.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use futures::future::BoxFuture;

use super::relay::{Relay, Request};
use crate::items::{Frame, HostTask};
use crate::result::Ran;
use kspray_data::{Text, Value};
use kspray_template::{Hosts, Scope, Trial, Variables};

pub struct Run<'a> {
    relay: Arc<Relay>,
    work: BoxFuture<'a, Ran>,
    /// Until its turn has come.
    trial: Option<Trial>,
}

#[allow(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub enum Stage {
    Done(Ran),
    Asks(Request),
    /// It cannot go on before its turn, and must be dropped.
    Spoiled,
}

impl Stage {
    pub fn reads(&self) -> Option<&Arc<kspray_host::Reads>> {
        match self {
            Self::Asks(request) => request.reads(),
            _ => None,
        }
    }
}

impl<'a> Run<'a> {
    pub fn new(task: &'a HostTask, frame: Frame) -> Self {
        let relay = Relay::new(frame.scope.templar().cue().clone());
        Self {
            work: Box::pin(task.attempt_if_due(frame, relay.clone())),
            relay,
            trial: None,
        }
    }

    /// Before its turn. `awaited` are the variables that earlier runs have yet to set, if there are such runs.
    pub fn early(task: &'a HostTask, mut frame: Frame, awaited: Option<&[Text]>) -> Self {
        let trial = Trial::default();
        frame.scope = frame.scope.on_trial(&trial);
        if let Some(names) = awaited {
            frame = frame.awaiting(names);
        }
        Self {
            trial: Some(trial),
            ..Self::new(task, frame)
        }
    }

    pub fn take_turn(&mut self) {
        self.trial = None;
    }

    pub async fn advance(&mut self) -> Stage {
        poll_fn(|context| {
            let mut step = || step(&mut self.work, &self.relay, context);
            match &self.trial {
                Some(trial) => trial.run(step).unwrap_or(Poll::Ready(Stage::Spoiled)),
                None => step(),
            }
        })
        .await
    }

    /// Whether it has reached its host by itself.
    pub fn went_alone(&self) -> bool {
        self.relay.is_closed()
    }

    pub async fn finish(self) -> Ran {
        self.relay.close();
        self.work.await
    }
}

fn step(work: &mut BoxFuture<Ran>, relay: &Relay, context: &mut Context) -> Poll<Stage> {
    match work.as_mut().poll(context) {
        Poll::Ready(ran) => Poll::Ready(Stage::Done(ran)),
        Poll::Pending => relay
            .take()
            .map_or(Poll::Pending, |it| Stage::Asks(it).into()),
    }
}

impl HostTask {
    /// How far the action gets without waiting, whatever its conditions.
    pub(super) fn first_stage(&self, frame: &Frame) -> Poll<Stage> {
        let relay = Relay::new(frame.scope.templar().cue().clone());
        let mut work: BoxFuture<_> = Box::pin(self.attempt(frame, relay.clone()));
        step(&mut work, &relay, &mut Context::from_waker(Waker::noop()))
    }

    /// The action, if the task's conditions hold.
    pub(super) async fn attempt_if_due(&self, frame: Frame, relay: Arc<Relay>) -> Ran {
        // Those of a task without a loop were tested before it started.
        let unmet =
            (self.task.each.as_ref()).and_then(|_| self.reason_to_skip(frame.index, &frame.scope));
        match unmet {
            Some(ran) => ran,
            None => self.attempt(&frame, relay).await,
        }
    }
}

impl Frame {
    /// The same variables, but using one of `names` before its turn spoils the work.
    pub(super) fn awaiting(self, names: &[Text]) -> Frame {
        let variables = Awaiting {
            below: self.scope.clone(),
            names: names.to_vec(),
        };
        Frame {
            scope: self.scope.templar().scope(Arc::new(variables)),
            ..self
        }
    }
}

struct Awaiting {
    below: Scope,
    names: Vec<Text>,
}

impl Variables for Awaiting {
    fn get(&self, name: &str) -> Option<Value> {
        if self.names.iter().any(|awaited| awaited.as_str() == name) {
            self.below.templar().cue().spoil();
        }
        self.below.variables().get(name)
    }

    fn names(&self) -> Vec<String> {
        let allowed = self.below.templar().cue().require();
        allowed.map_or(Vec::new(), |()| self.below.variables().names())
    }

    fn hosts(&self) -> Option<Arc<dyn Hosts>> {
        self.below.variables().hosts()
    }
}
