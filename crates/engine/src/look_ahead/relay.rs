//! Takes a module's requests. They wait here for look-ahead, or go out at once.

use std::sync::{Arc, Mutex, MutexGuard};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::oneshot;

use kspray_data::error::Attempt;
use kspray_data::{Result, bail, speculation};
use kspray_host::remote::Session;
use kspray_host::{Answers, Changes, Reads, platform};
use kspray_modules::Executor;

#[derive(Default)]
pub struct Relay(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: Option<Request>,
    /// Requests go out at once from here on.
    is_closed: bool,
}

/// The module waits until this is answered.
pub struct Request {
    pub session: Session,
    pub wish: Wish,
    reply: oneshot::Sender<Result<Answers>>,
}

pub enum Wish {
    Read(Arc<Reads>),
    Change(Changes),
}

impl Wish {
    async fn send(&self, session: &Session) -> Result<Answers> {
        match self {
            Self::Read(reads) => platform::read(reads, session).await,
            // That future is large, and most tasks change nothing.
            Self::Change(changes) => Box::pin(platform::apply(changes, session)).await,
        }
    }
}

impl Request {
    pub fn reads(&self) -> Option<&Arc<Reads>> {
        match &self.wish {
            Wish::Read(reads) => Some(reads),
            Wish::Change(_) => None,
        }
    }

    pub fn changes(&self) -> Option<&Changes> {
        match &self.wish {
            Wish::Read(_) => None,
            Wish::Change(changes) => Some(changes),
        }
    }

    pub fn answer(self, answers: Result<Answers>) {
        // The module's run may have been given up.
        let _ = self.reply.send(answers);
    }

    /// In a round trip of its own.
    pub async fn send(self) {
        let answers = self.wish.send(&self.session).await;
        self.answer(answers);
    }
}

impl Relay {
    pub fn closed() -> Arc<Self> {
        let relay = Self::default();
        relay.close();
        Arc::new(relay)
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

    async fn pass(&self, wish: Wish, session: Session) -> Result<Answers> {
        if self.is_closed() || self.state().waiting.is_some() {
            self.stand_aside()?;
            return wish.send(&session).await;
        }
        let (reply, replied) = oneshot::channel();
        self.state().waiting = Some(Request {
            session,
            wish,
            reply,
        });
        replied.await.attempt(|| "the request was dropped")?
    }
}

impl Executor for Relay {
    fn read(&self, reads: Reads, session: Session) -> BoxFuture<'_, Result<Answers>> {
        self.pass(Wish::Read(reads.into()), session).boxed()
    }

    fn apply(&self, changes: Changes, session: Session) -> BoxFuture<'_, Result<Answers>> {
        self.pass(Wish::Change(changes), session).boxed()
    }

    fn stand_aside(&self) -> Result<()> {
        if speculation::is_active() {
            speculation::spoil();
            bail!("the task's turn has not come");
        }
        self.close();
        Ok(())
    }
}
