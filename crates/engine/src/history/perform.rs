//! Makes a reversal's changes, each followed by its mark.

use itertools::Itertools;

use super::file::folder_on_host;
use super::record::Record;
use super::reversal::{Action, Condition, Reversal};
use super::services::is_running;
use kspray_data::Result;
use kspray_host::{Change, Changes, Database, Exists, Program, Reads, Undoing, platform};

impl Reversal {
    /// Afterwards `errors` and `left` have what went wrong and what stayed.
    pub(super) async fn perform(&mut self, log: impl Fn(&Record) -> Result<()>) {
        if self.errors.is_empty()
            && let Err(error) = self.try_to_perform(log).await
        {
            self.errors.push(error);
        }
    }

    async fn try_to_perform(&mut self, log: impl Fn(&Record) -> Result<()>) -> Result<()> {
        let nothing = || Reads::of(&None::<Program>, &[]);
        let actions = std::mem::take(&mut self.actions);
        let together = |a: &Action, b: &Action| {
            a.way == b.way && a.condition.is_none() && b.condition.is_none()
        };
        for share in actions.chunk_by(together) {
            let way = share[0].way;
            let is_due = match &share[0].condition {
                None => true,
                Some(Condition::Runs(question)) => is_running(&self.probe(way, question).await?),
                Some(Condition::HasGroup(name)) => {
                    let rows = Database::Group.rows(Some(name), false);
                    !self.probe(way, &rows).await?.is_empty()
                }
            };
            let marked = |of_delta: &[Action]| {
                let mut list = Vec::from_iter(of_delta.iter().map(|action| action.change.clone()));
                if of_delta[0].index != usize::MAX {
                    let (folder, number) = (folder_on_host(&self.id, way), of_delta[0].number);
                    list.push(Change::Undoing(Undoing::Mark { folder, number }));
                }
                Changes::new(list, nothing())
            };
            let by_delta = share.chunk_by(|a, b| a.number == b.number);
            let each = by_delta.filter(|_| is_due).map(marked).collect_vec();
            let results =
                platform::apply_all(&each.iter().collect_vec(), &self.sessions[&way]).await;
            self.errors
                .extend(results.into_iter().filter_map(Result::err));
        }
        self.actions = actions;
        let folders = (self.vanishing.iter()).map(|(way, path)| (*way, Exists::at(path)));
        let stays = self.probe_each(folders.collect()).await?;
        let staying = self.vanishing.iter().zip(stays).filter(|it| it.1);
        let staying = staying.map(|((_, path), _)| path).collect_vec();
        for path in staying.iter().unique() {
            let mut below = staying.iter().filter_map(|it| it.strip_prefix(*path));
            if !below.any(|rest| rest.starts_with('/')) {
                self.left.push(format!("{path}: it is not empty"));
            }
        }
        if !self.errors.is_empty() {
            return Ok(());
        }
        log(&Record::Undone(self.steps.clone()))?;
        for way in &self.finished_ways {
            let forget = Change::Undoing(Undoing::Forget(folder_on_host(&self.id, *way)));
            platform::apply(&Changes::new(vec![forget], nothing()), &self.sessions[way]).await?;
        }
        Ok(())
    }
}
