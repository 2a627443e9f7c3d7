//! `service`: control a service under whichever init system the host runs.

use super::systemd::Systemd;
use super::sysvinit::Sysvinit;
use crate::prelude::*;
use kspray_host::{Manager, Scope, ServiceState, Turn};

choices! {
    pub enum State { Started = "started", Stopped = "stopped", Restarted = "restarted", Reloaded = "reloaded" }
}

impl State {
    /// What becomes of a service, if anything.
    pub fn turn(self, is_running: bool) -> Option<Turn> {
        match (self, is_running) {
            (Self::Started, true) | (Self::Stopped, false) => None,
            (Self::Stopped, true) | (_, false) => Some(Turn::Running(!is_running)),
            (Self::Restarted, true) => Some(Turn::Restarted),
            (Self::Reloaded, true) => Some(Turn::Reloaded),
        }
    }

    pub fn result(self) -> &'static str {
        if self == Self::Stopped {
            "stopped"
        } else {
            "started"
        }
    }
}

options! {
    /// Controls a service under systemd, OpenRC or System V init.
    pub struct Service {
        /// The service. Only `daemon_reload` and `daemon_reexec` do without it.
        name: Option<String>,
        /// What it should be doing. `restarted` and `reloaded` always act.
        state: Option<State>,
        /// Whether it starts at boot.
        enabled: Option<bool>,
        /// Further arguments for an init script.
        arguments | args: Option<String>,
        /// Text in the process list that shows that it runs, for an init script without `status`.
        pattern: Option<String>,
        /// The OpenRC runlevel to enable it in.
        runlevel: Option<String>,
        /// Seconds between an init script's stop and start.
        sleep: u64 = 0,
        /// The init system.
        r#use: Manager = "auto",
        /// Under systemd: have it read its unit files first.
        daemon_reload | "daemon-reload": bool = false,
        /// Under systemd: have it run itself anew first.
        daemon_reexec | "daemon-reexec": bool = false,
        /// Under systemd: whether the unit is barred from starting.
        masked: Option<bool>,
        /// Under systemd: whose units.
        scope: Scope = "system",
        /// Under systemd: replace links that are in the way.
        force: bool = false,
        /// Under systemd: do not wait for the start or stop to finish.
        no_block: bool = false,
    }
}

built_in!(Service);

impl Module for Service {
    const ABOUT: About = About::new("ansible.builtin.service", "name: nginx\nstate: restarted")
        .one_of(&[&[
            "state",
            "enabled",
            "masked",
            "daemon_reload",
            "daemon_reexec",
        ]])
        .manner(super::systemd::UNLESS_RELOADING)
        .for_linux()
        .demands(Demand::Services);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let unit = Systemd {
            name: self.name.clone(),
            state: self.state,
            enabled: self.enabled,
            masked: self.masked,
            force: self.force,
            daemon_reload: self.daemon_reload,
            daemon_reexec: self.daemon_reexec,
            scope: self.scope,
            no_block: self.no_block,
        };
        let Some(name) = self.name.clone() else {
            return Module::run(&unit, context).await;
        };
        let runlevel = self.runlevel.clone().filter(|level| level != "default");
        let script = Sysvinit {
            name,
            state: self.state,
            enabled: self.enabled,
            arguments: self.arguments.clone(),
            pattern: self.pattern.clone(),
            runlevels: Vec::from_iter(runlevel),
            sleep: self.sleep,
            daemonize: false,
        };
        let of_unit = unit.question()?;
        let question = ServiceState {
            manager: self.r#use,
            scope: self.scope,
            enablement: of_unit.is_some_and(|it| it.enablement),
            ..script.question()?
        };
        unit.reloads(self.r#use).apply(context).await?;
        let plan = match context.probe(&question).await? {
            found @ kspray_host::Service::Unit(_) => unit.plan(Some(found))?,
            found => script.plan(found)?,
        };
        plan.apply(context).await
    }
}
