//! Takes back the deltas of services, and repeats their restarts.

use std::collections::HashSet;

use super::reversal::{Condition, Item, Reversal};
use kspray_data::Result;
use kspray_host::{
    Change, Delta, Direction, Init, Manager, Scope, Service, ServiceState, Turn, Wording,
};

pub(super) fn is_running(service: &Service) -> bool {
    match service {
        Service::Unit(unit) => {
            (unit.properties.get("ActiveState")).is_some_and(|it| it.as_str() == Some("active"))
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

fn reload(manager: Manager, scope: Scope) -> Change {
    Change::Reload {
        manager,
        scope,
        is_reexec: false,
    }
}

impl Reversal {
    pub(super) async fn reverse_services(&mut self, items: &[Item<'_>]) -> Result<()> {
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
                self.act(index, item, None, reload(asked.manager, asked.scope));
            }
            self.turn(index, item, name, init, turn);
        }
        Ok(())
    }

    fn turn(&mut self, index: usize, item: &Item, name: &str, init: &Init, turn: Turn) {
        let (name, init) = (name.to_owned(), init.clone());
        self.act_on(index, item, Change::Service { name, init, turn });
    }

    /// The services must read their old files again. These come last, and are not marked as undone.
    pub(super) fn repeat_restarts(&mut self, items: &[Item<'_>]) {
        let (mut reloads, mut seen, mut restarts) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        for item in items {
            if let &Delta::Reload { manager, scope } = item.delta
                && reloads.insert((item.step.way, scope))
            {
                let (direction, text) = (Direction::Restart, item.delta.wording().text);
                let wording = Wording { direction, text };
                self.act(usize::MAX, item, Some(wording), reload(manager, scope));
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
                self.only_if(Condition::Runs(question(name, init)));
            }
        }
    }
}
