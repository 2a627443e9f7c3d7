//! What a task's result means for the plan: its entry, and the doubt that it passes on.

use parking_lot::Mutex;

use super::machine::Machine;
use super::task::{Foreseeing, Notes};
use super::{Doubt, Entry, PlannedChange, Verdict, Weight, digest};
use crate::Status;
use crate::includes::is_include;
use crate::items::HostTask;
use crate::result::{Ran, flag};
use kspray_contract::Effect;
use kspray_contract::declare::{About, Manner};
use kspray_data::error::Kind;
use kspray_data::{Value, map, secrets};
use kspray_host::{Direction, Wording};

const HIDDEN: &str = "make a change that `no_log` hides";

impl HostTask {
    /// Takes in one run of the action. If nothing can be expected of it, its result becomes a blank.
    pub(crate) fn foresee(&self, ran: &mut Ran) {
        let plan = self.plan.as_ref();
        let Some(plan) = plan.filter(|_| ran.status() != Status::Unreachable) else {
            return;
        };
        let tentative = ran.tentative.take();
        // After a reload, a service's state decides whether there is more to do.
        if let Some(tentative) = &tentative
            && ran.status() != Status::Changed
        {
            tentative.doubt_result();
        }
        (tentative.iter().filter_map(|it| it.known_doubt())).for_each(|doubt| plan.add(doubt));
        if let Some(Doubt { reason, .. }) = plan.doubt().filter(|it| it.weight < Weight::Unknown)
            && ran.status() == Status::Failed
            && !ran.ignored
        {
            let message = ran.result.get("msg").filter(|_| !ran.no_log);
            let message = message.map(|it| format!(" ({it})")).unwrap_or_default();
            let reason = format!("{reason}, and would fail on the host as it is{message}");
            plan.add(Doubt::new(Weight::Unknown, reason));
        }
        if ran.error.iter().any(|it| it.kind == Kind::Undefined) {
            let hosts = plan.planner.hosts.lock();
            let task = hosts
                .get(&self.host)
                .and_then(|it| it.may_lack_variables.clone());
            drop(hosts);
            if let Some(task) = task {
                let reason = format!("it needs a variable that `{task}` may define");
                plan.add(Doubt::new(Weight::Unknown, reason));
            }
        }
        let own = || plan.planner.machine(&self.name);
        let machine = tentative.as_ref().map_or_else(own, |it| it.machine.clone());
        let (doubt, mut notes) = (plan.doubt(), plan.notes.lock());
        for effect in &ran.effects {
            if let Effect::SetFacts { variables, .. } | Effect::IncludeVars(variables) = effect {
                notes.names.extend(variables.names().map(String::from));
            }
        }
        if let Some(Value::Map(facts)) = ran.result.get("ansible_facts")
            && ran.effects.is_empty()
        {
            let names = facts.names().chain(["ansible_facts"]);
            notes.names.extend(names.map(String::from));
        }
        match (doubt.map(|it| it.weight), tentative) {
            (Some(Weight::Unknown), tentative) => {
                tentative.iter().for_each(|it| it.take_back());
                self.blank(ran, &machine, &mut notes);
            }
            (weight, Some(tentative)) => {
                let planned = tentative.keep(weight == Some(Weight::Volatile));
                let acts = self
                    .about()
                    .is_none_or(|it| !matches!(it.manner, Manner::Computes | Manner::Waits));
                let is_untold =
                    planned.changes.is_empty() && acts && ran.status() == Status::Changed;
                if is_untold {
                    let text = format!("make a change with `{}`", self.label.action);
                    notes.changes.push(PlannedChange {
                        fingerprint: digest(&plan.planner.salt, &text),
                        wording: Wording {
                            direction: Direction::Change,
                            text,
                        },
                    });
                    let reason = "its module does not tell the details in advance";
                    Doubt::new(Weight::Steady, reason).add_to(&mut notes.doubt);
                }
                (planned.result_doubt.into_iter())
                    .for_each(|it| it.add_to(&mut notes.result_doubt));
                if planned.adds_more || is_untold {
                    machine.lock().may_have_gained(&self.label.title);
                }
                for mut change in planned.changes {
                    change.wording.text = match ran.no_log {
                        true => HIDDEN.into(),
                        false => secrets::mask(&change.wording.text).into(),
                    };
                    notes.changes.push(change);
                }
                if !ran.no_log {
                    notes.diffs.extend_from_slice(&ran.diffs);
                }
            }
            (_, None) => {}
        }
        if flag(&ran.result, "changed") {
            notes
                .notified
                .extend(ran.notify.iter().map(Value::to_string));
        }
    }

    fn blank(&self, ran: &mut Ran, machine: &Mutex<Machine>, notes: &mut Notes) {
        let about = self.about();
        match about {
            Some(about) if about.only_observes => {}
            Some(about) if about.sets_variables => {
                (notes.names).extend(self.task.call.arguments.names().map(String::from))
            }
            _ if self.is_inert() => machine.lock().may_have_gained(&self.label.title),
            _ => machine.lock().may_have_changed(&self.label.title),
        }
        let is_include = is_include(&self.task);
        let may_change = !(self.is_inert() || self.never_reports_a_change() || is_include);
        let notify = self.task.inherited.keyword("notify", &self.whole.scope);
        let notify = notify.ok().flatten().unwrap_or_default();
        *ran = Ran {
            label: ran.label.take(),
            no_log: ran.no_log,
            notify: notify.one_or_many().to_vec(),
            ..Ran::with(map! { "changed" => may_change })
        };
    }

    /// Says whether the task is undecided. Its condition must have been tested.
    pub(crate) fn foresee_meta(&self) -> bool {
        if let crate::Intent::Apply(warrant) = &self.batch.engine.options.intent {
            warrant.pass(&self.name, &self.task, false);
        }
        let mut ran = Ran::with(map! { "skipped" => true });
        self.foresee(&mut ran);
        self.enter_into_plan(&ran);
        self.plan.as_deref().is_some_and(Foreseeing::is_unknown)
    }

    /// `whole` is the result of all its runs.
    pub(crate) fn enter_into_plan(&self, whole: &Ran) {
        let Some(plan) = &self.plan else {
            return;
        };
        let (doubt, title) = (plan.doubt(), &self.label.title);
        let notes = std::mem::take(&mut *plan.notes.lock());
        plan.notes.lock().doubt.clone_from(&doubt);
        self.spread(plan, &notes, doubt.as_ref());
        if whole.no_log {
            let mut names = plan.planner.read_in_secret.lock();
            plan.watch.each(|_, name| names.extend([name.into()]));
        }
        let message = || {
            let mut results =
                (whole.result.get("results").into_iter()).flat_map(Value::one_or_many);
            let failed = results.find(|it| it.get("failed").is_some_and(Value::is_truthy));
            let said = failed
                .and_then(|it| it.get("msg"))
                .or(whole.result.get("msg"));
            let said = said.filter(|_| !whole.no_log).map(Value::to_string);
            secrets::mask(&said.unwrap_or("`no_log` hides why".into())).into_owned()
        };
        let masked = |doubt: &Doubt| secrets::mask(&doubt.reason).into_owned();
        let verdict = match (whole.status(), &doubt) {
            (Status::Unreachable, _) if whole.ignored => Verdict::Undecided(message()),
            (Status::Unreachable, _) => Verdict::Unreachable(message()),
            (Status::Failed, _) if !whole.ignored => Verdict::Fails(message()),
            (Status::Skipped, None) => return,
            (_, None) if plan.planner.is_loose => Verdict::Expected {
                reason: "it is one of the cluster's steps".into(),
                is_volatile: false,
            },
            (_, None) => Verdict::Decided,
            (_, Some(doubt)) if doubt.weight == Weight::Unknown => {
                Verdict::Undecided(masked(doubt))
            }
            (_, Some(doubt)) => Verdict::Expected {
                reason: masked(doubt),
                is_volatile: doubt.weight == Weight::Volatile,
            },
        };
        plan.planner.entries.lock().push(Entry {
            host: self.name.to_string(),
            place: super::warrant::place_of(&self.task),
            task: secrets::mask(title).into(),
            module: self.label.action.clone(),
            is_handler: self.task.is_handler,
            is_changed: whole.status() == Status::Changed && !notes.changes.is_empty(),
            is_command: self.about().is_some_and(|it| it.is_watched),
            is_inert: self.is_inert(),
            verdict,
            changes: notes.changes,
            diffs: notes.diffs,
        });
    }

    /// Passes the task's doubt on to its variables and handlers, or clears theirs.
    fn spread(&self, plan: &Foreseeing, notes: &Notes, doubt: Option<&Doubt>) {
        let (title, scope) = (&self.label.title, &self.whole.scope);
        let is_for_all =
            self.is_on("run_once", scope) || self.about().is_some_and(|it| it.is_for_all);
        let holders = if is_for_all {
            &self.batch.members[..]
        } else {
            &[self.host]
        };
        let steers = self.about().is_none_or(|it| it.sets_variables) && plan.has_read_the_mode();
        // Modules that return facts may too, which cannot be told from their names.
        let defines_none = |it: &About| {
            it.is_watched || it.sets_variables || it.only_observes && it.manner == Manner::Computes
        };
        let may_define = !self.about().is_some_and(defines_none);
        let derived = |doubt: Option<&Doubt>, words: &str| {
            doubt.map(|it| Doubt::new(it.weight, format!("{words} `{title}`")))
        };
        let doubts = doubt.into_iter().chain(&notes.result_doubt);
        let of_result = doubts.max_by_key(|it| it.weight);
        let mut hosts = plan.planner.hosts.lock();
        for holder in holders {
            let host = hosts.entry(*holder).or_default();
            host.is_steered_by_mode |= steers;
            if may_define && doubt.is_some_and(|it| it.weight == Weight::Unknown) {
                host.may_lack_variables.get_or_insert_with(|| title.clone());
            }
            let registered: Vec<_> = self.task.registered().collect();
            for name in (notes.names.iter().map(String::as_str))
                .chain(registered.iter().map(|name| name.as_str()))
            {
                match derived(of_result, "it uses the result of") {
                    Some(doubt) => drop(host.variables.insert(name.into(), doubt)),
                    // Other facts in it may still be in doubt.
                    None if name == "ansible_facts" => {}
                    None => drop(host.variables.remove(name)),
                }
            }
        }
        let mut notice = derived(doubt, "it runs only after a change by");
        if let Some(notice) = notice.as_mut().filter(|_| notes.is_sure_to_change) {
            notice.weight = Weight::Steady;
        }
        let notices = notes.notified.iter().map(|it| (it.clone(), notice.clone()));
        hosts.entry(self.host).or_default().notices.extend(notices);
    }
}
