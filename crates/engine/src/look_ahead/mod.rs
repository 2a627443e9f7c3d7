//! Fewer round trips than tasks. docs/reference/performance.md describes it for users.
//!
//! A task's probe travels with those of the rest of its loop (`wave`) and of coming tasks (`scout`).
//! Answers for coming tasks are kept by the exact reads (`known`), so a wrong guess only
//! costs time. A task that would write after such an answer starts again with a probe of its own.

mod footprint;
mod foresight;
mod known;
mod relay;
mod run;
mod scout;
mod trail;
mod wave;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

pub use foresight::Foresight;
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Action, Step, Task};
pub use relay::Relay;
pub use wave::Waves;

/// The state of one batch of hosts.
#[derive(Default)]
pub struct LookAhead {
    /// By host, if each goes at its own pace.
    trails: Mutex<HashMap<Option<HostId>, Vec<trail::Stretch>>>,
    known: Mutex<HashMap<HostId, known::Known>>,
    /// What scouts have included, by the including task's place and arguments.
    included: Mutex<HashMap<String, Arc<[Step]>>>,
}

impl super::Engine {
    pub(super) fn foresight(&self, task: &Task) -> Foresight {
        let waits = !task.until.is_empty()
            || task.retries.is_some()
            || task.async_limit.is_some()
            || task.inherited.definitions("timeout").next().is_some()
            || (self.options.keywords.get("timeout")).is_some_and(|it| it.to_int() != Some(0))
            || task.each.as_ref().is_some_and(|each| {
                each.control.contains("pause") || each.control.contains("break_when")
            });
        let is_complete =
            task.call.templated.is_empty() && task.inherited.module_defaults.is_empty();
        let is_off = self.options.no_look_ahead || self.options.step || self.journal.resumes();
        match &task.call.action {
            _ if waits || is_off => Foresight::Opaque,
            Action::Module(module) => Foresight::of(
                kspray_contract::definition(module).about().manner,
                is_complete.then_some(&task.call.arguments),
            ),
            Action::IncludeTasks | Action::IncludeRole => Foresight::Quiet,
            _ => Foresight::Opaque,
        }
    }
}
