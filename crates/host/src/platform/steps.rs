//! Applies changes, in as few round trips as they allow.

use itertools::Itertools;

use super::keep::LateNote;
use super::new_files::NewFile;
use super::{Batch, Race, Replies, Seeds};
use crate::remote::{Output, Session};
use crate::{Answer, Answers, Change, Changes, Filling, Input, Program, failure};
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Result};

/// The host's shell holds a whole request in memory, several times over.
pub(super) const LONGEST_REQUEST: usize = 1 << 20;

const ASIDE: &str = "cannot note the change for undo";

pub(super) struct Steps {
    environment: Vec<(String, String)>,
    earlier: Vec<Step>,
    last: Request,
    /// That of the latest piece, if there is one.
    attempt: Option<String>,
    has_changed: bool,
    pub(super) late_notes: Vec<LateNote>,
}

enum Step {
    Request(Request),
    Run(Program),
    /// Its output is an answer, whatever its status.
    Ask(Program),
}

/// The pieces of one round trip.
struct Request {
    batch: Batch,
    /// Each with whether the host has changed by then.
    attempts: Vec<(String, bool)>,
    input: Option<Input>,
}

impl Request {
    fn new(environment: &[(String, String)]) -> Result<Self> {
        let mut batch = Batch::new(environment)?;
        batch.follows_probe = true;
        Ok(Self {
            batch,
            attempts: Vec::new(),
            input: None,
        })
    }

    /// Returns the replies that follow those of the changes.
    fn check(&self, mut replies: Replies) -> Result<Replies> {
        for (attempt, has_changed) in &self.attempts {
            if replies.finished.pop_front().is_none() {
                let race = Race::error(attempt, &replies.rest, *has_changed);
                return Err(race.unwrap_or_else(|| failed_step(attempt, &replies.rest)));
            }
        }
        Ok(replies)
    }

    async fn send(&self, session: &Session) -> Result<Replies> {
        self.check(self.batch.send(session, self.input.as_ref()).await?)
    }
}

/// Playbooks look for Ansible's words about an unknown owner.
fn failed_step(attempt: &str, output: &Output) -> Error {
    let said = crate::text(&output.stderr);
    let says = |word, kind| said.contains(&format!("chown: {word} {kind}"));
    let lacks = |kind| says("invalid", kind) || says("unknown", kind);
    let cause = match (lacks("user"), lacks("group")) {
        (true, _) => ": chown failed: failed to look up user",
        (_, true) => ": chgrp failed: failed to look up group",
        _ => "",
    };
    failure(format!("{attempt}{cause}"), output)
}

impl Steps {
    fn new(environment: &[(String, String)]) -> Result<Self> {
        Ok(Self {
            environment: environment.into(),
            earlier: Vec::new(),
            last: Request::new(environment)?,
            attempt: None,
            has_changed: false,
            late_notes: Vec::new(),
        })
    }

    async fn of(changes: &Changes, session: &Session) -> Result<Self> {
        let mut steps = Self::new(&changes.then.environment)?;
        let mut keep = changes.keep.clone();
        for change in &changes.list {
            let afterwards = match &mut keep {
                Some(keep) => steps.keep(change, keep).await?,
                None => String::new(),
            };
            steps.add(change, changes.seeds.as_deref(), session).await?;
            if !afterwards.is_empty() {
                steps.aside(&afterwards);
            }
        }
        changes.then.add_to(&mut steps.last.batch);
        steps.last.batch.is_tidy = changes.then.are_tidy() && changes.list.iter().all(is_tidy);
        Ok(steps)
    }

    async fn add(
        &mut self,
        change: &Change,
        seeds: Option<&Seeds>,
        session: &Session,
    ) -> Result<()> {
        match change {
            Change::File(write) => {
                let brought = match seeds {
                    Some(seeds) => Box::pin(seeds.bring(write, session)).await,
                    None => None,
                };
                self.write(write, brought.as_deref())?;
            }
            Change::Bundle {
                site,
                entries,
                validate,
                backups,
            } => {
                (self.install(site, entries, validate.as_deref(), backups, session)).await?;
            }
            Change::Touch { before, attributes } => self.touch(before, attributes),
            Change::Folders {
                path, attributes, ..
            } => self.make_folders(path, attributes),
            Change::Link {
                before,
                target,
                is_hard,
                attributes,
            } => self.link(before, target, *is_hard, attributes),
            Change::Remove(paths) => self.remove(paths),
            Change::Attributes(paths) => self.adjust(paths),
            Change::Times {
                before,
                modified,
                accessed,
            } => self.set_times(&before.path, *modified, *accessed),
            Change::Service { name, init, turn } => self.turn(name, init, *turn)?,
            Change::Reload {
                manager,
                scope,
                is_reexec,
            } => self.reload(*manager, *scope, *is_reexec),
            Change::Packages(packages) => {
                self.end_request();
                self.earlier.push(Step::Ask(packages.program.clone()));
            }
            Change::User(change) => {
                // usermod and userdel refuse a user who has processes, and an open shell would keep its old groups.
                session.close_shells_of(&change.name).await;
                self.user(change);
            }
            Change::Group(change) => self.group(change),
            Change::Foretold(_) => {}
            Change::Undoing(undoing) => self.undo(undoing),
            Change::Program(program) => self.run(program.clone()),
            Change::Opaque(it) => match &it.claim {
                Some(claim) => self.shell_claiming(&it.attempt, claim, &it.script),
                None => self.shell(&it.attempt, &it.script),
            },
        }
        Ok(())
    }

    /// Shell text that fails if its last command does. `attempt` starts the error.
    pub fn shell(&mut self, attempt: impl Into<String>, script: impl AsRef<str>) {
        let attempt = attempt.into();
        // The pieces of one write share their attempt, and only the last changes anything.
        self.has_changed |= (self.attempt.replace(attempt.clone())).is_some_and(|it| it != attempt);
        // Each reply wakes the SSH server and the controller, so pieces share one where they can.
        let shares = |(last, _): &mut (String, bool)| *last == attempt || last == ASIDE;
        if self.last.attempts.pop_if(shares).is_some() {
            self.last.batch.prolong_step();
        }
        self.last.batch.add_step(script.as_ref());
        self.last.attempts.push((attempt, self.has_changed));
    }

    pub fn shell_each(&mut self, attempt: &str, scripts: Vec<String>) {
        for script in scripts {
            self.shell(attempt, script);
        }
    }

    /// Shell text that always succeeds, and counts as no change.
    pub fn aside(&mut self, script: &str) {
        self.last.batch.add_step(script);
        self.last.attempts.push((ASIDE.into(), self.has_changed));
    }

    /// As `shell`, with `input` streamed to its stdin.
    pub fn feed(&mut self, attempt: &str, script: String, input: impl Into<Input>) {
        if self.last.input.is_some() {
            self.end_request();
        }
        self.shell(attempt, script);
        self.last.input = Some(input.into());
    }

    pub fn run(&mut self, program: Program) {
        self.end_request();
        self.earlier.push(Step::Run(program));
        self.has_changed = true;
    }

    fn end_request(&mut self) {
        if !self.last.attempts.is_empty() {
            let next = Request::new(&self.environment).expect("it was accepted before");
            let ended = std::mem::replace(&mut self.last, next);
            self.earlier.push(Step::Request(ended));
        }
    }

    fn can_share(&self) -> bool {
        self.earlier.is_empty() && self.last.input.is_none() && self.late_notes.is_empty()
    }

    async fn send(&self, changes: &Changes, session: &Session) -> Result<Answers> {
        let answers = self.send_steps(changes, session).await;
        if !matches!(&answers, Err(error) if error.kind == Kind::Unreachable) {
            for note in &self.late_notes {
                // As with all notes, a failure is not the change's.
                let _ = note.send(session).await;
            }
        }
        answers
    }

    async fn send_steps(&self, changes: &Changes, session: &Session) -> Result<Answers> {
        let mut answers = Answers::default();
        for step in &self.earlier {
            match step {
                Step::Request(request) => drop(request.send(session).await?),
                Step::Run(program) => {
                    program.succeeded(program.send(session, &self.environment).await?)?;
                }
                Step::Ask(program) => {
                    let output = program.send(session, &self.environment).await?;
                    answers.0.push_back(Answer::Program(output.into()));
                }
            }
        }
        if !self.last.attempts.is_empty() || !changes.then.list.is_empty() {
            let replies = self.last.send(session).await?;
            answers.0.extend(changes.then.parse(replies)?.0);
        }
        Ok(answers)
    }
}

/// Whether its shell text is all ours, and leaves the shell as it was.
fn is_tidy(change: &Change) -> bool {
    match change {
        Change::File(write) => !matches!(write.content, Filling::Printed(_)),
        Change::Touch { .. }
        | Change::Folders { .. }
        | Change::Link { .. }
        | Change::Remove(_)
        | Change::Attributes(_)
        | Change::Times { .. } => true,
        _ => false,
    }
}

/// Gives the output of each package manager, then the answers to the reads that follow the changes.
pub async fn apply(changes: &Changes, session: &Session) -> Result<Answers> {
    let steps = Steps::of(changes, session).await?;
    steps.send(changes, session).await
}

/// As `apply` for each in turn, but neighbours share a round trip where they can.
pub async fn apply_all(all: &[&Changes], session: &Session) -> Vec<Result<Answers>> {
    let mut results = Vec::new();
    while let Some(files) = NewFile::leading(&all[results.len()..])
        // After a failure, each file is written by itself and gets its own error.
        && write_new(&files, session).await.is_ok()
    {
        results.extend(files.iter().map(|_| Ok(Answers::default())));
    }
    results.extend(apply_each(&all[results.len()..], session).await);
    results
}

async fn write_new(files: &[NewFile<'_>], session: &Session) -> Result<Replies> {
    let mut steps = Steps::new(&files[0].changes.then.environment)?;
    for NewFile { changes, .. } in files {
        if let Some(mut keep) = changes.keep.clone() {
            steps.keep(&changes.list[0], &mut keep).await?;
        }
    }
    steps.write_new(files);
    steps.last.send(session).await
}

async fn apply_each(all: &[&Changes], session: &Session) -> Vec<Result<Answers>> {
    let (mut results, mut together, mut length) = (Vec::new(), Vec::new(), 0);
    for changes in all {
        let steps = Steps::of(changes, session).await;
        if length > LONGEST_REQUEST || !steps.as_ref().is_ok_and(Steps::can_share) {
            results.extend(send_together(std::mem::take(&mut together), session).await);
            length = 0;
        }
        match steps {
            Ok(steps) if steps.can_share() => {
                length += steps.last.batch.script().len();
                together.push((*changes, steps.last));
            }
            Ok(steps) => results.push(steps.send(changes, session).await),
            Err(error) => results.push(Err(error)),
        }
    }
    results.extend(send_together(together, session).await);
    results
}

async fn send_together(all: Vec<(&Changes, Request)>, session: &Session) -> Vec<Result<Answers>> {
    if all.is_empty() {
        return Vec::new();
    }
    let batches = all.iter().map(|(_, request)| &request.batch).collect_vec();
    let mut replies = Batch::send_all(&batches, session).await.map(Vec::into_iter);
    let answers = |(changes, request): &(&Changes, Request)| {
        let replies = replies.as_mut().map_err(|it| Error::clone(it))?.next();
        (changes.then).parse(request.check(replies.attempt(|| "the host's reply ended early")?)?)
    };
    all.iter().map(answers).collect()
}
