//! Takes a module's requests. They wait here for look-ahead, or go out at once.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::history::{Scribe, Sent};
use kspray_data::Result;
use kspray_data::error::Attempt;
use kspray_host::remote::Session;
use kspray_host::{Answers, Changes, Reads, platform};
use kspray_template::Cue;

#[derive(Default)]
pub struct Relay(Mutex<State>, Cue);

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
    Change(Changes, Option<Arc<Scribe>>),
}

impl Wish {
    /// Logs a change that is about to be sent.
    pub async fn announce(&mut self, session: &Session) -> Option<Sent> {
        match self {
            Self::Change(changes, Some(scribe)) => scribe.announce(changes, session).await,
            _ => None,
        }
    }

    async fn send(&mut self, session: &Session) -> Result<Answers> {
        if let Self::Read(reads) = self {
            return platform::read(reads, session).await;
        }
        // That future is large, and most tasks change nothing.
        Box::pin(async {
            let sent = self.announce(session).await;
            let Self::Change(changes, _) = self else {
                unreachable!("reads have returned")
            };
            let result = platform::apply(changes, session).await;
            if let Some(sent) = sent {
                sent.conclude(&result, session).await;
            }
            result
        })
        .await
    }
}

impl Request {
    pub fn reads(&self) -> Option<&Arc<Reads>> {
        match &self.wish {
            Wish::Read(reads) => Some(reads),
            Wish::Change(..) => None,
        }
    }

    pub fn changes(&self) -> Option<&Changes> {
        match &self.wish {
            Wish::Read(_) => None,
            Wish::Change(changes, _) => Some(changes),
        }
    }

    pub fn answer(self, answers: Result<Answers>) {
        // The module's run may have been given up.
        let _ = self.reply.send(answers);
    }

    /// In a round trip of its own.
    pub async fn send(mut self) {
        let answers = self.wish.send(&self.session).await;
        self.answer(answers);
    }
}

impl Relay {
    pub fn new(cue: Cue) -> Arc<Self> {
        Arc::new(Self(Mutex::default(), cue))
    }

    pub fn closed() -> Arc<Self> {
        let relay = Self::default();
        relay.close();
        Arc::new(relay)
    }

    pub fn take(&self) -> Option<Request> {
        self.0.lock().waiting.take()
    }

    pub fn close(&self) {
        self.0.lock().is_closed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.0.lock().is_closed
    }

    async fn pass(&self, mut wish: Wish, session: Session) -> Result<Answers> {
        if self.is_closed() || self.0.lock().waiting.is_some() {
            self.stand_aside()?;
            return wish.send(&session).await;
        }
        let (reply, replied) = oneshot::channel();
        self.0.lock().waiting = Some(Request {
            session,
            wish,
            reply,
        });
        replied.await.attempt(|| "the request was dropped")?
    }

    pub fn read(&self, reads: Reads, session: Session) -> BoxFuture<'_, Result<Answers>> {
        self.pass(Wish::Read(reads.into()), session).boxed()
    }

    pub async fn change(
        &self,
        changes: Changes,
        session: Session,
        scribe: Option<Arc<Scribe>>,
    ) -> Result<Answers> {
        self.pass(Wish::Change(changes, scribe), session).await
    }

    /// The module is going to reach its host by itself. This fails if its turn has not come.
    pub fn stand_aside(&self) -> Result<()> {
        self.1.require()?;
        self.close();
        Ok(())
    }
}
