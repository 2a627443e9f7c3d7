//! Handlers: who is notified by which name, and running them in the order written.

use std::collections::HashMap;
use std::sync::Arc;

use super::Event;
use super::batch::{Batch, Standing};
use super::flow::Guard;
use super::lockstep::label;
use kspray_data::{Error, Result, Value, warnings};
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Step, Task};
use kspray_project::vars::{Subject, View};

#[derive(Default)]
pub struct Handlers {
    tasks: Vec<Arc<Task>>,
    /// Of two handlers with one name, the first of the later file counts.
    by_name: HashMap<String, usize>,
    /// For each topic, its listeners by name.
    by_topic: HashMap<String, HashMap<String, usize>>,
}

impl Handlers {
    fn is_shadowed(&self, name: &str, task: &Task) -> bool {
        let file = |task: &Task| task.place.map(|place| &place.source.path);
        let line = |task: &Task| task.place.map(|place| place.line);
        let known = self.by_name.get(name).map(|index| &*self.tasks[*index]);
        known.is_some_and(|known| file(known) == file(task) && line(known) < line(task))
    }

    fn notified_by(&self, name: &str) -> impl Iterator<Item = usize> {
        let topic = self.by_topic.get(name);
        let listeners = topic.into_iter().flat_map(HashMap::values);
        self.by_name.get(name).into_iter().chain(listeners).copied()
    }
}

impl Batch {
    pub fn add_handlers(&self, tasks: &[Arc<Task>]) {
        for task in tasks {
            let view = View {
                play: Some(self.layers.clone()),
                task: Some(task.inherited.layers.clone()),
                ..View::of(&self.engine.store, Subject::Nobody)
            };
            let scope = self.scope_of(&view);
            let render = |name: &Value| scope.resolve(name).unwrap_or_else(|_| name.clone());
            let name = task
                .name
                .as_ref()
                .map(|name| render(&name.into()).to_string());
            let topics: Vec<_> = task.listen.iter().map(render).collect();
            let handlers = &mut self.state().handlers;
            let index = handlers.tasks.len();
            handlers.tasks.push(task.clone());
            if let Some(name) = &name {
                let role = task.inherited.role().map(|role| role.name.as_str());
                let short_role = role.and_then(|role| role.rsplit('.').next());
                let qualified = [role, short_role]
                    .into_iter()
                    .flatten()
                    .map(|role| format!("{role} : {name}"));
                if !handlers.is_shadowed(name, task) {
                    let names = qualified.chain([name.clone()]);
                    handlers.by_name.extend(names.map(|name| (name, index)));
                }
            }
            let identity = name.unwrap_or_else(|| format!("{:?}", task.place));
            for topic in topics.iter().flat_map(Value::one_or_many) {
                let listeners = handlers.by_topic.entry(topic.to_string()).or_default();
                listeners.insert(identity.clone(), index);
            }
        }
    }

    pub fn notify(&self, host: HostId, written: &Value) -> Result<()> {
        let name = written.to_string();
        let mut state = self.state();
        if state.handlers.notified_by(&name).next().is_some() {
            state.host(host).notified.insert(name);
            return Ok(());
        }
        let handlers = &state.handlers;
        let known = handlers.by_name.keys().chain(handlers.by_topic.keys());
        let missing = Error::new(format!("no handler is named `{name}` or listens to it"))
            .at(written.place())
            .suggest(&name, known);
        if !self.engine.options.tolerate_missing_handlers {
            return Err(missing);
        }
        warnings::warn(missing);
        Ok(())
    }

    /// A handler that a later one notifies waits for the next flush.
    pub async fn flush_handlers(self: &Arc<Self>, hosts: &[HostId], guard: Guard) -> Result<()> {
        let mut position = 0;
        while let Some((index, due)) = self.take_due(hosts, position) {
            position = index + 1;
            let task = self.state().handlers.tasks[index].clone();
            if self.engine.options.awaits_reporters {
                let handler = label(&task, &self.scope_of(&self.view(&task, due[0])?));
                for host in &due {
                    let (handler, host) = (handler.clone(), self.engine.store.name(*host));
                    self.engine.events.send(Event::Notified { handler, host });
                }
            }
            self.run_steps(&[Step::Task(task)], &due, guard).await?;
        }
        Ok(())
    }

    /// The first handler from `position` on that any host awaits, and those hosts.
    fn take_due(&self, hosts: &[HostId], position: usize) -> Option<(usize, Vec<HostId>)> {
        let mut active = self.standing(hosts, Standing::Active);
        let state = &mut *self.state();
        let mut first = None;
        for host in &active {
            let names = std::mem::take(&mut state.host(*host).notified);
            let indices: Vec<_> = names
                .iter()
                .flat_map(|name| state.handlers.notified_by(name))
                .collect();
            let due = &mut state.host(*host).due;
            due.extend(indices);
            let next = due.range(position..).next().copied();
            first = first.into_iter().chain(next).min();
        }
        let index = first?;
        active.retain(|host| state.host(*host).due.remove(&index));
        Some((index, active))
    }
}
