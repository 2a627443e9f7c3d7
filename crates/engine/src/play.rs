//! A play: which hosts it has, in which batches, and with which variables.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::batch::{Batch, Ending};
use super::{Engine, Event};
use kspray_data::error::Kind;
use kspray_data::{Error, Result, Value};
use kspray_project::inventory::HostId;
use kspray_project::playbook::{Loader, Order, Play};
use kspray_project::vars::{PlayLayers, Store, Subject, View};
use kspray_template::Scope;

/// Makes the play's folder the current one, and gives the variables that it has without a host.
pub fn layers_of(play: &Play, loader: &Loader, store: &Arc<Store>) -> Result<(PlayLayers, Scope)> {
    let folder = Value::from(play.folder());
    if store.read().magic.get("playbook_dir") != Some(&folder) {
        let mut world = store.write();
        world
            .inventory
            .set_playbook_dir(play.folder(), loader.templar())?;
        world.magic.insert("playbook_dir", folder);
    }
    let mut layers = play.layers();
    let scope = |layers: &PlayLayers| {
        let view = View {
            play: Some(Arc::new(layers.clone())),
            ..View::of(store, Subject::Nobody)
        };
        loader.templar().scope(Arc::new(view))
    };
    for entry in &play.vars_files {
        // A file that a host's variables name is read for each host.
        if let Ok(variables) = loader.vars_file(entry, play.folder(), &scope(&layers)) {
            layers.files.merge(&variables);
        }
    }
    let scope = scope(&layers);
    Ok((layers, scope))
}

/// The hosts that a play names and `limit` keeps, in the play's order.
pub fn hosts_of(
    play: &Play,
    scope: &Scope,
    store: &Store,
    limit: Option<&str>,
) -> Result<Vec<HostId>> {
    let patterns = play.patterns(scope)?;
    let order = play.keyword("order", scope)?;
    let order = order.as_ref().map(Order::read).transpose()?;
    let inventory = &store.read().inventory;
    let mut hosts = inventory
        .select_all(&patterns)
        .map_err(|error| error.at(play.written.place_of("hosts")))?;
    if let Some(limit) = limit {
        let kept: HashSet<_> = inventory.select(limit)?.into_iter().collect();
        hosts.retain(|host| kept.contains(host));
    }
    match order.unwrap_or(Order::Inventory) {
        Order::Inventory => {}
        Order::ReverseInventory => hosts.reverse(),
        Order::Sorted => hosts.sort_by_key(|host| inventory.name(*host)),
        Order::ReverseSorted => hosts.sort_by_key(|host| std::cmp::Reverse(inventory.name(*host))),
        Order::Shuffle => fastrand::shuffle(&mut hosts),
    }
    Ok(hosts)
}

impl Engine {
    /// Tells of a play's start, and takes over what callback plugins then set.
    async fn announce(
        &self,
        play: &Arc<Play>,
        name: &str,
        hosts: usize,
        layers: &mut Arc<PlayLayers>,
    ) -> Result<()> {
        self.events.send(Event::PlayStarted {
            play: play.clone(),
            name: name.into(),
            hosts,
            view: View {
                play: Some(layers.clone()),
                ..View::of(&self.store, Subject::Nobody)
            },
        });
        let amended = self.await_reporters().await?;
        Arc::make_mut(layers).vars.merge(&amended.play_variables);
        let inventory = &mut self.store.write().inventory;
        inventory.amend(&amended.host_variables, &amended.group_priorities);
        Ok(())
    }

    /// Breaks when the rest of the playbook must not run.
    pub(super) async fn run_play(self: &Arc<Self>, play: &Arc<Play>) -> Result<ControlFlow<()>> {
        let (mut layers, scope) = layers_of(play, &self.loader, &self.store)?;
        let answers = self.ask_variables(play, &scope).await?;
        layers.vars.merge(&answers);
        let (mut layers, scope) = (Arc::new(layers), scope.with(answers));
        let hosts = hosts_of(play, &scope, &self.store, self.options.limit.as_deref())?;
        let name = play.name(&scope);
        if hosts.is_empty() {
            self.announce(play, &name, 0, &mut layers).await?;
            self.events.send(Event::NoHostsMatched);
            return Ok(ControlFlow::Continue(()));
        }
        let chosen: HashSet<_> = hosts.iter().collect();
        let mut unordered = (self.store.read().inventory).select_all(&play.patterns(&scope)?)?;
        unordered.retain(|host| chosen.contains(host));
        let serial = play.keyword("serial", &scope)?.unwrap_or_default();
        for members in batches(&hosts, serial.one_or_many())
            .map_err(|error| error.at(play.written.place_of("serial")))?
        {
            self.announce(play, &name, members.len(), &mut layers)
                .await?;
            for host in members {
                let unlocked = self.store.read().inventory.check_unlocked(*host);
                unlocked.map_err(|error| error.of_kind(Kind::Parse))?;
            }
            let lost_before = self.ledger().lost.len();
            let batch = Batch::new(self, play, &layers, &scope, &unordered, members)?;
            let ending = batch.run().await?;
            self.undo_failed(members, serial.is_truthy()).await?;
            let all_lost = self.ledger().lost.len().saturating_sub(lost_before) == members.len();
            match ending {
                Some(Ending::Playbook) => {
                    self.events.send(Event::Aborted);
                    return Ok(ControlFlow::Break(()));
                }
                _ if all_lost => return Ok(ControlFlow::Break(())),
                Some(Ending::Play) => break,
                Some(Ending::Batch) | None => {}
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// The last size repeats; none, or zero, takes all that are left.
fn batches<'a, T>(hosts: &'a [T], sizes: &[Value]) -> Result<Vec<&'a [T]>> {
    let (mut batches, mut rest) = (Vec::new(), hosts);
    while !rest.is_empty() {
        let size = sizes.get(batches.len()).or(sizes.last());
        let size = size.map_or(Ok(0), |size| batch_size(size, hosts.len()))?;
        let size = if size == 0 { rest.len() } else { size };
        let (batch, after) = rest.split_at(size.min(rest.len()));
        batches.push(batch);
        rest = after;
    }
    Ok(batches)
}

fn batch_size(written: &Value, total: usize) -> Result<usize> {
    let percent = written
        .as_str()
        .and_then(|text| text.strip_suffix('%')?.trim().parse::<f64>().ok());
    let share = percent.map(|percent| ((percent / 100.0 * total as f64) as usize).max(1));
    let size = share.or_else(|| Some(written.to_int()?.max(0) as usize));
    let wrong = || format!("`serial` takes numbers and percentages, not `{written}`");
    size.ok_or_else(|| Error::parse(wrong()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_batch_size_repeats() {
        let sizes = |written: &[Value]| {
            batches(&[(); 7], written)
                .unwrap()
                .iter()
                .map(|batch| batch.len())
                .collect::<Vec<_>>()
        };
        assert_eq!(sizes(&[]), [7]);
        assert_eq!(sizes(&[1.into(), "30%".into()]), [1, 2, 2, 2]);
        assert_eq!(sizes(&["1%".into(), 0.into()]), [1, 6]);
        assert!(batches(&[()], &["many".into()]).is_err());
    }
}
