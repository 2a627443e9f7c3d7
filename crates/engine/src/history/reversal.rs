//! What undo does on one machine: found by reading alone, and then done in reverse order.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::file::{Log, PastRun, folder_on_host};
use super::record::{Record, Step};
use crate::replay::machine_of;
use kspray_data::{Error, Result, bail};
use kspray_host::remote::Session;
use kspray_host::{
    Change, Changes, Database, Delta, Direction, Exists, FindKept, GroupChange, Init, Kept,
    KeptStep, Manager, Probe, Program, Reads, Scope, Service, ServiceState, Turn, Undoing, Wording,
    platform,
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

struct Action {
    /// Its delta's place among the machine's.
    index: usize,
    way: usize,
    number: u64,
    wording: Option<Wording>,
    change: Change,
    /// Tested when its turn has come.
    condition: Option<Condition>,
}

enum Condition {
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
    id: String,
    steps: Vec<usize>,
    /// The ways that have nothing else to be undone.
    finished_ways: Vec<usize>,
    sessions: HashMap<usize, Session>,
    actions: Vec<Action>,
    /// Folders that stay if others have put something in them.
    vanishing: Vec<(usize, String)>,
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
        Ok((
            Self {
                all: Vec::new(),
                log,
            },
            PastRun::read(id)?,
        ))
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
        let log = &self.log;
        let each = self
            .all
            .iter_mut()
            .map(|it| it.perform(|record| log.append(record)));
        futures::future::join_all(each).await;
    }
}

fn is_running(service: &Service) -> bool {
    match service {
        Service::Unit(unit) => {
            unit.properties
                .get("ActiveState")
                .and_then(|it| it.as_str())
                == Some("active")
        }
        Service::Script(script) => script.as_ref().is_some_and(|it| it.is_running),
    }
}

fn is_missing(service: &Service) -> bool {
    match service {
        Service::Unit(unit) => {
            unit.properties.get("LoadState").and_then(|it| it.as_str()) == Some("not-found")
        }
        Service::Script(script) => script.is_none(),
    }
}

fn question(name: &str, init: &Init) -> ServiceState {
    let (manager, scope) = match init {
        Init::Systemd { scope, .. } => (Manager::Systemd, *scope),
        Init::Script { .. } => (Manager::Scripts, Scope::System),
    };
    ServiceState {
        name: name.into(),
        manager,
        scope,
        enablement: false,
        activity: true,
        pattern: None,
    }
}

impl Reversal {
    pub(super) async fn find_all(
        run: &PastRun,
        is_wanted: impl Fn(&Step) -> bool,
        reach: impl Fn(usize) -> Result<Session>,
    ) -> Vec<Self> {
        let due = run
            .steps
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.is_undone && !it.deltas.is_empty());
        let (wanted, others): (Vec<_>, Vec<_>) = due.partition(|(_, step)| is_wanted(step));
        let busy = HashSet::<_>::from_iter(others.iter().map(|(_, step)| step.way));
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        for (index, step) in wanted {
            by_target
                .entry(&run.ways[step.way].target)
                .or_default()
                .push(index);
        }
        let find = async |(target, steps): (&String, Vec<usize>)| {
            let ways = steps
                .iter()
                .map(|step| run.steps[*step].way)
                .unique()
                .collect_vec();
            let mut reversal = Self {
                target: target.clone(),
                id: run.id.clone(),
                finished_ways: ways
                    .iter()
                    .copied()
                    .filter(|way| !busy.contains(way))
                    .collect(),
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
        self.actions
            .iter()
            .filter_map(|it| it.wording.as_ref())
            .collect()
    }

    async fn find(&mut self, run: &PastRun, sessions: HashMap<usize, Session>) -> Result<()> {
        self.sessions = sessions;
        let mut kept = HashMap::new();
        for (way, session) in &self.sessions {
            let folder = FindKept(folder_on_host(&run.id, *way));
            kept.insert(*way, self.probe(*way, &folder).await?.unwrap_or_default());
            if run.ways[*way]
                .machine
                .is_some_and(|id| id != 0 && Some(id) != machine_of(session))
            {
                bail!("this is not the machine that the run changed");
            }
        }
        let mut items = Vec::new();
        for step in self.steps.iter().map(|step| &run.steps[*step]) {
            let all_kept = &kept[&step.way];
            items.extend(
                (step.first..)
                    .zip(&step.deltas)
                    .map(|(number, delta)| Item {
                        step,
                        number,
                        delta,
                        kept: all_kept.steps.get(&number).cloned(),
                        all_kept,
                    }),
            );
        }
        items.retain(|item| !item.kept.as_ref().is_some_and(|it| it.is_undone));
        self.reverse_paths(&items).await?;
        self.reverse_accounts(&items).await?;
        self.reverse_packages(&items).await?;
        self.reverse_services(&items).await?;
        self.actions
            .sort_by_key(|action| std::cmp::Reverse(action.index));
        self.repeat_restarts(&items);
        for item in items
            .iter()
            .filter(|it| matches!(it.delta, Delta::Opaque(_) | Delta::Foretold(_)))
        {
            self.left.push(format!(
                "`{}`: kspray cannot tell what it did",
                item.step.task
            ));
        }
        self.left = std::mem::take(&mut self.left)
            .into_iter()
            .unique()
            .collect();
        Ok(())
    }

    async fn reverse_packages(&mut self, items: &[Item<'_>]) -> Result<()> {
        let mut installed: HashMap<_, HashSet<String>> = HashMap::new();
        for (index, item) in items.iter().enumerate().rev() {
            let Delta::Packages(change) = item.delta else {
                continue;
            };
            let database = &change.database;
            if !installed.contains_key(database) {
                let all = self.probe(item.step.way, database).await?;
                let there = all
                    .iter()
                    .filter(|it| it.is_there())
                    .map(|it| it.name.clone());
                installed.insert(database, there.collect());
            }
            let now = installed.entry(database).or_default();
            let added = Vec::from_iter(change.adds.iter().filter(|it| now.remove(*it)).cloned());
            let removed = Vec::from_iter(
                change
                    .removes
                    .iter()
                    .filter(|it| now.insert((*it).clone()))
                    .cloned(),
            );
            let reversed = [
                (!added.is_empty()).then(|| database.removal(&added)),
                (!removed.is_empty()).then(|| database.installation(&removed)),
            ];
            for packages in reversed.into_iter().flatten() {
                let Wording { direction, text } =
                    Delta::Packages(packages.clone().into()).wording();
                self.act(
                    index,
                    item,
                    Some((direction, text)),
                    Change::Program(packages.program),
                );
            }
            if !added.is_empty() {
                self.leave(
                    item,
                    &format!("all of `{}`", item.step.task),
                    "packages leave their configuration, accounts and data",
                );
            }
            if !item.step.replaced_packages.is_empty() {
                self.leave(
                    item,
                    &item.step.replaced_packages.join(" "),
                    "other versions are not put back",
                );
            }
        }
        Ok(())
    }

    async fn reverse_services(&mut self, items: &[Item<'_>]) -> Result<()> {
        let has_reloaded = items
            .iter()
            .any(|it| matches!(it.delta, Delta::Reload { .. }));
        for (index, item) in items.iter().enumerate() {
            let Delta::Service { name, init, turn } = item.delta else {
                continue;
            };
            let turn = match *turn {
                Turn::Masked(is_so) => Turn::Masked(!is_so),
                Turn::Enabled(is_so) => Turn::Enabled(!is_so),
                Turn::Running(is_so) => Turn::Running(!is_so),
                Turn::Restarted | Turn::Reloaded => continue,
            };
            let asked = question(name, init);
            if matches!(turn, Turn::Enabled(false) | Turn::Running(false))
                && is_missing(&self.probe(item.step.way, &asked).await?)
            {
                continue;
            }
            if turn == Turn::Running(true) && has_reloaded && asked.manager == Manager::Systemd {
                let (manager, scope) = (asked.manager, asked.scope);
                self.act(
                    index,
                    item,
                    None,
                    Change::Reload {
                        manager,
                        scope,
                        is_reexec: false,
                    },
                );
            }
            self.turn(index, item, name, init, turn);
        }
        Ok(())
    }

    fn turn(&mut self, index: usize, item: &Item, name: &str, init: &Init, turn: Turn) {
        let (name, init) = (name.to_owned(), init.clone());
        let change = Change::Service { name, init, turn };
        let Wording { direction, text } = change.deltas()[0].wording();
        self.act(index, item, Some((direction, text)), change);
    }

    /// The services must read their old files again. These come last, and are not marked as undone.
    fn repeat_restarts(&mut self, items: &[Item<'_>]) {
        let (mut reloads, mut seen, mut restarts) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        for item in items {
            if let &Delta::Reload { manager, scope } = item.delta
                && reloads.insert((item.step.way, scope))
            {
                let wording = (Direction::Restart, item.delta.wording().text);
                self.act(
                    usize::MAX,
                    item,
                    Some(wording),
                    Change::Reload {
                        manager,
                        scope,
                        is_reexec: false,
                    },
                );
            }
        }
        for item in items {
            let Delta::Service { name, init, turn } = item.delta else {
                continue;
            };
            // One that the run first stopped or started is put back by that alone.
            if matches!(turn, Turn::Running(_)) && !restarts.iter().any(|(it, _)| *it == name) {
                seen.insert(name);
            }
            if matches!(turn, Turn::Restarted | Turn::Reloaded)
                && !seen.contains(name)
                && restarts.insert((name, *turn == Turn::Restarted))
            {
                self.turn(usize::MAX, item, name, init, *turn);
                (self.actions.last_mut().into_iter())
                    .for_each(|it| it.condition = Some(Condition::Runs(question(name, init))));
            }
        }
    }

    pub(super) fn act(
        &mut self,
        index: usize,
        item: &Item,
        words: Option<(Direction, String)>,
        change: Change,
    ) {
        let wording = words.map(|(direction, text)| Wording {
            direction,
            text: if item.step.is_secret {
                format!("take back `{}`", item.step.task)
            } else {
                text
            },
        });
        self.actions.push(Action {
            index,
            way: item.step.way,
            number: item.number,
            wording,
            change,
            condition: None,
        });
    }

    /// Marks a delta that needs nothing done, so that a second undo does not take it for due.
    pub(super) fn pass_over(&mut self, index: usize, item: &Item) {
        let (folder, number) = (folder_on_host(&self.id, item.step.way), item.number);
        self.act(
            index,
            item,
            None,
            Change::Undoing(Undoing::Mark { folder, number }),
        );
    }

    pub(super) fn act_if_there(&mut self, index: usize, item: &Item, removal: GroupChange) {
        let (name, wording) = (
            removal.name.clone(),
            Delta::Group(removal.clone()).wording(),
        );
        self.act(
            index,
            item,
            Some((wording.direction, wording.text)),
            Change::Group(removal),
        );
        (self.actions.last_mut().into_iter())
            .for_each(|it| it.condition = Some(Condition::HasGroup(name.clone())));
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
        Ok(seen
            .into_iter()
            .sorted_by_key(|it| it.0)
            .map(|it| it.1)
            .collect())
    }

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
                Some(Condition::HasGroup(name)) => !self
                    .probe(way, &Database::Group.rows(Some(name), false))
                    .await?
                    .is_empty(),
            };
            let each = share
                .chunk_by(|a, b| a.number == b.number)
                .filter(|_| is_due)
                .map(|of_delta| {
                    let mut list =
                        Vec::from_iter(of_delta.iter().map(|action| action.change.clone()));
                    let (folder, number) = (folder_on_host(&self.id, way), of_delta[0].number);
                    list.extend(
                        (of_delta[0].index != usize::MAX)
                            .then_some(Change::Undoing(Undoing::Mark { folder, number })),
                    );
                    Changes::new(list, nothing())
                });
            let each = each.collect_vec();
            let results =
                platform::apply_all(&each.iter().collect_vec(), &self.sessions[&way]).await;
            self.errors
                .extend(results.into_iter().filter_map(Result::err));
        }
        self.actions = actions;
        let folders = self
            .vanishing
            .iter()
            .map(|(way, path)| (*way, Exists::at(path)));
        let stays = self.probe_each(folders.collect()).await?;
        let staying = Vec::from_iter(
            self.vanishing
                .iter()
                .zip(stays)
                .filter(|it| it.1)
                .map(|it| &it.0.1),
        );
        let is_innermost = |path: &&&String| {
            !staying.iter().any(|other| {
                other
                    .strip_prefix(**path)
                    .is_some_and(|it| it.starts_with('/'))
            })
        };
        (self.left).extend(
            staying
                .iter()
                .filter(is_innermost)
                .unique()
                .map(|path| format!("{path}: it is not empty")),
        );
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
