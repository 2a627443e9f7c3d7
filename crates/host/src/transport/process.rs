//! A process on a host, whatever carries it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::AsyncWrite;
use tokio::sync::{Notify, mpsc};
use tokio_util::io::InspectWriter;

use super::{Counters, count};
use kspray_data::{Error, Result};

/// A daemon can hold a process's output open. After the exit, this much silence ends it.
pub(super) const LINGER: Duration = Duration::from_secs(2);

pub type Input = Box<dyn AsyncWrite + Send + Unpin>;

pub struct Process {
    pub input: Input,
    pub events: Events,
}

pub enum Event {
    Stdout(Bytes),
    Stderr(Bytes),
    Exit(i32),
}

type Stage = Box<dyn FnMut(Event, &mut VecDeque<Event>) + Send>;

/// A process's output, ending in its exit or in why it was lost. Dropping it hangs up.
pub struct Events {
    receiver: mpsc::Receiver<Result<Event>>,
    stages: Vec<Stage>,
    ready: VecDeque<Event>,
    ended: bool,
    termination: Arc<Notify>,
}

/// The carrier's end of a `Process`.
pub(super) struct Carried {
    pub events: mpsc::Sender<Result<Event>>,
    /// Asks the carrier to signal the process.
    pub termination: Arc<Notify>,
}

impl Process {
    pub(super) fn new(input: impl AsyncWrite + Send + Unpin + 'static) -> (Self, Carried) {
        let (sender, receiver) = mpsc::channel(8);
        let termination = Arc::new(Notify::new());
        let events = Events {
            termination: termination.clone(),
            receiver,
            stages: Vec::new(),
            ready: VecDeque::new(),
            ended: false,
        };
        let input = Box::new(input);
        let carried = Carried {
            events: sender,
            termination,
        };
        (Self { input, events }, carried)
    }

    pub(super) fn counted(self, counters: &Arc<Counters>) -> Self {
        let (sent, received) = (counters.clone(), counters.clone());
        let input = InspectWriter::new(self.input, move |bytes| {
            count(&sent.bytes_sent, bytes.len())
        });
        let events = self.events.flat_map(move |event, events| {
            if let Event::Stdout(bytes) | Event::Stderr(bytes) = &event {
                count(&received.bytes_received, bytes.len());
            }
            events.push_back(event);
        });
        Self {
            input: Box::new(input),
            events,
        }
    }
}

impl Events {
    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Event> {
        loop {
            if let Some(event) = self.ready.pop_front() {
                return Ok(event);
            }
            let received = self.receiver.recv().await;
            let event =
                received.unwrap_or_else(|| Err(Error::unreachable("the connection was closed")));
            self.ended = matches!(event, Err(_) | Ok(Event::Exit(_)));
            self.ready.push_back(event?);
            for stage in &mut self.stages {
                for event in std::mem::take(&mut self.ready) {
                    stage(event, &mut self.ready);
                }
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub fn put_back(&mut self, event: Event) {
        self.ready.push_front(event);
    }

    /// Discards output until the process ends.
    pub async fn drain(&mut self) {
        while !self.ended {
            let _ = self.next().await;
        }
    }

    /// Has the carrier end the process, and waits for that.
    pub async fn terminate(&mut self) {
        self.termination.notify_one();
        self.drain().await;
    }

    /// Replaces each coming event with those that `stage` pushes.
    pub fn flat_map(
        mut self,
        stage: impl FnMut(Event, &mut VecDeque<Event>) + Send + 'static,
    ) -> Self {
        self.stages.push(Box::new(stage));
        self
    }
}
