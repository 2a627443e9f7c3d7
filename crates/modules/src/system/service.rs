//! `service`: control a service under whichever init system the host runs.

use super::systemd::{Scope, Systemd};
use super::sysvinit::Sysvinit;
use crate::prelude::*;

choices! {
    pub enum State { Started = "started", Stopped = "stopped", Restarted = "restarted", Reloaded = "reloaded" }
}

impl State {
    /// What to tell the init system, if anything.
    pub fn verb(self, is_running: bool) -> Option<&'static str> {
        match (self, is_running) {
            (Self::Started, true) | (Self::Stopped, false) => None,
            (Self::Stopped, true) => Some("stop"),
            (_, false) => Some("start"),
            (Self::Restarted, true) => Some("restart"),
            (Self::Reloaded, true) => Some("reload"),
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

choices! {
    pub enum Manager {
        Auto = "auto" | "service" | "ansible.builtin.service" | "ansible.legacy.service",
        Systemd = "systemd" | "systemd_service" | "ansible.builtin.systemd" | "ansible.builtin.systemd_service",
        Scripts = "sysvinit" | "openrc" | "ansible.builtin.sysvinit",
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

const HAS_SYSTEMD: &str = "[ -d /run/systemd/system ]";

impl Module for Service {
    const ABOUT: About = About::new("ansible.builtin.service", "name: nginx\nstate: restarted")
        .one_of(&[&[
            "state",
            "enabled",
            "masked",
            "daemon_reload",
            "daemon_reexec",
        ]])
        .manner(super::systemd::UNLESS_RELOADING);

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
        let script = Sysvinit {
            name,
            state: self.state,
            enabled: self.enabled,
            arguments: self.arguments.clone(),
            pattern: self.pattern.clone(),
            runlevels: self
                .runlevel
                .iter()
                .filter(|level| *level != "default")
                .cloned()
                .collect(),
            sleep: self.sleep,
            daemonize: false,
        };
        let test = match self.r#use {
            Manager::Auto => HAS_SYSTEMD,
            Manager::Systemd => "true",
            Manager::Scripts => "false",
        };
        // Both sets of questions travel together, and the host answers one.
        let guarded = |negation, questions: Vec<String>| -> Vec<_> {
            questions
                .iter()
                .map(|question| Shell::new(format!("if {negation} {test}; then {question}\nfi")))
                .collect()
        };
        let probe = (
            Shell::new(test),
            guarded("", unit.questions()?),
            guarded("!", script.questions()?),
        );
        unit.reloads(test).apply(context).await?;
        let (systemd, about_unit, about_script) = context.probe(&probe).await?;
        let plan = if systemd.status == 0 {
            unit.plan(&about_unit)?
        } else {
            script.plan(&about_script)?
        };
        plan.apply(context).await
    }
}
