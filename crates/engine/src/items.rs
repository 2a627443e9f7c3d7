//! One task on one host: its condition, and the report of how it ended.

use std::sync::Arc;
use std::time::Duration;

use super::batch::Batch;
use super::look_ahead::Waves;
use super::planning::Foreseeing;
use super::result::{self, Finished, Ran};
use super::{Event, Intent, Report, Status, TaskLabel};
use kspray_contract::Effect;
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, Value, warnings};
use kspray_host::floor::{Demand, Meter};
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Loader, Task};
use kspray_project::vars::View;
use kspray_template::Scope;

pub struct HostTask {
    pub batch: Arc<Batch>,
    pub task: Arc<Task>,
    pub label: Arc<TaskLabel>,
    pub host: HostId,
    pub name: Arc<str>,
    pub whole: Frame,
    pub plan: Option<Box<Foreseeing>>,
    pub meter: Arc<Meter>,
    /// Its condition is still to be tested.
    is_undecided: bool,
}

/// The variables of one run of the action.
#[derive(Clone)]
pub struct Frame {
    pub view: View,
    /// The loop's variables.
    pub item: Map,
    /// The item's position; 0 without a loop.
    pub index: usize,
    pub scope: Scope,
}

impl Frame {
    /// Other variables, under the same cue.
    pub fn scope_of(&self, view: &View) -> Scope {
        self.scope.templar().scope(Arc::new(view.clone()))
    }
}

impl HostTask {
    pub fn new(
        batch: &Arc<Batch>,
        task: &Arc<Task>,
        label: &Arc<TaskLabel>,
        host: HostId,
    ) -> Result<Self> {
        Self::through(&batch.engine.loader, batch, task, label, host)
    }

    /// All its scopes have the cue of `loader`.
    pub fn through(
        loader: &Loader,
        batch: &Arc<Batch>,
        task: &Arc<Task>,
        label: &Arc<TaskLabel>,
        host: HostId,
    ) -> Result<Self> {
        let plan = match &batch.engine.options.intent {
            Intent::Plan(planner) => {
                Some(Box::new(Foreseeing::new(planner, task, &label.title, host)))
            }
            _ => None,
        };
        let mut view = batch.view_through(loader, task, host)?;
        view.watch = plan.as_ref().map(|plan| plan.watch.clone());
        let whole = Frame {
            scope: loader.templar().scope(Arc::new(view.clone())),
            view,
            item: Map::new(),
            index: 0,
        };
        Ok(Self {
            batch: batch.clone(),
            task: task.clone(),
            label: label.clone(),
            host,
            name: batch.engine.store.name(host),
            whole,
            plan,
            meter: Arc::default(),
            is_undecided: false,
        })
    }

    /// It is there only to show what it would read from its host.
    pub fn is_scouted(&self) -> bool {
        !self.whole.scope.templar().cue().has_come()
    }

    /// Ends a task without a loop whose condition does not hold. One that needs a look-up or a
    /// plugin is left to `run`, where hosts wait side by side.
    pub fn settle_at_once(&mut self) -> Option<Finished> {
        if self.task.each.is_some() {
            return None;
        }
        let unmet = (self.whole.scope).foresee(|scope| self.reason_to_skip(0, scope));
        self.is_undecided = unmet.is_none();
        Some(self.finish_single(unmet??))
    }

    /// Runs a task that `settle_at_once` did not end.
    pub async fn run(self) -> Finished {
        if self.is_undecided
            && let Some(ran) = self.reason_to_skip(0, &self.whole.scope)
        {
            return self.finish_single(ran);
        }
        self.batch.engine.events.send(Event::HostStarted {
            task: self.label.clone(),
            host: self.name.clone(),
        });
        let _span = kspray_host::timeline::open("task", &self.label.title);
        // Thousands of hosts hold this future at once, so its large parts are allocated only when they start.
        let Some(each) = &self.task.each else {
            let ran = Box::pin(Waves::new(&self, 1).next(&self.whole, &|_| None)).await;
            return self.finish_single(ran);
        };
        match Box::pin(self.run_loop(each)).await {
            Ok(runs) => {
                let mut broken = runs.iter().filter(|it| it.status().is_failure()).peekable();
                let mut whole = Ran {
                    ignored: match self.has_uniform_results() {
                        true => broken.any(|ran| ran.ignored),
                        false => broken.peek().is_some() && broken.all(|ran| ran.ignored),
                    },
                    no_log: runs.iter().any(|ran| ran.no_log),
                    replayed: result::was_replayed(&runs),
                    ..Ran::with(result::summary(&runs))
                };
                self.make_uniform(&mut whole);
                let registered = self.register(&mut whole, &runs);
                Finished {
                    runs,
                    registered,
                    ..self.finish(&whole, true)
                }
            }
            // A condition such as `list is defined` guards the loop's own expression.
            Err(error)
                if error.kind == Kind::Undefined
                    && let Some(ran) = self
                        .unmet_condition(&self.whole.scope)
                        .filter(|ran| ran.error.is_none()) =>
            {
                self.finish_single(ran)
            }
            Err(error) => self.finish_single(error.into()),
        }
    }

    /// A pause that the playbook asks for.
    pub(super) async fn wait(&self, time: Duration) {
        let _demanded = self.meter.start(Demand::Waits);
        tokio::time::sleep(time).await;
    }

    /// What an earlier run did stands, whatever its condition gives now.
    pub fn reason_to_skip(&self, index: usize, scope: &Scope) -> Option<Ran> {
        let was_done = self.batch.engine.journal.has(self.host, index);
        (!was_done).then(|| self.unmet_condition(scope))?
    }

    pub fn unmet_condition(&self, scope: &Scope) -> Option<Ran> {
        let mut conditions = self.task.inherited.when.iter();
        conditions.find_map(|condition| match scope.condition(condition) {
            Ok(true) => None,
            Ok(false) => Some(Ran::skipped_by(condition)),
            Err(error) => Some(error.at(condition.place()).into()),
        })
    }

    /// A `no_log` that cannot be read hides the task too.
    pub(super) fn is_hidden(&self, scope: &Scope) -> bool {
        let no_log = self.task.inherited.switch("no_log", scope);
        no_log
            .unwrap_or(Some(true))
            .unwrap_or_else(|| self.batch.engine.default_switch("no_log"))
    }

    pub(super) fn is_on(&self, keyword: &str, scope: &Scope) -> bool {
        self.task.inherited.switch(keyword, scope).ok().flatten() == Some(true)
    }

    pub(super) fn classify(&self, ran: &mut Ran, scope: &Scope) {
        self.explain_failure(ran);
        self.make_uniform(ran);
        ran.no_log = self.is_hidden(scope);
        ran.ignored = match ran.status() {
            Status::Failed => self.is_on("ignore_errors", scope),
            Status::Unreachable => self.is_on("ignore_unreachable", scope),
            _ => false,
        };
        self.foresee(ran);
    }

    fn finish_single(&self, mut ran: Ran) -> Finished {
        self.classify(&mut ran, &self.whole.scope);
        let registered = self.register(&mut ran, &[]);
        if ran.status() == Status::Failed
            && let Some(dialect) = self.task.wanted_dialect(&self.whole.scope)
        {
            let error =
                Error::new("this task asks for another version of Ansible").at(self.task.place);
            warnings::warn(dialect.accepts(error));
        }
        let finished = self.finish(&ran, false);
        Finished {
            registered,
            runs: vec![ran],
            ..finished
        }
    }

    fn finish(&self, whole: &Ran, looped: bool) -> Finished {
        self.enter_into_plan(whole);
        if let Intent::Apply(warrant) = &self.batch.engine.options.intent {
            warrant.pass(&self.name, &self.task, whole.status() == Status::Failed);
        }
        let mut report = self.report(whole, looped);
        report.floor = self.meter.read();
        let finished = Finished {
            status: whole.status(),
            ignored: whole.ignored,
            result: whole.result.clone(),
            registered: Map::new(),
            runs: Vec::new(),
        };
        self.batch.engine.events.send(Event::HostFinished(report));
        finished
    }

    pub(super) fn report(&self, ran: &Ran, looped: bool) -> Report {
        let host = self.name.clone();
        let mut report = Report::new(&self.label, host, ran.status(), ran.result.clone());
        let delegate = ran.delegate.as_ref().filter(|it| it.name != self.name);
        report.delegate = delegate.map(|delegate| delegate.name.clone());
        report.delegate_address = delegate
            .filter(|_| report.status != Status::Unreachable)
            .and_then(|delegate| delegate.address.clone());
        report.looped = looped;
        report.ignored = ran.ignored;
        report.replayed = ran.replayed;
        if ran.replayed && report.status == Status::Changed {
            report.status = Status::Ok;
        }
        if ran.no_log {
            report.item = ran.label.as_ref().map(|_| result::HIDDEN_ITEM.into());
            report.result = result::censored(&ran.result);
        } else {
            report.item.clone_from(&ran.label);
            report.diffs.clone_from(&ran.diffs);
            report.show = ran.effects.iter().any(|it| matches!(it, Effect::Show));
            report.error.clone_from(&ran.error);
        }
        report
    }
}

pub fn all_hold(conditions: &[Value], scope: &Scope) -> Result<bool> {
    for condition in conditions {
        let holds = scope.condition(condition);
        if !holds.map_err(|error| error.at(condition.place()))? {
            return Ok(false);
        }
    }
    Ok(true)
}
