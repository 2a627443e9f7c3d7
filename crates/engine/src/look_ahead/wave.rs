//! Runs a task, or many items of its loop, with one request for all probes and one for all writes.
//!
//! A wave ends before the first item that might have seen what an earlier one writes.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use itertools::Itertools;

use super::locked;
use super::reads::Reads;
use super::run::{Run, Stage};
use crate::Status;
use crate::items::{Frame, HostTask};
use crate::result::Ran;
use kspray_data::Map;
use kspray_data::speculation::{self, Mode};
use kspray_host::remote::is_overflow;
use kspray_modules::ahead::{Footprint, Footprints, Foresight, Request, Written};
use kspray_modules::host::{Batch, Replies};
use kspray_project::playbook::Action;

const MOST_ITEMS: usize = 1024;

/// How long the probes of coming tasks may take. Many hosts keep the controller busier.
const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_A_HOST: Duration = Duration::from_millis(20);

/// The host's shell holds a whole request in memory, several times over.
const LONGEST_REQUEST: usize = 1 << 20;

/// Gives the frame of the item that many places on, if there is one.
pub type Later<'a> = &'a (dyn Fn(usize) -> Option<Frame> + Sync);

/// The runs of one task on one host.
pub struct Waves<'a> {
    work: &'a HostTask,
    /// The results of the last wave that were not yet asked for.
    done: VecDeque<Ran>,
    /// How many more items may be probed in vain. After that, a wave is at most twice the last.
    spare: usize,
    last: usize,
}

struct Member<'a> {
    frame: Frame,
    run: Run<'a>,
    stage: Stage,
}

/// What the host said to a wave's probes.
#[derive(Default)]
struct Answers {
    replies: HashMap<String, Replies>,
    footprints: Vec<Option<Footprint>>,
}

impl<'a> Waves<'a> {
    pub fn new(work: &'a HostTask, items: usize) -> Self {
        Self {
            work,
            done: VecDeque::new(),
            spare: 2 * items,
            last: 1,
        }
    }

    /// The result of the next item, whose variables are `frame`.
    pub async fn next(&mut self, frame: &Frame, later: Later<'_>) -> Ran {
        let mut ran = self.result(frame, later).await;
        if let Some(deed) = ran.unnoted.take() {
            let journal = &self.work.batch.engine.journal;
            journal.note(self.work.host, frame.index, deed);
        }
        ran
    }

    async fn result(&mut self, frame: &Frame, later: Later<'_>) -> Ran {
        if let Some(ran) = self.done.pop_front() {
            return ran;
        }
        let work = self.work;
        let foresight = work.batch.engine.foresight(&work.task);
        if foresight != Foresight::Probing {
            let ran = work.attempt_if_due(frame.clone()).await;
            if foresight == Foresight::Opaque {
                speculation::outdate_reads();
            }
            return ran;
        }
        let mut first = self.begin(frame).await;
        if let Stage::Asks(request) = &first.stage
            && request.batch.is_probe()
        {
            self.done = self.wave(first, later).await;
            return self
                .done
                .pop_front()
                .expect("the first item is never put off");
        }
        let has_written = first.run.went_alone() || matches!(first.stage, Stage::Asks(_));
        while let Stage::Asks(request) = first.stage {
            request.send().await;
            first.stage = first.run.advance(Mode::Real).await;
        }
        if has_written {
            speculation::outdate_reads();
        }
        match first.stage {
            Stage::Done(ran) => ran,
            _ => unreachable!("real work is never spoiled"),
        }
    }

    async fn start(&self, frame: Frame, mode: Mode) -> Member<'a> {
        let mut run = Run::new(self.work.attempt_if_due(frame.clone()));
        let stage = run.advance(mode).await;
        Member { frame, run, stage }
    }

    /// Ends the item with what was read ahead, or else takes it to its first request.
    async fn begin(&self, frame: &Frame) -> Member<'a> {
        if self.work.reads(Reads::prune) {
            let mut trial = self.start(frame.clone(), Mode::Trial).await;
            let replies = match &trial.stage {
                Stage::Asks(request) => self.work.reads(|reads| reads.answer_to(request)),
                _ => None,
            };
            match (replies, trial.stage) {
                (_, Stage::Spoiled) => {}
                (Some(replies), Stage::Asks(request)) => {
                    request.answer(Ok(replies));
                    // Like a write, a failure must rest on a fresh read.
                    if let Stage::Done(ran) = trial.run.advance(Mode::Trial).await
                        && ran.status() != Status::Failed
                    {
                        self.work.reads(|reads| reads.note(1, false));
                        trial.stage = Stage::Done(ran);
                        return trial;
                    }
                    self.work.reads(|reads| reads.note(1, true));
                }
                (_, stage) => {
                    trial.stage = stage;
                    return trial;
                }
            }
        }
        self.start(frame.clone(), Mode::Real).await
    }

    async fn wave(&mut self, first: Member<'a>, later: Later<'_>) -> VecDeque<Ran> {
        let size = self.spare.max(2 * self.last).min(MOST_ITEMS);
        let register = Vec::from_iter(self.work.task.register.clone());
        let mut members = vec![first];
        while members.len() < size
            && let Some(frame) = later(members.len())
        {
            let member = self.start(frame.awaiting(&register), Mode::Trial).await;
            match (&member.stage, &members[0].stage) {
                (Stage::Done(_), _) => {}
                (Stage::Asks(own), Stage::Asks(first))
                    if own.batch.is_probe() && own.session.is_same(&first.session) => {}
                _ => break,
            }
            members.push(member);
        }
        let started = members.len();
        let answers = self.probe(&mut members, later(started).is_none()).await;
        let (results, has_written) = settle(members, answers).await;
        if has_written {
            speculation::outdate_reads();
        }
        (self.work).reads(|reads| reads.note(results.len(), has_written));
        self.last = results.len();
        self.spare = self.spare.saturating_sub(started - self.last);
        results
    }

    /// Sends the members' probes and, if the task ends with them, those of coming tasks.
    async fn probe(&self, members: &mut Vec<Member<'a>>, is_last: bool) -> Answers {
        let Stage::Asks(first) = &members[0].stage else {
            unreachable!("a wave starts with a probe")
        };
        let session = first.session.clone();
        // On the controller, one item's source may be another's destination.
        let footprints = match members.len() > 1 && !session.is_local() {
            true => self.work.footprints(members.iter().map(|it| &it.frame)),
            false => Footprints::default(),
        };
        let places = footprints.probe();
        let coming = if is_last {
            self.work.scout(&session)
        } else {
            Vec::new()
        };
        let mut own = Vec::new();
        for member in members.iter() {
            if let Stage::Asks(request) = &member.stage {
                own.push(&request.batch);
            }
        }
        own.extend(&places);
        let (keys, probes): (Vec<_>, Vec<_>) = keyed(own).into_iter().unzip();
        let (coming_keys, coming): (Vec<_>, Vec<_>) =
            keyed(coming.iter().collect()).into_iter().unzip();
        let patience = PATIENCE + PATIENCE_A_HOST * self.work.batch.members.len() as u32;
        let epoch = speculation::epoch();
        let (replies, ahead) = match Batch::send_ahead(&probes, &coming, patience, &session).await {
            Ok(both) => both,
            Err(error) => {
                let is_own_fault = probes.len() + coming.len() == 1 || !is_overflow(&error);
                members.truncate(1);
                let first = &mut members[0];
                if is_own_fault
                    && let Stage::Asks(request) =
                        std::mem::replace(&mut first.stage, Stage::Spoiled)
                {
                    request.answer(Err(error));
                    first.stage = first.run.advance(Mode::Real).await;
                }
                return Answers::default();
            }
        };
        let replies: HashMap<_, _> = keys.into_iter().zip(replies).collect();
        self.work.reads(|reads| {
            let mut ahead = ahead.into_iter();
            for key in coming_keys {
                match ahead.next() {
                    Some(replies) => reads.keep(key, &session, replies, epoch),
                    None => reads.give_up(key),
                }
            }
        });
        let places = places.and_then(|probe| replies.get(&probe.key()).cloned());
        Answers {
            footprints: places.map(|it| footprints.read(it)).unwrap_or_default(),
            replies,
        }
    }
}

/// Each different probe once, with its key.
fn keyed(probes: Vec<&Batch>) -> Vec<(String, &Batch)> {
    let all = probes.into_iter().map(|probe| (probe.key(), probe));
    all.unique_by(|(key, _)| key.clone()).collect()
}

/// Takes as many members to their end as the answers hold for. Also says whether any wrote.
async fn settle(members: Vec<Member<'_>>, answers: Answers) -> (VecDeque<Ran>, bool) {
    let mut results = Vec::new();
    let (mut held, mut writes) = (Vec::new(), Vec::new());
    let (mut written, mut has_written) = (Written::default(), false);
    for (index, Member { mut run, stage, .. }) in members.into_iter().enumerate() {
        let footprint = answers.footprints.get(index).and_then(Option::as_ref);
        let stage = match stage {
            Stage::Asks(_) if has_written && footprint.is_none_or(|it| written.touches(it)) => {
                break;
            }
            Stage::Asks(request) => {
                match answers.replies.get(&request.batch.key()) {
                    Some(replies) => request.answer(Ok(replies.clone())),
                    None if index == 0 => request.send().await,
                    None => break,
                }
                // While no write is held back, it is this item's turn.
                let mode = if has_written { Mode::Trial } else { Mode::Real };
                run.advance(mode).await
            }
            stage => stage,
        };
        match stage {
            Stage::Spoiled => break,
            Stage::Done(ran) => {
                results.push(Some(ran));
                if run.went_alone() {
                    has_written = true;
                    break;
                }
            }
            Stage::Asks(request) => {
                has_written = true;
                results.push(None);
                held.push((index, run));
                writes.push(request);
                let Some(footprint) = footprint else { break };
                written.add(footprint);
            }
        }
    }
    send_in_order(writes).await;
    for (index, run) in held {
        results[index] = Some(run.finish().await);
    }
    (results.into_iter().flatten().collect(), has_written)
}

/// In as few round trips as their size allows. One with input of its own goes alone.
async fn send_in_order(requests: Vec<Request>) {
    let (mut together, mut length) = (Vec::new(), 0);
    for request in requests {
        if request.input.is_some() || length > LONGEST_REQUEST {
            send_together(std::mem::take(&mut together)).await;
            length = 0;
        }
        if request.input.is_some() {
            request.send().await;
        } else {
            length += request.batch.script().len();
            together.push(request);
        }
    }
    send_together(together).await;
}

async fn send_together(requests: Vec<Request>) {
    let Some(first) = requests.first() else {
        return;
    };
    let batches: Vec<_> = requests.iter().map(|request| &request.batch).collect();
    let mut replies = Batch::send_all(&batches, &first.session)
        .await
        .map(Vec::into_iter);
    for request in requests {
        request.answer(match &mut replies {
            Ok(replies) => (replies.next())
                .ok_or_else(|| kspray_data::Error::new("the host's reply ended early")),
            Err(error) => Err(error.clone()),
        });
    }
}

impl HostTask {
    pub(super) fn reads<T>(&self, work: impl FnOnce(&mut Reads) -> T) -> T {
        work(
            locked(&self.batch.look_ahead.reads)
                .entry(self.host)
                .or_default(),
        )
    }

    fn footprints<'a>(&self, frames: impl Iterator<Item = &'a Frame>) -> Footprints {
        let mut footprints = Footprints::default();
        let inherited = &self.task.inherited;
        // The probe for footprints runs without the task's environment, which paths can use.
        let is_plain = |arguments: &Map| {
            inherited.module_defaults.is_empty()
                && (inherited.environment.is_empty()
                    || !arguments
                        .iter()
                        .any(|(_, it)| it.to_string().contains(['$', '~'])))
        };
        if let Action::Module(module) = &self.task.call.action {
            for frame in frames {
                let render = || self.task.call.render(Map::new(), &frame.scope).ok();
                let (arguments, is_spoiled) = speculation::run(Mode::Scout, render);
                footprints.add(
                    kspray_modules::definition(module),
                    arguments.filter(|it| !is_spoiled && is_plain(it)),
                );
            }
        }
        footprints
    }
}
