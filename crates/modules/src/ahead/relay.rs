//! Hands a module's requests to the engine, in place of sending them.

use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::oneshot;

use crate::host::{Batch, Input, Replies};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail, speculation};
use kspray_host::remote::Session;

tokio::task_local! {
    static CURRENT: Arc<Relay>;
}

#[derive(Default)]
pub struct Relay(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: Option<Request>,
    /// The module sends its own requests from here on.
    is_closed: bool,
}

/// The module waits until this is answered.
pub struct Request {
    pub session: Session,
    pub batch: Batch,
    pub input: Option<Input>,
    reply: oneshot::Sender<Result<Replies>>,
}

impl Request {
    pub fn answer(self, replies: Result<Replies>) {
        // The module's run may have been given up.
        let _ = self.reply.send(replies);
    }

    /// Sends it as the module would have.
    pub async fn send(self) {
        let replies = self.batch.send(&self.session, self.input.as_ref()).await;
        self.answer(replies);
    }
}

impl Relay {
    /// The requests of the modules that `work` runs come here.
    pub fn around<F: Future>(
        self: &Arc<Self>,
        work: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), work)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no panic while relaying")
    }

    pub fn take(&self) -> Option<Request> {
        self.state().waiting.take()
    }

    pub fn close(&self) {
        self.state().is_closed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.state().is_closed
    }

    /// The running module's relay, if it has one that can take a request.
    pub(crate) fn current() -> Option<Arc<Relay>> {
        CURRENT.try_with(Arc::clone).ok().filter(|relay| {
            let state = relay.state();
            !state.is_closed && state.waiting.is_none()
        })
    }

    pub(crate) async fn pass(
        &self,
        session: Session,
        batch: Batch,
        input: Option<Input>,
    ) -> Result<Replies> {
        let (reply, replied) = oneshot::channel();
        self.state().waiting = Some(Request {
            session,
            batch,
            input,
            reply,
        });
        replied.await.attempt(|| "the request was dropped")?
    }

    /// The running module wants its host to itself, which only real work may have.
    pub(crate) fn bypass() -> Result<()> {
        if speculation::is_active() {
            speculation::spoil();
            bail!("the task's turn has not come");
        }
        let _ = CURRENT.try_with(|relay| relay.close());
        Ok(())
    }
}
