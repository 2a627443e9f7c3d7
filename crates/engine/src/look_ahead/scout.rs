//! Guesses what a host's coming tasks will ask it.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::task::Poll;

use super::Foresight;
use super::relay::{Request, Wish};
use super::run::Stage;
use crate::items::{Frame, HostTask};
use crate::loops;
use crate::planning::place_of;
use crate::result::Ran;
use kspray_data::{Map, Text, Value, warnings};
use kspray_host::Reads;
use kspray_host::remote::Session;
use kspray_project::playbook::{self, Action, Loader, Meta, Step, Task};
use kspray_template::Trial;

/// How many tasks and items a scout may look at, for each probe that it is to find.
const EFFORT: usize = 4;

/// It gives up after this many whose probes it cannot tell.
const MOST_UNCLEAR: usize = 8;

struct Scout<'a> {
    from: &'a HostTask,
    session: &'a Session,
    trial: &'a Trial,
    loader: Loader,
    /// The variables that tasks on the way will set.
    awaited: Vec<Text>,
    /// Inside an include whose condition is undecided.
    is_in_doubt: bool,
    reach: usize,
    effort: usize,
    unclear: usize,
    probes: Vec<Arc<Reads>>,
}

impl HostTask {
    /// The probes that the tasks after this one are likely to send through `session`.
    pub(super) fn scout(&self, session: &Session) -> Vec<Arc<Reads>> {
        let reach = self.known(|known| known.reach());
        if reach == 0 {
            return Vec::new();
        }
        let trial = Trial::default();
        let mut scout = Scout {
            from: self,
            session,
            trial: &trial,
            loader: self.batch.engine.loader.on_trial(&trial),
            awaited: self.task.registered().collect(),
            is_in_doubt: false,
            reach,
            effort: reach * EFFORT,
            unclear: 0,
            probes: Vec::new(),
        };
        let stretches = self.batch.ahead_of(self.host);
        // Those tasks may never run, or run with other variables.
        let _ = warnings::muted(|| stretches.iter().try_for_each(|it| scout.steps(it.rest())));
        scout.probes
    }
}

fn stop_if(condition: bool) -> ControlFlow<()> {
    if condition { Break(()) } else { Continue(()) }
}

impl Scout<'_> {
    fn steps(&mut self, steps: &[Step]) -> ControlFlow<()> {
        steps.iter().try_for_each(|step| match step {
            Step::Task(task) => self.task(task),
            Step::Block(block) => {
                self.steps(&block.body)?;
                self.steps(&block.always)
            }
            Step::Role(_, steps) => self.steps(steps),
        })
    }

    fn spend(&mut self) -> ControlFlow<()> {
        let is_spent = self.effort == 0 || self.unclear >= MOST_UNCLEAR;
        stop_if(is_spent || self.probes.len() >= self.reach)?;
        self.effort -= 1;
        Continue(())
    }

    fn task(&mut self, task: &Arc<Task>) -> ControlFlow<()> {
        let from = self.from;
        self.spend()?;
        if !from.batch.engine.options.tags.keeps(&task.inherited.tags)
            || from.batch.would_repeat_role(task, from.host)
        {
            return Continue(());
        }
        let work = HostTask::through(&self.loader, &from.batch, task, &from.label, from.host);
        let Ok(mut work) = work else {
            return Break(());
        };
        work.whole = work.whole.awaiting(&self.awaited);
        match &task.each {
            None => self.item(&work, work.whole.clone())?,
            Some(each) => self.items(&work, each)?,
        }
        self.awaited.extend(task.registered());
        if work.about().is_some_and(|it| it.sets_variables) {
            self.awaited
                .extend(task.call.arguments.names().map(Text::from));
        }
        Continue(())
    }

    fn items(&mut self, work: &HostTask, each: &playbook::Loop) -> ControlFlow<()> {
        let read = || {
            let items = loops::items(each, &work.task.call.name, &work.whole.scope).ok()?;
            Some((items, work.loop_names(each).ok()?))
        };
        let Some((items, names)) = self.trial.run(read).flatten() else {
            self.unclear += 1;
            return Continue(());
        };
        (0..items.one_or_many().len()).try_for_each(|index| {
            self.spend()?;
            let frame = work.frame(names.variables(&items, index), index, &Map::new());
            self.item(work, frame.awaiting(&self.awaited))
        })
    }

    fn item(&mut self, work: &HostTask, frame: Frame) -> ControlFlow<()> {
        let unmet = self.trial.run(|| work.unmet_condition(&frame.scope));
        if let Some(Some(_)) = unmet {
            return Continue(());
        }
        let is_in_doubt = unmet.is_none() || self.is_in_doubt;
        let stage = || match self.trial.run(|| work.first_stage(&frame)) {
            Some(Poll::Ready(stage)) => stage,
            _ => Stage::Spoiled,
        };
        let foresight = work.batch.engine.foresight(&work.task);
        match (&work.task.call.action, foresight) {
            (Action::Meta(Meta::Noop | Meta::FlushHandlers), _) => {}
            // What it reads after such a task would be dropped. One in doubt is most often skipped.
            (_, Foresight::Opaque) => stop_if(!is_in_doubt)?,
            (Action::Module(_), Foresight::Quiet) => {}
            _ => match stage() {
                Stage::Asks(Request {
                    wish: Wish::Read(reads),
                    session,
                    ..
                }) => {
                    // An earlier scout has been here.
                    stop_if(self.from.known(|known| known.is_waiting(&reads)))?;
                    let is_slow = is_in_doubt && reads.are_costly()
                        || self.from.known(|known| known.was_slow(&reads));
                    if !is_slow && session.is_same(self.session) {
                        self.probes.push(reads);
                    }
                }
                Stage::Done(Ran {
                    include: Some(request),
                    ..
                }) => {
                    let steps = self.include(&work.task, &request);
                    let outer = std::mem::replace(&mut self.is_in_doubt, is_in_doubt);
                    self.steps(&steps)?;
                    self.is_in_doubt = outer;
                }
                _ => self.unclear += 1,
            },
        }
        Continue(())
    }

    /// All hosts' scouts share what one has read.
    fn include(&self, task: &Task, request: &playbook::Request) -> Arc<[Step]> {
        let batch = &self.from.batch;
        let layers = &task.inherited.layers;
        let inputs = [
            &request.arguments,
            &request.variables,
            &layers.include_params,
            &layers.role_params,
        ];
        let inputs: Value = inputs.into_iter().cloned().collect();
        let key = format!("{} {inputs}", place_of(task));
        if let Some(steps) = batch.look_ahead.included.lock().get(&key) {
            return steps.clone();
        }

        let inclusion = self.loader.include(task, request, &batch.layers);
        let steps: Arc<[Step]> = inclusion.map(|it| it.steps).unwrap_or_default().into();
        batch.look_ahead.included.lock().insert(key, steps.clone());
        steps
    }
}
