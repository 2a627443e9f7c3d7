//! `systemd_service`: start, stop, enable and mask units.

use super::common::given;
use super::service::State;
use crate::prelude::*;
use kspray_host::{Change, Init, Manager, Scope, Service, ServiceState, Turn, failure};

/// With one of these, a service's task starts with a change.
pub const UNLESS_RELOADING: Manner = Manner::ProbesWithout(&[
    "daemon_reload",
    "daemon-reload",
    "daemon_reexec",
    "daemon-reexec",
]);

options! {
    /// Controls systemd units.
    pub struct Systemd {
        /// The unit. `.service` is assumed without a suffix.
        name | service | unit: Option<String>,
        /// What the unit should be doing. `restarted` and `reloaded` always act.
        state: Option<State>,
        /// Whether it starts at boot.
        enabled: Option<bool>,
        /// Whether it is barred from starting.
        masked: Option<bool>,
        /// Replace links that are in the way.
        force: bool = false,
        /// Have systemd read its unit files first.
        daemon_reload | "daemon-reload": bool = false,
        /// Have systemd run itself anew first.
        daemon_reexec | "daemon-reexec": bool = false,
        /// Whose units: the system's, this user's, or all users'.
        scope: Scope = "system",
        /// Do not wait for the start or stop to finish.
        no_block: bool = false,
    }
}

built_in!(Systemd);

impl Module for Systemd {
    const ABOUT: About = About::new(
        "ansible.builtin.systemd_service",
        "name: nginx\nstate: started\nenabled: true",
    )
    .aliases(&["systemd", "ansible.builtin.systemd"])
    .one_of(&[&[
        "name",
        "state",
        "enabled",
        "masked",
        "daemon_reload",
        "daemon_reexec",
    ]])
    .manner(UNLESS_RELOADING)
    .for_linux()
    .demands(Demand::Services);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let question = self.question()?;
        // What the unit is depends on the reload, so that comes first. It counts as no change.
        self.reloads(Manager::Systemd).apply(context).await?;
        let found = context.probe(&question).await?;
        self.plan(found)?.apply(context).await
    }
}

impl Systemd {
    pub fn reloads(&self, manager: Manager) -> Plan {
        let mut plan = Plan::new();
        for (is_wanted, is_reexec) in [(self.daemon_reload, false), (self.daemon_reexec, true)] {
            if is_wanted {
                plan.add(Change::Reload {
                    manager,
                    scope: self.scope,
                    is_reexec,
                });
            }
        }
        plan
    }

    pub fn question(&self) -> Result<Option<ServiceState>> {
        let enablement = self.enabled.or(self.masked).is_some();
        match given(&self.name) {
            Some(name) if name.contains(['*', '?', '[']) => {
                bail!("the unit's name cannot be a pattern: {name}")
            }
            None if self.state.is_some() || enablement => {
                bail!("`name` is needed with `state`, `enabled` or `masked`")
            }
            name => Ok(name.map(|name| ServiceState {
                name: name.into(),
                manager: Manager::Systemd,
                scope: self.scope,
                enablement,
                activity: false,
                pattern: None,
            })),
        }
    }

    pub fn plan(&self, found: Option<Service>) -> Result<Plan> {
        let mut plan =
            Plan::reporting(map! { "name" => self.name.clone(), "status" => Map::new() });
        let (Some(name), Some(Service::Unit(found))) = (given(&self.name), found) else {
            return Ok(plan);
        };
        let (status, mut enablement) = (found.properties, found.enablement);
        let property = |key| status.get(key).and_then(Value::as_str);
        // systemd enables a unit only by its own name, such as ssh.service and not sshd.service.
        let mut unit = name;
        if let ("alias", Some(id), Some(state)) =
            (&*enablement, property("Id"), property("UnitFileState"))
        {
            (unit, enablement) = (id, state.into());
        }
        let is_found = property("LoadState")
            .map_or(!["", "not-found"].contains(&&*enablement), |state| {
                state != "not-found"
            });
        plan.field("status", status.clone());

        let act = |plan: &mut Plan, turn| {
            let init = Init::Systemd {
                unit: unit.into(),
                scope: self.scope,
                force: self.force,
                no_block: self.no_block,
            };
            let name = name.into();
            plan.add(Change::Service { name, init, turn });
        };
        let is_masked = enablement.starts_with("masked");
        if let Some(masked) = self.masked.filter(|masked| *masked != is_masked) {
            act(&mut plan, Turn::Masked(masked));
        }
        if !is_found && (self.enabled.is_some() || self.state.is_some() && !status.is_empty()) {
            bail!("Could not find the requested service {name}: host");
        }
        if let Some(enabled) = self.enabled {
            // Units of the last three kinds have no [Install] section, so neither verb does anything.
            let is_settled = match &*enablement {
                "enabled" => enabled,
                "static" | "generated" | "transient" => true,
                _ => !enabled,
            };
            if !is_settled {
                act(&mut plan, Turn::Enabled(enabled));
            }
            plan.field("enabled", enabled);
        }
        if let Some(state) = self.state {
            let Some(activity) = property("ActiveState") else {
                let attempt = format!("cannot learn the state of {name}");
                return Err(failure(attempt, &found.shown));
            };
            let is_running = ["active", "activating", "reloading"].contains(&activity)
                || activity == "deactivating" && state == State::Stopped;
            state.turn(is_running).inspect(|turn| act(&mut plan, *turn));
            plan.field("state", state.result());
        }
        Ok(plan)
    }
}
