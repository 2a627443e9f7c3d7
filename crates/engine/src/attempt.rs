//! One run of a task's action, with its retries, time limit and verdict.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::items::{Frame, HostTask, all_hold};
use super::look_ahead::Relay;
use super::planning::Tentative;
use super::replay::Recalled;
use super::result::{Ran, flag};
use super::target::Target;
use super::{Event, Report, Status};
use kspray_contract::{Context, Definition, JOB_GRACE, Outcome};
use kspray_data::{Error, Map, Result, Value, bail, map, settings, waiting};
use kspray_host::floor::Demand;
use kspray_project::playbook::{Action, Request};
use kspray_template::{Dialect, Scope};

const DEFAULT_RETRIES: f64 = 3.0;
const DEFAULT_DELAY: f64 = 5.0;

/// A job is first asked after this long, then half as often each time, up to `poll`.
const FIRST_POLL: Duration = Duration::from_millis(100);

impl HostTask {
    pub async fn attempt(&self, frame: &Frame, relay: Arc<Relay>) -> Ran {
        let attempted = match &self.task.call.action {
            Action::IncludeTasks | Action::IncludeRole => self.request_include(frame),
            _ => self.run_module(frame, relay).await,
        };
        attempted.unwrap_or_else(Ran::from)
    }

    fn request_include(&self, frame: &Frame) -> Result<Ran> {
        let mut arguments = self.task.call.render(Map::new(), &frame.scope)?;
        // 2.18 renders these tags as it does all others, without the host's variables.
        if self.batch.engine.dialect() >= Dialect::V2_19
            && let Some(mut apply) = arguments.get("apply").and_then(Value::as_map).cloned()
            && let Some(tags) = apply.get("tags")
        {
            apply.insert("tags", frame.scope.resolve(tags)?);
            arguments.insert("apply", apply);
        }
        let mut result = if self.task.each.is_some() {
            Map::new()
        } else {
            map! { "changed" => false }
        };
        let mut options = arguments.clone();
        options.remove("apply");
        let bare = options.remove("_raw_params");
        if let Some(file) = bare.or_else(|| options.remove("file")) {
            result.insert("include", file);
        }
        result.insert("include_args", options);
        Ok(Ran {
            include: Some(Request {
                arguments,
                variables: frame.item.clone(),
            }),
            ..Ran::with(result)
        })
    }

    async fn run_module(&self, frame: &Frame, relay: Arc<Relay>) -> Result<Ran> {
        let target = Target::of(self, frame)?;
        let delegated = (target.delegate.as_ref()).map(|to| self.delegated_frame(frame, to));
        let frame = delegated.as_ref().unwrap_or(frame);
        let (task, scope, loader) = (&self.task, &frame.scope, &self.batch.engine.loader);
        let call = match &task.call.action {
            Action::Templated(written) => {
                &loader.settle_call(&task.call, written, &task.inherited, scope)?
            }
            _ => &task.call,
        };
        let Action::Module(module) = &call.action else {
            bail!("`{}` is not a module", call.name)
        };
        let module = kspray_contract::definition(module);
        let render = || {
            let defaults = || loader.module_defaults(module, &task.inherited, scope);
            let (arguments, is_by_chance) = Scope::watch_chance(|| call.render(defaults()?, scope));
            if is_by_chance {
                self.note_chance();
            }
            arguments
        };
        let no_log = self.is_hidden(scope);
        let acting = self.acting(relay, &target, no_log);
        let mut context = self.context(module.about(), frame, &target, acting.clone(), no_log)?;
        let mut ran = match self.recall(module, frame, &context, render).await? {
            Recalled::Done(ran) => *ran,
            Recalled::Due(arguments, note) => {
                let tentative = self.turn_to_planning(&mut context, &target);
                let mut ran = self
                    .run_until_satisfied(module, &arguments, frame, &mut context, &tentative)
                    .await
                    .unwrap_or_else(Ran::from);
                ran.tentative = tentative;
                acting.note_untold(module.about(), &ran, &context);
                // Ansible registers a module's arguments only for the items of a loop.
                let is_wanted =
                    !self.has_uniform_results() || self.batch.engine.options.keeps_invocations;
                if task.each.is_none()
                    || task.register.is_none()
                    || !ran.effects.is_empty()
                    || !is_wanted
                {
                    ran.result.remove("invocation");
                } else if let Some(all) = module.with_defaults(&arguments) {
                    ran.result
                        .insert("invocation", map! { "module_args" => all });
                }
                self.remember(note, &arguments, &context, &mut ran);
                Ran { arguments, ..ran }
            }
        };
        ran.delegate_facts = target.delegate.is_some()
            && task
                .inherited
                .switch("delegate_facts", scope)?
                .unwrap_or(false);
        ran.delegate = target.delegate;
        // Once one item of a loop has changed, all of them notify.
        if task.each.is_none() && !flag(&ran.result, "changed") {
            return Ok(ran);
        }
        match task.inherited.keyword("notify", scope) {
            Ok(names) => ran.notify = names.unwrap_or_default().one_or_many().to_vec(),
            Err(error) if flag(&ran.result, "changed") => return Err(error),
            Err(_) => {}
        }
        Ok(ran)
    }

    async fn run_until_satisfied(
        &self,
        module: &dyn Definition,
        arguments: &Map,
        frame: &Frame,
        context: &mut Context,
        tentative: &Option<Arc<Tentative>>,
    ) -> Result<Ran> {
        let (task, scope) = (&self.task, &frame.scope);
        let usual = (!task.until.is_empty()).then_some(DEFAULT_RETRIES);
        let retries = seconds(&task.retries, scope)?.or(usual).unwrap_or(0.0) as u64;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let mut ran = self.run_in_time(module, arguments.clone(), context).await?;
            ran.tentative.clone_from(tentative);
            if self.has_uniform_results() && module.about().is_sent() && ran.error.is_none() {
                ran.result.insert("ansible_parsed", true);
            }
            if !self.can_foresee(module.about(), &ran, context) {
                return Ok(ran);
            }
            if retries > 0 && ran.status() != Status::Unreachable {
                ran.result.insert("attempts", attempts);
            }
            self.judge(&mut ran, scope);
            if retries == 0
                || ran.status() == Status::Unreachable
                || self.is_satisfied(&ran, scope)?
            {
                return Ok(ran);
            }
            if context.is_planning {
                self.note_waiting(&ran);
                return Ok(ran);
            }
            if attempts > retries {
                ran.result
                    .merge(&map! { "attempts" => retries, "failed" => true });
                return Ok(ran);
            }
            let retries_left = retries + u64::from(!self.has_uniform_results()) - attempts;
            ran.result.insert("attempts", retries + 1 - retries_left);
            self.batch.engine.events.send(Event::Retrying {
                task: self.label.clone(),
                host: self.name.clone(),
                retries_left,
                result: self.told(ran, context).result,
            });
            let delay = seconds(&task.delay, scope)?.unwrap_or(DEFAULT_DELAY);
            self.wait(duration(delay)).await;
        }
    }

    async fn run_in_time(
        &self,
        module: &dyn Definition,
        arguments: Map,
        context: &mut Context,
    ) -> Result<Ran> {
        let keywords = &self.batch.engine.options.keywords;
        let default = || keywords.get("timeout")?.to_int()?.try_into().ok();
        let written = self.task.inherited.number("timeout", &context.scope)?;
        let limit = written.or_else(default).filter(|limit| *limit > 0);
        let running = self.run_to_end(module, arguments, context);
        let outcome = match limit {
            None => running.await,
            Some(limit) => waiting::at_most(Duration::from_secs(limit), running)
                .await
                .ok_or_else(|| {
                    Error::new(format!("Timed out after {limit} second(s)."))
                        .with_fields(map! { "timedout" => map! { "period" => limit } })
                })?,
        };
        match outcome {
            Err(error) if error.is_final => Err(error),
            outcome => Ok(outcome.map_or_else(Ran::from, Ran::from)),
        }
    }

    /// Runs the module and, unless `poll` is 0, waits for the job that it started.
    async fn run_to_end(
        &self,
        module: &dyn Definition,
        arguments: Map,
        context: &mut Context,
    ) -> Result<Outcome> {
        if let Some(names) = self.facts_modules(&context.scope)? {
            return self.gather_with(&names, arguments, context).await;
        }
        let catalog = self.batch.engine.loader.modules();
        let only_waits = module.about().demand == Some(Demand::Waits);
        let _demanded = only_waits.then(|| self.meter.start(Demand::Waits));
        let started = kspray_contract::run_anywhere(module, arguments, context, catalog).await?;
        let job = started.fields.get("ansible_job_id");
        let Some(job) = job.filter(|_| context.async_limit.is_some()) else {
            return Ok(started);
        };
        let usual = settings::DEFAULT_POLL_INTERVAL.value(context.config());
        let poll = duration(seconds(&self.task.poll, &context.scope)?.unwrap_or(usual as f64));
        let Some(status) = catalog.built_in("async_status").filter(|_| !poll.is_zero()) else {
            return Ok(started);
        };
        let status = kspray_contract::definition(&status);
        let limit = context.async_limit.take();
        let (mut pause, start) = (FIRST_POLL, Instant::now());
        let allowed = Duration::from_secs(limit.unwrap_or_default()).saturating_add(JOB_GRACE);
        let ended = loop {
            self.wait(pause.min(poll)).await;
            pause = pause.saturating_mul(2);
            let seen = status.run(map! { "jid" => job }, context).await?;
            let polled = self.told(seen.clone().into(), context);
            self.batch.engine.events.send(Event::Polled(polled));
            if seen.failed || flag(&seen.fields, "finished") {
                break seen;
            }
            // Its watcher has died, as in a reboot, or could not record the end.
            if start.elapsed() > allowed {
                let late = format!(
                    "async task did not complete within the requested time - {}s",
                    limit.unwrap_or_default()
                );
                break Outcome::of_failure(&Error::new(late).with_fields(seen.fields));
            }
        };
        status
            .run(map! { "jid" => job, "mode" => "cleanup" }, context)
            .await?;
        context.async_limit = limit;
        Ok(ended)
    }

    /// The report of a run that is not the task's last word.
    fn told(&self, ran: Ran, context: &Context) -> Report {
        let no_log = context.no_log;
        self.report(&Ran { no_log, ..ran }, false)
    }

    /// Applies `changed_when` and `failed_when`.
    fn judge(&self, ran: &mut Ran, scope: &Scope) {
        let verdicts = [
            ("changed", &self.task.changed_when),
            ("failed", &self.task.failed_when),
        ];
        for (name, conditions) in verdicts.into_iter().filter(|it| !it.1.is_empty()) {
            if matches!(ran.status(), Status::Skipped | Status::Unreachable) {
                return;
            }
            match all_hold(conditions, &self.scope_after(ran, scope)) {
                Ok(holds) if name == "failed" || self.has_uniform_results() => {
                    let verdict = map! { name => holds, format!("{name}_when_result") => holds };
                    ran.result.merge(&verdict);
                }
                Ok(holds) => drop(ran.result.insert(name, holds)),
                Err(error) => {
                    ran.result.merge(&map! { "failed" => true, format!("{name}_when_result") => error.to_string() });
                    ran.error.get_or_insert(error);
                    return;
                }
            }
        }
    }

    fn is_satisfied(&self, ran: &Ran, scope: &Scope) -> Result<bool> {
        if self.task.until.is_empty() {
            return Ok(ran.status() != Status::Failed);
        }
        all_hold(&self.task.until, &self.scope_after(ran, scope))
    }
}

pub(super) fn seconds(written: &Option<Value>, scope: &Scope) -> Result<Option<f64>> {
    let Some(written) = written else {
        return Ok(None);
    };
    match scope.resolve(written)? {
        Value::Omit | Value::Null => Ok(None),
        value => value
            .to_float()
            .map(Some)
            .ok_or_else(|| Error::new(format!("`{value}` is not a number")).at(written.place())),
    }
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
