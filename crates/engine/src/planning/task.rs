//! One task on one host during a plan: how it is run, and how far its outcome can be trusted.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Asking;
use super::machine::Tentative;
use super::{Doubt, PlannedChange, Planner, Weight};
use crate::Status;
use crate::items::HostTask;
use crate::result::Ran;
use crate::target::Target;
use kspray_contract::declare::{About, Manner};
use kspray_contract::{Context, Diff, definition};
use kspray_data::Value;
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Action, Task};
use kspray_project::vars::Watch;

const MODE: &str = "ansible_check_mode";

pub struct Foreseeing {
    pub planner: Arc<Planner>,
    pub watch: Arc<Watch>,
    pub(super) notes: Mutex<Notes>,
}

#[derive(Default)]
pub(super) struct Notes {
    pub(super) doubt: Option<Doubt>,
    /// It bears on what the task registers, and not on what it does.
    pub(super) result_doubt: Option<Doubt>,
    pub(super) changes: Vec<PlannedChange>,
    pub(super) diffs: Vec<Diff>,
    /// The variables and facts that it sets.
    pub(super) names: Vec<String>,
    pub(super) notified: Vec<String>,
    /// It is undecided, but sure to report a change.
    pub(super) is_sure_to_change: bool,
}

impl Foreseeing {
    pub fn new(planner: &Arc<Planner>, task: &Task, title: &str, host: HostId) -> Self {
        let mut notes = Notes::default();
        if task.is_handler {
            let listens = |name: &String| {
                let mut topics = task.listen.iter().flat_map(Value::one_or_many);
                title.ends_with(name) || topics.any(|topic| topic.as_str() == Some(name))
            };
            let hosts = planner.hosts.lock();
            let notices = hosts.get(&host).into_iter().flat_map(|it| &it.notices);
            let doubts = notices.filter(|it| listens(&it.0)).map(|it| &it.1);
            // The surest of those that notify it decides.
            notes.doubt = (doubts.min_by_key(|doubt| doubt.as_ref().map(|it| it.weight)))
                .and_then(Clone::clone);
        }
        Self {
            planner: planner.clone(),
            watch: Arc::default(),
            notes: Mutex::new(notes),
        }
    }

    /// With that of the variables that the task has read so far.
    pub(super) fn doubt(&self) -> Option<Doubt> {
        let (hosts, mut notes) = (self.planner.hosts.lock(), self.notes.lock());
        self.watch.each(|host, name| {
            if let Some(doubt) = host.and_then(|host| hosts.get(&host)?.variables.get(name)) {
                doubt.clone().add_to(&mut notes.doubt);
            }
        });
        notes.doubt.clone()
    }

    pub(super) fn is_unknown(&self) -> bool {
        self.doubt().is_some_and(|it| it.weight == Weight::Unknown)
    }

    pub(super) fn has_read_the_mode(&self) -> bool {
        if self.planner.is_loose {
            return false;
        }
        let mut has = false;
        self.watch.each(|_, name| has |= name == MODE);
        has
    }

    pub(super) fn add(&self, doubt: Doubt) {
        doubt.add_to(&mut self.notes.lock().doubt);
    }
}

impl HostTask {
    pub(crate) fn about(&self) -> Option<&About> {
        match &self.task.call.action {
            Action::Module(module) => Some(definition(module).about()),
            _ => None,
        }
    }

    pub(super) fn never_reports_a_change(&self) -> bool {
        (self.task.changed_when.iter()).any(|it| it.to_bool() == Some(false))
    }

    pub(super) fn is_inert(&self) -> bool {
        (self.about()).is_some_and(|it| {
            it.only_observes || it.sets_variables || it.is_watched && self.never_reports_a_change()
        })
    }

    /// Whether it runs for real, as it would under `--check`. Call it once the arguments are rendered.
    fn runs_in_a_plan(&self, plan: &Foreseeing) -> bool {
        let written = self.task.inherited.definitions("check_mode").next();
        let hosts = plan.planner.hosts.lock();
        let is_steered = hosts
            .get(&self.host)
            .is_some_and(|it| it.is_steered_by_mode);
        drop(hosts);
        let runs = written.and_then(Value::to_bool) == Some(false)
            && !(is_steered || plan.has_read_the_mode() || plan.is_unknown());
        if runs {
            let title = &self.label.title;
            let reason = format!("`{title}` has `check_mode: false`, and runs again");
            plan.add(Doubt::new(Weight::Volatile, reason));
        }
        runs
    }

    /// In a plan, has the module's changes recorded in place of being made.
    pub(crate) fn turn_to_planning(
        &self,
        context: &mut Context,
        target: &Target,
    ) -> Option<Arc<Tentative>> {
        let plan = self.plan.as_ref().filter(|it| !self.runs_in_a_plan(it))?;
        let own = self.task.inherited.switch("check_mode", &context.scope);
        context.check_mode = true;
        // A real run would not make this task's changes either.
        if own.is_ok_and(|own| own == Some(true)) {
            plan.add(Doubt::new(Weight::Steady, "it has `check_mode: true`"));
            return None;
        }
        let is_once = self.is_on("run_once", &context.scope);
        if self.about().is_some_and(|it| it.edits)
            && target.delegate.is_some()
            && self.batch.members.len() > 1
            && !is_once
        {
            let reason = "hosts that share a delegate edit its files in any order";
            plan.add(Doubt::new(Weight::Volatile, reason));
        }
        let tentative = Tentative::new(&plan.planner, &target.name);
        context.engine = Arc::new(Asking {
            planner: plan.planner.clone(),
            tentative: tentative.clone(),
            host: context.engine.clone(),
            no_log: context.no_log,
        });
        context.is_planning = true;
        Some(tentative)
    }

    /// Takes a module's result before the task's conditions do. Says whether those can judge it.
    pub(crate) fn can_foresee(&self, about: &About, ran: &Ran, context: &Context) -> bool {
        let (Some(plan), Some(tentative)) = (&self.plan, &ran.tentative) else {
            return true;
        };
        if context.rendered.take().is_by_chance {
            self.note_chance();
        }
        let is_due =
            ran.status() == Status::Skipped || about.is_watched && ran.status() == Status::Changed;
        let reason = match () {
            () if about.full_name.is_empty() => {
                format!("the module `{}` is not built in", self.label.action)
            }
            () if about.manner == Manner::Computes || !is_due => return true,
            () if about.is_watched => "it is a command".into(),
            () => format!("`{}` only tells when it runs", self.label.action),
        };
        let is_sure = about.is_watched && self.task.changed_when.is_empty() && !plan.is_unknown();
        plan.notes.lock().is_sure_to_change |= is_sure;
        tentative.doubt(Doubt::new(Weight::Unknown, reason));
        false
    }

    pub(crate) fn note_chance(&self) {
        let reason = format!("`{}` uses the clock or chance", self.label.title);
        (self.plan.iter()).for_each(|plan| plan.add(Doubt::new(Weight::Volatile, &reason)));
    }

    pub(crate) fn note_waiting(&self, ran: &Ran) {
        if let Some(tentative) = &ran.tentative {
            let reason = "it waits for a condition that does not hold yet";
            tentative.doubt(Doubt::new(Weight::Unknown, reason));
        }
    }
}
