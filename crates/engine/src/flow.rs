//! The order of things: sections, blocks and roles, for a set of hosts in lockstep.
//! The `free` strategy is the same walk, made by each host alone.

use std::sync::Arc;

use futures::future::BoxFuture;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::batch::{Batch, Ending, Standing};
use super::{Gathering, Loss};
use kspray_data::Result;
use kspray_data::error::Attempt;
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Block, Role, Step, Strategy, Task};

/// What awaits a host that fails here.
#[derive(Clone, Copy, Default)]
pub struct Guard {
    pub rescue: bool,
    pub always: bool,
    /// That `always` is only the handlers, under `force_handlers`.
    pub only_handlers: bool,
    /// The task stands in the very block that has the `rescue`.
    pub is_beside_rescue: bool,
}

impl Guard {
    /// For what is inside a further block, role or include.
    pub fn nested(self) -> Self {
        Self {
            is_beside_rescue: false,
            ..self
        }
    }
}

impl Batch {
    pub async fn run(self: &Arc<Self>) -> Result<Option<Ending>> {
        if self.strategy.is_lockstep() {
            self.run_sections(&self.members).await?;
        } else {
            self.run_freely().await?;
        }
        // A batch that was cut short leaves hosts that never reached their `rescue`.
        let ending = self.state().ending.take();
        let lost = Standing::Lost(Loss::Failed);
        self.shift(&self.members, Standing::Unwinding, lost);
        Ok(ending)
    }

    async fn run_freely(self: &Arc<Self>) -> Result<()> {
        let is_pinned = self.strategy == Strategy::HostPinned;
        let pinned = self.engine.options.forks.filter(|_| is_pinned);
        let slots = Arc::new(Semaphore::new(pinned.unwrap_or(self.members.len())));
        let mut walks = JoinSet::new();
        for host in self.members.iter().copied() {
            let (batch, slot) = (self.clone(), slots.clone().acquire_owned().await);
            walks.spawn(async move {
                let _slot = slot;
                batch.run_sections(&[host]).await
            });
        }
        while let Some(walk) = walks.join_next().await {
            walk.attempt(|| "a host's run broke off")??;
        }
        Ok(())
    }

    async fn run_sections(self: &Arc<Self>, hosts: &[HostId]) -> Result<()> {
        let gatherers = self.hosts_to_gather(hosts)?;
        self.run_steps(&self.play.gather, &gatherers, Guard::default())
            .await?;
        // With `force_handlers`, the handlers are each section's `always`.
        let guard = Guard {
            always: self.force_handlers,
            only_handlers: self.force_handlers,
            ..Guard::default()
        };
        for section in &self.play.sections {
            self.run_steps(section, hosts, guard).await?;
            let failed = self.revive(hosts);
            self.flush_handlers(hosts, Guard::default()).await?;
            self.fail_again(&failed, Guard::default());
        }
        Ok(())
    }

    fn hosts_to_gather(&self, hosts: &[HostId]) -> Result<Vec<HostId>> {
        let asked = self.play.keyword("gather_facts", &self.scope)?;
        let asked = asked.and_then(|value| value.to_bool());
        let wants = |host: &HostId| match (self.engine.options.gathering, asked) {
            (_, Some(false)) | (Gathering::Explicit, None) => false,
            (Gathering::Smart, _) => !self.engine.store.facts(*host).were_gathered(),
            _ => true,
        };
        Ok(hosts.iter().copied().filter(wants).collect())
    }

    pub fn run_steps<'a>(
        self: &'a Arc<Self>,
        steps: &'a [Step],
        hosts: &'a [HostId],
        guard: Guard,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let position = self.enter(steps, hosts);
            for step in steps {
                position.begin_step();
                let mut active = self.standing(hosts, Standing::Active);
                if active.is_empty() {
                    break;
                }
                match step {
                    Step::Task(task) => {
                        active.retain(|host| !self.would_repeat_role(task, *host));
                        if !active.is_empty() {
                            self.run_task(task, &active, guard).await?;
                        }
                    }
                    Step::Block(block) => self.run_block(block, &active, guard.nested()).await?,
                    Step::Role(role, steps) => {
                        self.run_role(role, steps, &active, guard.nested()).await?
                    }
                }
            }
            Ok(())
        })
    }

    async fn run_block(
        self: &Arc<Self>,
        block: &Block,
        hosts: &[HostId],
        outer: Guard,
    ) -> Result<()> {
        // A `rescue` that tags leave nothing of rescues nobody.
        let is_kept = |task: &Arc<Task>| {
            task.is_handler || self.engine.options.tags.keeps(&task.inherited.tags)
        };
        let rescues = Step::tasks(&block.rescue, true).iter().any(is_kept);
        let before_always = Guard {
            always: outer.always || !block.always.is_empty(),
            only_handlers: outer.only_handlers && block.always.is_empty(),
            ..outer
        };
        let before_rescue = Guard {
            rescue: outer.rescue || rescues,
            is_beside_rescue: rescues,
            ..before_always
        };
        let journal = &self.engine.journal;
        let untroubled = journal.untroubled(if rescues { hosts } else { &[] });
        let may_undo = rescues || !block.always.is_empty();
        let entered = journal.enter_block(if may_undo { hosts } else { &[] }, &self.engine.store);
        self.run_steps(&block.body, hosts, before_rescue).await?;
        if rescues {
            let misses =
                |host: &HostId| std::mem::take(&mut self.state().host(*host).misses_rescue);
            let (passed_over, rescued): (Vec<_>, Vec<_>) =
                self.revive(hosts).into_iter().partition(misses);
            self.fail(&passed_over, before_always);
            self.run_steps(&block.rescue, &rescued, before_always)
                .await?;
            journal.recovered(&self.standing(&untroubled, Standing::Active));
        }
        journal.leave_block(&entered);
        if !block.always.is_empty() {
            let mut failed = self.revive(hosts);
            for host in &failed {
                self.state().host(*host).is_cleared = false;
            }
            self.run_steps(&block.always, hosts, outer).await?;
            failed.retain(|host| !self.state().hosts[host].is_cleared);
            self.fail_again(&failed, outer);
        }
        Ok(())
    }

    async fn run_role(
        self: &Arc<Self>,
        role: &Role,
        steps: &[Step],
        hosts: &[HostId],
        guard: Guard,
    ) -> Result<()> {
        self.run_steps(steps, hosts, guard).await?;
        self.shift(hosts, Standing::LeavingRole, Standing::Active);
        for host in self.standing(hosts, Standing::Active) {
            let mut state = self.state();
            let progress = state.host(host);
            let begun = progress.roles_begun.take(&role.identity);
            progress.roles_done.extend(begun);
        }
        Ok(())
    }

    /// A role runs once on a host. That spares only its own tasks, and not the roles that it imports.
    pub fn would_repeat_role(&self, task: &Task, host: HostId) -> bool {
        let role = task.inherited.role().filter(|_| !task.is_handler);
        role.is_some_and(|role| {
            !role.allow_duplicates
                && (self.state().hosts[&host].roles_done).contains(&role.identity)
        })
    }

    /// Lets the failed among `hosts` run again, and returns them.
    fn revive(&self, hosts: &[HostId]) -> Vec<HostId> {
        let failed = self.standing(hosts, Standing::Unwinding);
        self.set_standing(&failed, Standing::Active);
        failed
    }

    fn fail_again(&self, hosts: &[HostId], guard: Guard) {
        let mut hosts = hosts.to_vec();
        hosts.retain(|host| !matches!(self.state().hosts[host].standing, Standing::Lost(_)));
        self.fail(&hosts, guard);
    }

    pub fn fail(&self, hosts: &[HostId], guard: Guard) {
        self.engine.journal.troubled(hosts);
        let standing = if guard.rescue || guard.always {
            Standing::Unwinding
        } else {
            Standing::Lost(Loss::Failed)
        };
        self.set_standing(hosts, standing);
        if !guard.rescue {
            self.set_doomed(hosts, true);
        }
    }
}
