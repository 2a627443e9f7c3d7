//! One task on a set of hosts, which all finish it before any goes on.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;

use super::batch::{Batch, Ending, Standing};
use super::flow::Guard;
use super::items::HostTask;
use super::result::Finished;
use super::{Event, Loss, TaskLabel};

use crate::look_ahead::Foresight;
use kspray_contract::definition;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, Value, warnings};
use kspray_host::timeline;
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Action, Step, Task};
use kspray_template::Scope;

/// Enough to keep a large controller's cores busy.
const FEWEST_SHARES: usize = 16;
const LARGEST_SHARE: usize = 32;

impl Batch {
    pub async fn run_task(
        self: &Arc<Self>,
        task: &Arc<Task>,
        hosts: &[HostId],
        guard: Guard,
    ) -> Result<()> {
        if !task.is_handler && !self.engine.options.tags.keeps(&task.inherited.tags) {
            return Ok(());
        }
        let scope = self.scope_of(&self.view(task, hosts[0])?);
        let label = label(task, &scope);
        if !self.has_started(task, &label) || !self.engine.is_wanted(&label.title).await {
            return Ok(());
        }
        if let Action::Meta(meta) = task.call.action {
            return self.run_meta(meta, task, &label, hosts, guard).await;
        }
        let in_lockstep = self.strategy.is_lockstep();
        let switch = |name| task.inherited.switch(name, &scope).ok().flatten();
        let run_once = switch("run_once").unwrap_or(false) && !self.gathers_facts(task);
        if run_once && !in_lockstep {
            let warning = Error::new("`run_once` has no effect unless the strategy is `linear`");
            warnings::warn(warning.at(task.place));
        }
        let loader = &self.engine.loader;
        let module = match &task.call.action {
            Action::Module(module) => Some(module.clone()),
            Action::Templated(_) => loader.find_module(&label.action, &task.inherited),
            _ => None,
        };
        let is_for_all = module.is_some_and(|module| definition(&module).about().is_for_all);
        let for_all = in_lockstep && (run_once || is_for_all);
        let journal = &self.engine.journal;
        journal.reach(task, hosts, &self.engine.store);
        // A resumed run must not repeat on one host what another has done for all.
        let has_done = |host: &HostId| for_all && journal.has(*host, 0);
        let first = hosts.iter().position(has_done).unwrap_or(0);
        let runners = if for_all {
            journal.share(hosts[first], hosts);
            &hosts[first..=first]
        } else {
            hosts
        };
        self.engine.events.send(Event::TaskStarted {
            task: label.clone(),
            hosts: runners.len(),
            in_lockstep,
        });
        self.engine.await_reporters().await?;
        let throttle = task.inherited.number("throttle", &scope)?;
        let throttle = throttle.filter(|limit| *limit > 0);
        let first_results = self.run_on_each(task, &label, runners, throttle).await?;
        journal.refusal()?;
        let mut results = Vec::with_capacity(runners.len());
        for (host, mut finished) in runners.iter().zip(first_results) {
            if self.stops_at(task, *host, &finished)? {
                finished = Box::pin(self.debug(task, &label, *host, finished)).await?;
            }
            results.push(finished);
        }
        let sharers = if run_once && in_lockstep {
            &self.members[..]
        } else {
            &[]
        };
        let mut broke = false;
        for (host, finished) in runners.iter().zip(&results) {
            self.record(task, &label, *host, finished, sharers, guard)?;
            broke |= finished.status.is_failure() && !finished.ignored;
        }
        let (included, left_out) = self.read_includes(task, &label, runners, &results, guard)?;
        if (broke || !left_out.is_empty()) && in_lockstep {
            let is_fatal = switch("any_errors_fatal")
                .unwrap_or_else(|| self.engine.default_switch("any_errors_fatal"));
            // `ignore_errors` does not save a host that is unreachable, or whose include failed,
            // but spares the others.
            let is_fatal = is_fatal && switch("ignore_errors") != Some(true);
            self.spread_failure(run_once, is_fatal, &left_out, guard);
        }
        self.run_includes(included, guard).await
    }

    /// The results, in the order of `hosts`.
    pub(super) async fn run_on_each(
        self: &Arc<Self>,
        task: &Arc<Task>,
        label: &Arc<TaskLabel>,
        hosts: &[HostId],
        throttle: Option<u64>,
    ) -> Result<Vec<Finished>> {
        let throttle = throttle.map(|limit| self.throttle(task, limit));
        let mut results = Vec::with_capacity(hosts.len());
        let mut running = JoinSet::new();
        // A task that only computes is quicker than a hand-over to another thread, so hosts share one.
        let is_unlimited = throttle.is_none() && self.engine.forks.is_none();
        let together = match self.engine.foresight(task) {
            Foresight::Quiet if is_unlimited => {
                hosts.len().div_ceil(FEWEST_SHARES).min(LARGEST_SHARE)
            }
            _ => 1,
        };
        for (first, share) in (0..).step_by(together).zip(hosts.chunks(together)) {
            let mut due = Vec::new();
            for (index, host) in (first..).zip(share) {
                let mut work = HostTask::new(self, task, label, *host)?;
                // Most tasks are skipped on most hosts, which should cost no hand-over at all.
                match work.settle_at_once() {
                    Some(finished) => results.push((index, finished)),
                    None => due.push((index, work)),
                }
            }
            if due.is_empty() {
                continue;
            }
            // Taking the turns here keeps the hosts in order.
            let turn = permit(&throttle).await;
            let fork = permit(&self.engine.forks).await;
            running.spawn(async move {
                let _held = (turn, fork);
                let mut finished = Vec::with_capacity(due.len());
                for (index, work) in due {
                    let result = timeline::on_host(work.name.clone(), work.run()).await;
                    finished.push((index, result));
                }
                finished
            });
        }
        while let Some(joined) = running.join_next().await {
            results.extend(joined.attempt(|| format!("the task `{}` broke off", label.title))?);
        }
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, finished)| finished).collect())
    }

    /// Hosts that go at their own pace share one limit for a task as written.
    fn throttle(&self, task: &Task, limit: u64) -> Arc<Semaphore> {
        let key = format!("{:?} {limit}", task.place);
        let permits = (limit as usize).min(self.members.len());
        self.state()
            .throttles
            .entry(key)
            .or_insert_with(|| Arc::new(Semaphore::new(permits)))
            .clone()
    }

    /// Under `--start-at-task`, only the gathering of facts runs before that task.
    fn has_started(&self, task: &Task, label: &TaskLabel) -> bool {
        let mut ledger = self.engine.ledger();
        let Some(wanted) = &ledger.awaited_task else {
            return true;
        };
        let pattern = glob::Pattern::new(wanted).ok();
        let matches = |name: &str| name == wanted || pattern.iter().any(|it| it.matches(name));
        if matches(&label.title) || task.name.as_deref().is_some_and(matches) {
            ledger.awaited_task = None;
            return true;
        }
        let is_named = |task: Arc<Task>| {
            task.name.as_deref().is_some_and(matches) || matches(&task.title(task.name.as_deref()))
        };
        let mut tasks = (self.play.sections.iter()).flat_map(|steps| Step::tasks(steps, true));
        self.gathers_facts(task) && tasks.any(is_named)
    }

    /// Whether this is the play's own gathering, which each host does for itself.
    fn gathers_facts(&self, task: &Task) -> bool {
        let is_own = |step: &Step| matches!(step, Step::Task(own) if std::ptr::eq(&**own, task));
        self.play.gather.iter().any(is_own)
    }

    /// The failure reaches also the hosts that wait outside an include, a role or a handler.
    /// `left_out` could not read their include, and count as failed even if a `rescue` awaits them.
    fn spread_failure(&self, run_once: bool, is_fatal: bool, left_out: &[HostId], guard: Guard) {
        if run_once || is_fatal {
            let others = self.standing(&self.members, Standing::Active);
            for host in others.iter().filter(|_| run_once && guard.is_beside_rescue) {
                self.state().host(*host).misses_rescue = true;
            }
            self.fail(&others, guard);
        }
        let has_failed = |host: &&HostId| {
            let progress = &self.state().hosts[*host];
            let has_nothing_left = guard.only_handlers
                && progress.is_doomed
                && progress.notified.is_empty()
                && progress.due.is_empty();
            left_out.contains(host)
                || has_nothing_left
                || progress.standing == Standing::Lost(Loss::Failed) && !progress.came_lost
        };
        let share =
            self.members.iter().filter(has_failed).count() as f64 / self.members.len() as f64;
        let too_many = self
            .max_fail_percentage
            .is_some_and(|limit| share * 100.0 > limit);
        self.engine.ledger().lost_too_many |= too_many;
        for host in left_out.iter().filter(|_| too_many && guard.rescue) {
            self.fail(&[*host], Guard::default());
            self.engine.count(*host, |counts| {
                counts.rescued = counts.rescued.saturating_sub(1);
                counts.failed += 1;
            });
        }
        if too_many || ((run_once || is_fatal) && !guard.rescue && !guard.always) {
            let others = self.standing(&self.members, Standing::Active);
            self.fail(&others, Guard::default());
            self.state().ending = Some(Ending::Playbook);
        }
    }
}

async fn permit(limit: &Option<Arc<Semaphore>>) -> Option<OwnedSemaphorePermit> {
    limit.clone()?.acquire_owned().await.ok()
}

pub(super) fn label(task: &Arc<Task>, scope: &Scope) -> Arc<TaskLabel> {
    let name = task.name.as_ref().map(|name| match name.is_template() {
        true => scope.render_title(name),
        false => name.to_string(),
    });
    let name = name.filter(|name| *name != Value::Omit.to_string());
    let action = match &task.call.action {
        Action::Module(module) => module.name(),
        Action::Templated(_) => &scope.render_title(&task.call.name),
        Action::Meta(_) => "meta",
        Action::IncludeTasks | Action::ImportTasks => "include_tasks",
        Action::IncludeRole | Action::ImportRole => "include_role",
    };
    let title = task.title(name.as_deref()).trim().to_owned();
    Arc::new(TaskLabel {
        title,
        action: action.to_owned(),
        place: task.place,
        is_handler: task.is_handler,
        task: Some(task.clone()),
    })
}
