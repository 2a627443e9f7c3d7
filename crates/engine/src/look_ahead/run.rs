//! One run of a task's action, stepped from request to request.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use futures::future::BoxFuture;

use super::relay::{Relay, Request};
use crate::items::{Frame, HostTask};
use crate::result::Ran;
use kspray_data::speculation::{self, Mode};
use kspray_data::{Text, Value};
use kspray_template::{Hosts, Scope, Variables};

pub struct Run<'a> {
    relay: Arc<Relay>,
    work: BoxFuture<'a, Ran>,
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
    pub fn new<F: Future<Output = Ran> + Send + 'a>(work: impl FnOnce(Arc<Relay>) -> F) -> Self {
        let relay = Arc::<Relay>::default();
        let work = Box::pin(work(relay.clone()));
        Self { relay, work }
    }

    fn poll(&mut self, mode: Mode, context: &mut Context) -> Poll<Stage> {
        match speculation::run(mode, || self.work.as_mut().poll(context)) {
            (_, true) => Poll::Ready(Stage::Spoiled),
            (Poll::Ready(ran), _) => Poll::Ready(Stage::Done(ran)),
            (Poll::Pending, _) => match self.relay.take() {
                Some(request) => Poll::Ready(Stage::Asks(request)),
                None => Poll::Pending,
            },
        }
    }

    pub async fn advance(&mut self, mode: Mode) -> Stage {
        poll_fn(|context| self.poll(mode, context)).await
    }

    /// How far it gets without waiting.
    pub fn scout(mut self) -> Stage {
        match self.poll(Mode::Scout, &mut Context::from_waker(Waker::noop())) {
            Poll::Ready(stage) => stage,
            Poll::Pending => Stage::Spoiled,
        }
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

impl HostTask {
    /// The action, if the task's conditions hold.
    pub(super) async fn attempt_if_due(&self, frame: Frame, relay: Arc<Relay>) -> Ran {
        // Those of a task without a loop were tested before it started.
        let unmet = (self.task.each.as_ref()).and_then(|_| self.reason_to_skip(&frame));
        match unmet {
            Some(ran) => ran,
            None => self.attempt(&frame, relay).await,
        }
    }
}

impl Frame {
    /// The same variables, but using one of `names` spoils speculative work.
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
            speculation::spoil();
        }
        self.below.variables().get(name)
    }

    fn names(&self) -> Vec<String> {
        if speculation::is_active() {
            speculation::spoil();
            return Vec::new();
        }
        self.below.variables().names()
    }

    fn hosts(&self) -> Option<Arc<dyn Hosts>> {
        self.below.variables().hosts()
    }
}
