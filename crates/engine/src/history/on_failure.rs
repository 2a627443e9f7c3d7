//! `--undo-on-failure`: a run takes its own changes back.

use std::collections::HashSet;
use std::sync::Arc;

use super::{PastRun, Reversal, Step};
use crate::{Engine, Event, Loss, Report, Status, TaskLabel};
use kspray_data::{Result, Value, map};
use kspray_project::inventory::HostId;

impl Engine {
    /// Undoes all that the run has done for the `members` that failed, or with `as_one` for all of them.
    /// They leave the run, whose later plays would build on what is gone.
    pub(crate) async fn undo_failed(&self, members: &[HostId], as_one: bool) -> Result<()> {
        let history = self.options.history.as_ref();
        let Some(history) = history.filter(|_| self.options.undoes_failures) else {
            return Ok(());
        };
        let has_failed = |host: &HostId| self.ledger().lost.get(host) == Some(&Loss::Failed);
        let is_lost = |host: &HostId| self.ledger().lost.contains_key(host);
        let all_go = as_one && members.iter().any(is_lost);
        let hosts = Vec::from_iter(members.iter().filter(|host| all_go || has_failed(host)));
        let Some(id) = history.id().filter(|_| !hosts.is_empty()) else {
            return Ok(());
        };
        let names = HashSet::<_>::from_iter(hosts.iter().map(|host| self.store.name(**host)));
        for host in hosts {
            self.ledger().lost.entry(*host).or_insert(Loss::Failed);
        }
        let run = PastRun::read(&id)?;
        let is_wanted = |step: &Step| names.contains(&*step.host);
        let mut all = Reversal::find_all(&run, is_wanted, |way| Ok(history.session(way))).await;
        if all.is_empty() {
            return Ok(());
        }
        let task = Arc::new(TaskLabel {
            title: "Undo after the failure".into(),
            action: "undo".into(),
            place: None,
            is_handler: false,
            task: None,
        });
        self.events.send(Event::TaskStarted {
            task: task.clone(),
            hosts: all.len(),
            in_lockstep: true,
        });
        let log = |record: &_| {
            history.append(record);
            Ok(())
        };
        futures::future::join_all(Vec::from_iter(all.iter_mut().map(|it| it.perform(log)))).await;
        self.epoch().advance();
        for reversal in all {
            let conflicts = reversal.conflicts.iter();
            let changed_since = conflicts.map(|what| format!("{what}: it has changed since"));
            let mut result = map! {
                "undone" => reversal.changes().iter().map(|it| &it.text).collect::<Value>(),
                "left" => changed_since.chain(reversal.left.clone()).collect::<Value>(),
            };
            let mut status = Status::Changed;
            if !reversal.errors.is_empty() {
                result = map! { "msg" => itertools::join(&reversal.errors, "; ") };
                status = Status::Failed;
            }
            let report = Report::new(&task, reversal.target.into(), status, result);
            self.events.send(Event::HostFinished(Report {
                show: true,
                ..report
            }));
        }
        Ok(())
    }
}
