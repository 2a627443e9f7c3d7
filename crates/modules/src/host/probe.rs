//! Reads, as data. A tuple, `Vec` or `Option` of probes is a probe, and still one round trip.

use super::{Batch, HostPath, Input, Replies};
use crate::Context;
use crate::ahead::Relay;
use kspray_data::Result;
use kspray_host::remote::{Output, quote};

pub trait Probe: Send + Sync {
    type Seen: Send;

    fn ask(&self, batch: &mut Batch);

    /// Takes one reply for each piece that `ask` added.
    fn read(&self, replies: &mut Replies) -> Result<Self::Seen>;
}

impl Context {
    /// One round trip, or none if the probe asks nothing.
    pub async fn probe<P: Probe>(&self, probe: &P) -> Result<P::Seen> {
        let mut batch = Batch::new(self)?;
        probe.ask(&mut batch);
        probe.read(&mut self.send(batch.into_probe(), None).await?)
    }

    /// One round trip, with `input` as the stdin of the batch.
    pub async fn send(&self, batch: Batch, input: Option<&Input>) -> Result<Replies> {
        if batch.is_empty() {
            return Ok(batch.split(&Output::default()));
        }
        match Relay::current() {
            Some(relay) => relay.pass((self.connect)()?, batch, input.cloned()).await,
            None => batch.send(&self.session()?, input).await,
        }
    }
}

/// Our own shell text, whatever its status. It shares a shell with other probes, so it must not `exit`.
pub struct Shell(String);

impl Shell {
    pub fn new(script: impl Into<String>) -> Self {
        Self(script.into())
    }
}

impl Probe for Shell {
    type Seen = Output;

    fn ask(&self, batch: &mut Batch) {
        batch.add(&self.0);
    }

    fn read(&self, replies: &mut Replies) -> Result<Output> {
        replies.take()
    }
}

/// A file's bytes, if it exists. To change the file, use `Look`.
pub struct Content(HostPath);

impl Content {
    pub fn of(path: impl Into<HostPath>) -> Self {
        Self(path.into())
    }
}

impl Probe for Content {
    type Seen = Option<Vec<u8>>;

    fn ask(&self, batch: &mut Batch) {
        batch.add(&format!(
            "p={}; if [ -e \"$p\" ]; then printf +; cat \"$p\"; fi",
            self.0.word()
        ));
    }

    fn read(&self, replies: &mut Replies) -> Result<Self::Seen> {
        let printed = replies.stdout(|| format!("cannot read {}", self.0))?;
        Ok(printed.strip_prefix(b"+").map(Vec::from))
    }
}

/// Whether a path exists, following links. No fork.
pub struct Exists(HostPath);

impl Exists {
    pub fn at(path: impl Into<HostPath>) -> Self {
        Self(path.into())
    }
}

impl Probe for Exists {
    type Seen = bool;

    fn ask(&self, batch: &mut Batch) {
        batch.add(&format!("[ -e {} ]", self.0.word()));
    }

    fn read(&self, replies: &mut Replies) -> Result<bool> {
        Ok(replies.take()?.status == 0)
    }
}

/// Where a program is, in `PATH` or an `sbin` folder. No fork.
pub struct Which(String);

impl Which {
    pub fn is(program: impl Into<String>) -> Self {
        Self(program.into())
    }
}

impl Probe for Which {
    type Seen = Option<String>;

    fn ask(&self, batch: &mut Batch) {
        let sbin = super::program::SBIN;
        batch.add(&format!(
            "p=$PATH; PATH=$PATH:{sbin}; command -v -- {}; PATH=$p",
            quote(&self.0)
        ));
    }

    fn read(&self, replies: &mut Replies) -> Result<Self::Seen> {
        Ok(Some(super::text(&replies.take()?.stdout)).filter(|path| !path.is_empty()))
    }
}

impl<P: Probe> Probe for Option<P> {
    type Seen = Option<P::Seen>;

    fn ask(&self, batch: &mut Batch) {
        self.iter().for_each(|probe| probe.ask(batch));
    }

    fn read(&self, replies: &mut Replies) -> Result<Self::Seen> {
        self.as_ref().map(|probe| probe.read(replies)).transpose()
    }
}

impl<P: Probe> Probe for Vec<P> {
    type Seen = Vec<P::Seen>;

    fn ask(&self, batch: &mut Batch) {
        self.iter().for_each(|probe| probe.ask(batch));
    }

    fn read(&self, replies: &mut Replies) -> Result<Self::Seen> {
        self.iter().map(|probe| probe.read(replies)).collect()
    }
}

macro_rules! tuples {
    ($(($($probe:ident $index:tt),+))*) => {$(
        impl<$($probe: Probe),+> Probe for ($($probe,)+) {
            type Seen = ($($probe::Seen,)+);

            fn ask(&self, batch: &mut Batch) {
                $(self.$index.ask(batch);)+
            }

            fn read(&self, replies: &mut Replies) -> Result<Self::Seen> {
                Ok(($(self.$index.read(replies)?,)+))
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
