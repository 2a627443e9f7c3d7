//! Sends reads, and parses their answers.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::{Batch, Replies};
use crate::remote::Session;
use crate::{Answers, Content, Exists, Expansion, Look, Matches, Probe, Read, Reads, Status};
use kspray_data::Result;

/// The shell text of one kind of read.
pub trait Reading: Probe {
    fn add_to(&self, batch: &mut Batch);

    /// Takes one reply for each piece that `add_to` added.
    fn parse(&self, replies: &mut Replies) -> Result<Self::Seen>;
}

impl Reads {
    pub(super) fn add_to(&self, batch: &mut Batch) {
        self.list.iter().for_each(|read| read.add_to(batch));
    }

    pub(super) fn parse(&self, mut replies: Replies) -> Result<Answers> {
        let answers = self.list.iter().map(|read| read.parse(&mut replies));
        answers.try_collect().map(Answers)
    }

    /// A path with `$NAME` might name a variable that an earlier script has left.
    pub(super) fn are_tidy(&self) -> bool {
        let is_tidy = |read: &Read| match read {
            Read::Look(Look { path, .. })
            | Read::Status(Status { path, .. })
            | Read::Content(Content(path))
            | Read::Exists(Exists(path))
            | Read::Matches(Matches(path))
            | Read::Expansion(Expansion(path)) => !path.as_str().contains('$'),
            _ => false,
        };
        self.environment.is_empty() && self.list.iter().all(is_tidy)
    }

    fn batch(&self) -> Result<Batch> {
        let mut batch = Batch::new(&self.environment)?;
        batch.is_probe = true;
        batch.is_tidy = self.are_tidy();
        self.add_to(&mut batch);
        Ok(batch)
    }
}

/// One round trip.
pub async fn read(reads: &Reads, session: &Session) -> Result<Answers> {
    reads.parse(reads.batch()?.send(session, None).await?)
}

/// One round trip for all. Those that the host did not come to have no entry. The `coming` ones are
/// for tasks that may never run: they have none either unless they end within `patience`.
pub async fn read_with_coming(
    own: &[Arc<Reads>],
    coming: &[Arc<Reads>],
    patience: Duration,
    session: &Session,
) -> Result<[Vec<Result<Answers>>; 2]> {
    // One small look shares the programs of the coming ones, and so their limits.
    let is_small = |reads: &Reads| matches!(&reads.list[..], [Read::Look(it)] if !it.may_be_large);
    let only = match own {
        [only] if is_small(only) && !coming.is_empty() => only,
        _ => return read_apart(own, coming, patience, session).await,
    };
    let [_, mut ahead] = read_apart(&[], &[own, coming].concat(), patience, session).await?;
    let answers = match (!ahead.is_empty()).then(|| ahead.remove(0)) {
        Some(Ok(answers)) => Ok(answers),
        _ => read(only, session).await,
    };
    Ok([vec![answers], ahead])
}

async fn read_apart(
    own: &[Arc<Reads>],
    coming: &[Arc<Reads>],
    patience: Duration,
    session: &Session,
) -> Result<[Vec<Result<Answers>>; 2]> {
    let batches =
        |all: &[Arc<Reads>]| -> Result<Vec<_>> { all.iter().map(|it| it.batch()).collect() };
    let (first, then) = (batches(own)?, batches(coming)?);
    let (first, then) = (first.iter().collect_vec(), then.iter().collect_vec());
    let (replies, ahead) = Batch::send_ahead(&first, &then, patience, session).await?;
    Ok([(own, replies), (coming, ahead)].map(|(all, replies)| {
        let pairs = all.iter().zip(replies);
        pairs.map(|(reads, replies)| reads.parse(replies)).collect()
    }))
}
