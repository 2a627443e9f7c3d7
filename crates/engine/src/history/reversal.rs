//! What undo does on one machine: found by reading alone.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::file::{Log, PastRun, folder_on_host};
use super::record::Step;
use crate::replay::machine_of;
use kspray_data::{Error, Result, bail};
use kspray_host::remote::Session;
use kspray_host::{
    Change, Delta, FindKept, GroupChange, Kept, KeptStep, Probe, Reads, ServiceState, Undoing,
    Wording, platform,
};

/// How many paths one request asks about.
const MOST_READS: usize = 500;

/// One delta that has not been taken back.
pub(super) struct Item<'a> {
    pub step: &'a Step,
    pub number: u64,
    pub delta: &'a Delta,
    pub kept: Option<KeptStep>,
    /// All that its way has kept.
    pub all_kept: &'a Kept,
}

pub(super) struct Action {
    /// Its delta's place among the machine's.
    pub(super) index: usize,
    pub(super) way: usize,
    pub(super) number: u64,
    wording: Option<Wording>,
    pub(super) change: Change,
    /// Tested when its turn has come.
    pub(super) condition: Option<Condition>,
}

pub(super) enum Condition {
    Runs(ServiceState),
    HasGroup(String),
}

#[derive(Default)]
pub struct Reversal {
    /// The machine's name.
    pub target: String,
    /// What has changed since the run.
    pub conflicts: Vec<String>,
    /// What cannot be taken back, with the reason.
    pub left: Vec<String>,
    pub errors: Vec<Error>,
    pub(super) id: String,
    pub(super) steps: Vec<usize>,
    /// The ways that have nothing else to be undone.
    pub(super) finished_ways: Vec<usize>,
    pub(super) sessions: HashMap<usize, Session>,
    pub(super) actions: Vec<Action>,
    /// Folders that stay if others have put something in them.
    pub(super) vanishing: Vec<(usize, String)>,
}

/// Those of all machines, under the run's lock.
pub struct Reversals {
    pub all: Vec<Reversal>,
    log: Log,
}

impl Reversals {
    /// Gives the run as it is under the lock, too.
    pub fn lock(id: &str) -> Result<(Self, PastRun)> {
        let log = Log::open(id)?;
        let all = Vec::new();
        Ok((Self { all, log }, PastRun::read(id)?))
    }

    pub async fn find(
        &mut self,
        run: &PastRun,
        is_wanted: impl Fn(&Step) -> bool,
        reach: impl Fn(usize) -> Result<Session>,
    ) {
        self.all = Reversal::find_all(run, is_wanted, reach).await;
    }

    pub async fn perform(&mut self) {
        let log = |record: &_| self.log.append(record);
        let each = self.all.iter_mut().map(|it| it.perform(log));
        futures::future::join_all(each).await;
    }
}

impl Reversal {
    pub(super) async fn find_all(
        run: &PastRun,
        is_wanted: impl Fn(&Step) -> bool,
        reach: impl Fn(usize) -> Result<Session>,
    ) -> Vec<Self> {
        let steps = run.steps.iter().enumerate();
        let due = steps.filter(|(_, it)| !it.is_undone && !it.deltas.is_empty());
        let (wanted, others): (Vec<_>, Vec<_>) = due.partition(|(_, step)| is_wanted(step));
        let busy = HashSet::<_>::from_iter(others.iter().map(|(_, step)| step.way));
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        for (index, step) in wanted {
            let target = run.ways[step.way].machine_name();
            by_target.entry(target).or_default().push(index);
        }
        let find = async |(target, steps): (&str, Vec<usize>)| {
            let ways = Vec::from_iter(steps.iter().map(|step| run.steps[*step].way).unique());
            let finished = ways.iter().copied().filter(|way| !busy.contains(way));
            let mut reversal = Self {
                target: target.into(),
                id: run.id.clone(),
                finished_ways: finished.collect(),
                steps,
                ..Self::default()
            };
            let found = match ways.into_iter().map(|way| Ok((way, reach(way)?))).collect() {
                Ok(sessions) => reversal.find(run, sessions).await,
                Err(error) => Err(error),
            };
            reversal.errors.extend(found.err());
            reversal
        };
        futures::future::join_all(by_target.into_iter().map(find).collect_vec()).await
    }

    /// In the order in which they would be made.
    pub fn changes(&self) -> Vec<&Wording> {
        self.actions.iter().flat_map(|it| &it.wording).collect()
    }

    async fn find(&mut self, run: &PastRun, sessions: HashMap<usize, Session>) -> Result<()> {
        self.sessions = sessions;
        let mut kept = HashMap::new();
        for (way, session) in &self.sessions {
            let folder = FindKept(folder_on_host(&run.id, *way));
            kept.insert(*way, self.probe(*way, &folder).await?.unwrap_or_default());
            let machine = run.ways[*way].machine;
            if machine.is_some_and(|id| id != 0 && Some(id) != machine_of(session)) {
                bail!("this is not the machine that the run changed");
            }
        }
        let mut items = Vec::new();
        for step in self.steps.iter().map(|step| &run.steps[*step]) {
            let all_kept = &kept[&step.way];
            let deltas = (step.first..).zip(&step.deltas);
            items.extend(deltas.map(|(number, delta)| Item {
                step,
                number,
                delta,
                kept: all_kept.steps.get(&number).cloned(),
                all_kept,
            }));
        }
        items.retain(|item| !item.kept.as_ref().is_some_and(|it| it.is_undone));
        self.reverse_paths(&items).await?;
        self.reverse_accounts(&items).await?;
        self.reverse_packages(&items).await?;
        self.reverse_services(&items).await?;
        self.actions
            .sort_by_key(|action| std::cmp::Reverse(action.index));
        self.repeat_restarts(&items);
        for item in &items {
            if matches!(item.delta, Delta::Opaque(_) | Delta::Foretold(_)) {
                let task = &item.step.task;
                self.left
                    .push(format!("`{task}`: kspray cannot tell what it did"));
            }
        }
        self.left = self.left.drain(..).unique().collect();
        Ok(())
    }

    pub(super) fn act(
        &mut self,
        index: usize,
        item: &Item,
        mut wording: Option<Wording>,
        change: Change,
    ) {
        if let Some(wording) = wording.as_mut().filter(|_| item.step.is_secret) {
            wording.text = format!("take back `{}`", item.step.task);
        }
        self.actions.push(Action {
            index,
            way: item.step.way,
            number: item.number,
            wording,
            change,
            condition: None,
        });
    }

    /// In the change's own words.
    pub(super) fn act_on(&mut self, index: usize, item: &Item, change: Change) {
        let wording = change.deltas().first().map(Delta::wording);
        self.act(index, item, wording, change);
    }

    /// Marks a delta that needs nothing done, so that a second undo does not take it for due.
    pub(super) fn pass_over(&mut self, index: usize, item: &Item) {
        let (folder, number) = (folder_on_host(&self.id, item.step.way), item.number);
        let mark = Change::Undoing(Undoing::Mark { folder, number });
        self.act(index, item, None, mark);
    }

    pub(super) fn act_if_there(&mut self, index: usize, item: &Item, removal: GroupChange) {
        let condition = Condition::HasGroup(removal.name.clone());
        let wording = Delta::Group(removal.clone()).wording();
        self.act(index, item, Some(wording), Change::Group(removal));
        self.only_if(condition);
    }

    /// Puts a condition on the last action.
    pub(super) fn only_if(&mut self, condition: Condition) {
        if let Some(action) = self.actions.last_mut() {
            action.condition = Some(condition);
        }
    }

    fn shown(item: &Item, what: &str) -> String {
        match item.step.is_secret {
            true => format!("what `{}` changed", item.step.task),
            false => what.into(),
        }
    }

    pub(super) fn leave(&mut self, item: &Item, what: &str, reason: &str) {
        self.left
            .push(format!("{}: {reason}", Self::shown(item, what)));
    }

    pub(super) fn conflict(&mut self, item: &Item, what: &str) {
        self.conflicts.push(Self::shown(item, what));
    }

    pub(super) fn expect_gone(&mut self, item: &Item, folder: &str) {
        if !item.step.is_secret {
            self.vanishing.push((item.step.way, folder.into()));
        }
    }

    pub(super) async fn probe<P: Probe>(&self, way: usize, probe: &P) -> Result<P::Seen> {
        probe.answer(&mut platform::read(&Reads::of(probe, &[]), &self.sessions[&way]).await?)
    }

    /// Each through its own way. The answers are in their order.
    pub(super) async fn probe_each<P: Probe>(
        &self,
        probes: Vec<(usize, P)>,
    ) -> Result<Vec<P::Seen>> {
        let (mut seen, mut by_way) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (index, (way, probe)) in probes.into_iter().enumerate() {
            by_way.entry(way).or_default().push((index, probe));
        }
        for (way, mut rest) in by_way {
            while !rest.is_empty() {
                let (indices, probes): (Vec<_>, Vec<_>) =
                    rest.drain(rest.len().saturating_sub(MOST_READS)..).unzip();
                seen.extend(indices.into_iter().zip(self.probe(way, &probes).await?));
            }
        }
        seen.sort_by_key(|it| it.0);
        Ok(seen.into_iter().map(|it| it.1).collect())
    }
}
