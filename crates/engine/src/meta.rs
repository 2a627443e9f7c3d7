//! `meta` tasks, which steer the run and are not counted in the recap.

use std::sync::Arc;

use super::batch::{Batch, Ending, Standing};
use super::flow::Guard;
use super::items::HostTask;
use super::result::Ran;
use super::target::Target;
use super::{Event, Loss, Report, TaskLabel};
use kspray_data::Result;
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Meta, Task};

impl Batch {
    pub async fn run_meta(
        self: &Arc<Self>,
        meta: Meta,
        task: &Arc<Task>,
        label: &Arc<TaskLabel>,
        hosts: &[HostId],
        guard: Guard,
    ) -> Result<()> {
        let is_per_host = matches!(
            meta,
            Meta::Noop
                | Meta::ResetConnection
                | Meta::EndHost
                | Meta::EndRole
                | Meta::FlushHandlers
        );
        let (events, mut chosen) = (&self.engine.events, Vec::new());
        for host in if is_per_host { hosts } else { &hosts[..1] } {
            events.send(Event::TaskStarted {
                task: label.clone(),
                hosts: 0,
                in_lockstep: self.strategy.is_lockstep(),
            });
            let work = HostTask::new(self, task, label, *host)?;
            let unmet = work.unmet_condition(&work.whole.scope);
            match unmet.filter(|_| meta != Meta::Noop) {
                _ if work.foresee_meta() => {}
                Some(Ran {
                    error: Some(error), ..
                }) => return Err(error),
                Some(ran) => {
                    let report = Report::new(label, work.name, ran.status(), ran.result);
                    events.send(Event::HostFinished(report));
                }
                None if meta == Meta::ResetConnection => {
                    self.engine.epoch().advance();
                    let target = Target::of(&work, &work.whole)?;
                    let session = self.engine.pool.session(&target.name, &target.settings)?;
                    session.reset().await;
                }
                None => chosen.push(*host),
            }
        }
        if chosen.is_empty() {
            return Ok(());
        }
        match meta {
            Meta::Noop | Meta::ResetConnection => {}
            Meta::FlushHandlers => {
                task.check_arguments()?;
                self.flush_handlers(&chosen, guard).await?
            }
            Meta::EndHost => self.set_standing(&chosen, Standing::Ended),
            Meta::EndRole => self.set_standing(&chosen, Standing::LeavingRole),
            Meta::EndBatch => self.state().ending = Some(Ending::Batch),
            Meta::EndPlay => self.state().ending = Some(Ending::Play),
            Meta::ClearFacts => self
                .members
                .iter()
                .for_each(|host| self.engine.store.clear_facts(*host)),
            // Failed hosts come back for the next play; unreachable ones, and those in an `always`, at once.
            Meta::ClearHostErrors => {
                for host in &self.members {
                    self.state().host(*host).is_cleared = true;
                }
                self.set_doomed(&self.members, false);
                let clear = |loss, to| self.shift(&self.members, Standing::Lost(loss), to);
                clear(Loss::Failed, Standing::Ended);
                clear(Loss::Unreachable, Standing::Active);
            }
            Meta::RefreshInventory => {
                let inventory = &mut self.engine.store.write().inventory;
                inventory.refresh(self.engine.loader.templar())?;
            }
        }
        Ok(())
    }
}
