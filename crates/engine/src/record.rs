//! What a finished task changes: counts, variables, the inventory, and the host's standing.

use super::batch::{Batch, Standing};
use super::flow::Guard;
use super::includes::is_include;
use super::result::{Finished, Ran, as_data, flag, was_replayed};
use super::{Intent, Loss, Status, TaskLabel};
use kspray_contract::Effect;
use kspray_data::{Map, Result, Value, map};
use kspray_project::inventory::HostId;
use kspray_project::playbook::Task;
use kspray_project::vars::Facts;

impl Batch {
    /// `sharers` get the variables too, under `run_once`.
    pub fn record(
        &self,
        task: &Task,
        label: &TaskLabel,
        host: HostId,
        finished: &Finished,
        sharers: &[HostId],
        guard: Guard,
    ) -> Result<()> {
        let own = [host];
        let holders = if sharers.is_empty() { &own } else { sharers };
        if matches!(finished.status, Status::Ok | Status::Changed) {
            for ran in finished.runs.iter().filter(|ran| ran.succeeded()) {
                self.apply(ran, task, host, holders)
                    .map_err(|error| error.at(task.place))?;
                if finished.status == Status::Changed {
                    for name in &ran.notify {
                        self.notify(host, name)?;
                    }
                }
            }
        }
        for holder in holders.iter().filter(|_| !finished.registered.is_empty()) {
            self.engine.store.update(*holder, |state| {
                for (name, value) in &finished.registered {
                    match value {
                        Value::Omit => state.set.entries_mut().shift_remove(name),
                        _ => state.set.insert(name, value),
                    };
                }
            });
        }
        if let Some(role) = task.inherited.role()
            && finished.status != Status::Skipped
        {
            let identity = role.identity.clone();
            self.state().host(host).roles_begun.insert(identity);
        }
        self.count(task, host, finished, guard);
        match finished.status {
            Status::Failed if !finished.ignored => {
                let failure = (&finished.result, finished.runs.last());
                self.fail_by(task, label, host, failure, holders, guard);
            }
            Status::Unreachable if !finished.ignored => {
                self.engine.journal.troubled(&own);
                self.set_standing(&own, Standing::Lost(Loss::Unreachable));
            }
            _ => {}
        }
        Ok(())
    }

    fn count(&self, task: &Task, host: HostId, finished: &Finished, guard: Guard) {
        let is_rescued = guard.rescue
            && (!task.is_handler
                || self.force_handlers
                || self.engine.dialect().counts_rescued_handlers());
        self.engine.count(host, |counts| match finished.status {
            Status::Skipped => counts.skipped += 1,
            Status::Failed if !finished.ignored && is_rescued => counts.rescued += 1,
            Status::Failed if !finished.ignored => counts.failed += 1,
            Status::Unreachable if !finished.ignored => counts.unreachable += 1,
            // An include counts once for each file, when that is read.
            Status::Ok if is_include(task) => {}
            _ => {
                counts.ok += 1;
                counts.ignored += usize::from(finished.ignored);
                counts.changed +=
                    usize::from(flag(&finished.result, "changed") && !was_replayed(&finished.runs));
            }
        });
    }

    /// Fails a host, and tells a `rescue` what happened.
    pub fn fail_by(
        &self,
        task: &Task,
        label: &TaskLabel,
        host: HostId,
        (result, last): (&Map, Option<&Ran>),
        holders: &[HostId],
        guard: Guard,
    ) {
        self.fail(&[host], guard);
        if !guard.rescue {
            return;
        }
        if let Intent::Plan(planner) = &self.engine.options.intent {
            planner.note_rescue(&self.engine.store.name(host));
        }
        let name = task.name.as_ref().map_or("", |_| {
            task.inherited
                .role()
                .and_then(|role| label.title.strip_prefix(&format!("{} : ", role.name)))
                .unwrap_or(&label.title)
        });
        let mut described: Map = (task.written.iter())
            .filter(|(key, _)| key.as_str() != Some(&task.call.name))
            .filter(|_| !last.is_some_and(|ran| ran.no_log))
            .map(|(key, value)| (key, value.untrusted()))
            .collect();
        described.merge(&map! {
            "name" => name,
            "action" => &task.call.name,
            "args" => last.filter(|ran| !ran.no_log).map(|ran| ran.arguments.clone()).unwrap_or_default(),
            "when" => task.inherited.when.iter().map(as_data).collect::<Value>(),
            "register" => task.written.get("register"),
            "tags" => task.inherited.tags.iter().collect::<Value>(),
        });
        let variables =
            map! { "ansible_failed_task" => described, "ansible_failed_result" => result.clone() };
        let store = &self.engine.store;
        for holder in holders {
            store.update(*holder, |state| state.set.merge(&variables));
        }
    }

    fn apply(&self, ran: &Ran, task: &Task, host: HostId, holders: &[HostId]) -> Result<()> {
        let (store, templar) = (&self.engine.store, self.engine.loader.templar());
        let delegate = ran.delegate.as_ref().filter(|_| ran.delegate_facts);
        let delegate = delegate.map(|delegate| Vec::from_iter(delegate.host));
        let holders = delegate.as_deref().unwrap_or(holders);
        if let Some(facts) = ran.facts() {
            let mut facts = facts.clone();
            if task.call.is_gather_facts() {
                facts.insert(Facts::GATHERED, true);
            }
            match &self.engine.options.intent {
                Intent::Plan(planner) => planner.pin_clock(&store.name(host), &mut facts),
                Intent::Apply(warrant) => warrant.pin_clock(&store.name(host), &mut facts),
                Intent::Run => {}
            }
            holders
                .iter()
                .for_each(|holder| store.add_facts(*holder, &facts));
        }
        for effect in &ran.effects {
            match effect {
                Effect::Show => {}
                Effect::SetFacts {
                    variables,
                    cacheable,
                } => {
                    for holder in holders {
                        store.update(*holder, |state| state.set.merge(variables));
                        if *cacheable {
                            store.add_facts(*holder, variables);
                        }
                    }
                }
                Effect::IncludeVars(variables) => holders.iter().for_each(|holder| {
                    store.update(*holder, |state| state.included.merge(variables))
                }),
                Effect::AddHost {
                    name,
                    groups,
                    variables,
                } => {
                    let variables = variables.iter().map(|(name, it)| (name, it.untrusted()));
                    let inventory = &mut store.write().inventory;
                    inventory.add_host(name, groups, variables.collect(), templar)?;
                }
                Effect::GroupBy { group, parents } => {
                    let inventory = &mut store.write().inventory;
                    inventory.add_to_group(host, group, parents, templar)?;
                }
                Effect::SetStats {
                    data,
                    per_host,
                    aggregate,
                } => {
                    let owner = if *per_host {
                        store.name(host)
                    } else {
                        "_run".into()
                    };
                    add_stats(&mut self.engine.ledger().custom, &owner, data, *aggregate);
                }
            }
        }
        Ok(())
    }
}

fn add_stats(all: &mut Map, owner: &str, data: &Map, aggregate: bool) {
    let known = all.get(owner).and_then(Value::as_map);
    let mut stats = known.cloned().unwrap_or_default();
    for (key, new) in data {
        let sum = match (stats.entries().get(key).filter(|_| aggregate), new) {
            (Some(Value::Int(old)), Value::Int(new)) => old.saturating_add(*new).into(),
            (Some(Value::Float(old)), Value::Float(new)) => (old + new).into(),
            (Some(Value::Text(old)), Value::Text(new)) => format!("{old}{new}").into(),
            (Some(Value::List(old)), Value::List(new)) => old.iter().chain(new.iter()).collect(),
            (Some(Value::Map(old)), Value::Map(new)) => {
                let mut merged = old.clone();
                merged.merge_deeply(new);
                merged.into()
            }
            _ => new.clone(),
        };
        stats.insert(key, sum);
    }
    all.insert(owner, stats);
}
