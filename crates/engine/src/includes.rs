//! Dynamic includes. Hosts that include the same thing go through it together.

use std::collections::HashMap;
use std::sync::Arc;

use super::batch::{Batch, Standing};
use super::flow::Guard;
use super::items::HostTask;
use super::result::{Finished, HIDDEN_ITEM, Ran};
use super::{Event, Report, Status, TaskLabel};
use kspray_data::error::Kind;
use kspray_data::{Error, Result, Value};
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Action, Request, Step, Task};

/// Steps, each with the hosts that go through them.
type Included = Vec<(Vec<Step>, Vec<HostId>)>;

struct Group<'a> {
    request: &'a Request,
    label: Option<Value>,
    hosts: Vec<HostId>,
}

impl Batch {
    /// Also gives the hosts that failed for want of their file or role.
    pub fn read_includes(
        self: &Arc<Self>,
        task: &Arc<Task>,
        label: &Arc<TaskLabel>,
        hosts: &[HostId],
        results: &[Finished],
        guard: Guard,
    ) -> Result<(Included, Vec<HostId>)> {
        let (mut included, mut left_out) = (Vec::new(), Vec::new());
        for group in groups(hosts, results) {
            let (engine, request) = (&self.engine, group.request);
            let is_rescuable = || request.arguments.get("rescuable").and_then(Value::to_bool);
            match engine.loader.include(task, request, &self.layers) {
                Ok(inclusion) => {
                    for host in &group.hosts {
                        engine.count(*host, |counts| counts.ok += 1);
                    }
                    let names = group.hosts.iter().map(|host| engine.store.name(*host));
                    engine.events.send(Event::Included {
                        task: label.clone(),
                        what: inclusion.what,
                        hosts: names.collect(),
                        item: group.label,
                    });
                    self.add_roles(&inclusion.roles);
                    self.add_handlers(&inclusion.handlers);
                    included.push((inclusion.steps, group.hosts));
                }
                // As in Ansible, a file that cannot be understood ends the run.
                Err(error) if error.kind == Kind::Parse => return Err(error),
                Err(error) if is_rescuable() == Some(false) => {
                    return Err(error.of_kind(Kind::Parse));
                }
                Err(error) => {
                    self.fail_to_include(task, label, &group.hosts, &error, guard);
                    left_out.extend(group.hosts);
                }
            }
        }
        Ok((included, left_out))
    }

    pub async fn run_includes(self: &Arc<Self>, included: Included, guard: Guard) -> Result<()> {
        if included.is_empty() {
            return Ok(());
        }
        let mut waiting = self.line_up(&included);
        for (steps, hosts) in included {
            waiting.pop();
            self.run_steps(&steps, &hosts, guard.nested()).await?;
        }
        Ok(())
    }

    fn fail_to_include(
        self: &Arc<Self>,
        task: &Arc<Task>,
        label: &Arc<TaskLabel>,
        hosts: &[HostId],
        error: &Error,
        guard: Guard,
    ) {
        let ran = Ran::from(error.clone());
        for host in self.standing(hosts, Standing::Active) {
            self.engine.count(host, |counts| match guard.rescue {
                true => counts.rescued += 1,
                false => counts.failed += 1,
            });
            if let Ok(work) = HostTask::new(self, task, label, host) {
                work.enter_into_plan(&ran);
            }
            self.fail_by(task, label, host, (&ran.result, None), &[host], guard);
            let name = self.engine.store.name(host);
            let report = Report::new(label, name, Status::Failed, ran.result.clone());
            self.engine.events.send(Event::HostFinished(Report {
                error: Some(error.clone()),
                ..report
            }));
        }
    }
}

pub fn is_include(task: &Task) -> bool {
    matches!(task.call.action, Action::IncludeTasks | Action::IncludeRole)
}

/// In order of first appearance, as in Ansible, even where that changes the order of a host's items.
fn groups<'a>(hosts: &[HostId], results: &'a [Finished]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut by_request: HashMap<String, Vec<usize>> = HashMap::new();
    let all = hosts.iter().zip(results);
    for (host, finished) in all.filter(|(_, finished)| finished.status == Status::Ok) {
        for ran in &finished.runs {
            let Some(request) = &ran.include else {
                continue;
            };
            let arguments = Value::from(request.arguments.clone());
            let key = format!("{arguments} {}", Value::from(request.variables.clone()));
            let same = by_request.entry(key).or_default();
            let lacks_host = |index: &&usize| groups[**index].hosts.last() != Some(host);
            if let Some(index) = same.iter().find(lacks_host) {
                groups[*index].hosts.push(*host);
                continue;
            }
            let hidden = ran.no_log.then(|| HIDDEN_ITEM.into());
            same.push(groups.len());
            groups.push(Group {
                request,
                label: hidden.or_else(|| ran.label.clone()),
                hosts: vec![*host],
            });
        }
    }
    groups
}
