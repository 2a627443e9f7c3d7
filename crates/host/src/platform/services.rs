//! Services under systemd, OpenRC and System V init.

use super::steps::Steps;
use super::{Batch, Reading, Replies};
use crate::remote::quote;
use crate::{
    Init, InitScript, Manager, Program, Scope, Service, ServiceState, Turn, Unit, failure, text,
};
use kspray_data::{Result, bail};

impl Manager {
    /// Shell text that succeeds if systemd is in charge.
    fn test(self) -> &'static str {
        match self {
            Self::Auto => "[ -d /run/systemd/system ]",
            Self::Systemd => "true",
            Self::Scripts => "false",
        }
    }
}

impl Scope {
    fn systemctl(self) -> &'static str {
        match self {
            Self::System => "systemctl",
            Self::User => "XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/run/user/$(id -u)} systemctl --user",
            Self::Global => "systemctl --global",
        }
    }
}

impl Reading for ServiceState {
    /// Both sets of questions travel together, and the host answers one.
    fn add_to(&self, batch: &mut Batch) {
        let (test, name) = (self.manager.test(), quote(&self.name));
        let script = quote(&format!("/etc/init.d/{}", self.name));
        let ask = |verb| format!("{} {verb} -- {name}", self.scope.systemctl());
        // `show` has the answer too, except for init scripts and while systemd is not running.
        let enablement = if self.enablement {
            ask("is-enabled")
        } else {
            ":".into()
        };
        let status = match (self.activity, &self.pattern) {
            (false, _) => ":".into(),
            (_, Some(_)) => r"cat /proc/[0-9]*/cmdline | tr '\0' ' '".into(),
            _ => format!("{script} status"),
        };
        let levels = format!(
            r#"for p in /etc/rc?.d/S??{name} /etc/runlevels/*/{name}; do [ -L "$p" ] && echo "${{p%/*}}"; done"#
        );
        let tool = "(PATH=$PATH:/sbin:/usr/sbin; command -v rc-update || command -v update-rc.d || command -v chkconfig)";
        batch.add(test);
        for (systemd, scripts) in [
            (ask("show"), format!("[ -x {script} ]")),
            (enablement, status),
            (":".into(), levels),
            (":".into(), tool.into()),
        ] {
            batch.add(&format!("if {test}; then {systemd}; else {scripts}; fi"));
        }
    }

    fn parse(&self, replies: &mut Replies) -> Result<Service> {
        let (systemd, first, second) = (replies.take()?, replies.take()?, replies.take()?);
        let (folders, tool) = (text(&replies.take()?.stdout), text(&replies.take()?.stdout));
        let said = text(&second.stdout);
        if systemd.status == 0 {
            if first.status == 127 {
                return Err(failure("cannot run systemctl", &first));
            }
            let shown = text(&first.stdout);
            return Ok(Service::Unit(Unit {
                properties: shown.lines().filter_map(|it| it.split_once('=')).collect(),
                enablement: said,
                shown: first,
            }));
        }
        let is_running = match &self.pattern {
            Some(pattern) => said.contains(pattern),
            None => {
                second.status == 0 && !said.contains("not running") && !said.contains("stopped")
            }
        };
        let level = |folder: &str| {
            let name = folder.trim_start_matches("/etc/runlevels/");
            (name.trim_start_matches("/etc/rc").trim_end_matches(".d")).to_owned()
        };
        Ok(Service::Script((first.status == 0).then(|| InitScript {
            is_running,
            levels: folders.lines().map(level).collect(),
            tool,
        })))
    }
}

impl Turn {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Masked(true) => "mask",
            Self::Masked(false) => "unmask",
            Self::Enabled(true) => "enable",
            Self::Enabled(false) => "disable",
            Self::Running(true) => "start",
            Self::Running(false) => "stop",
            Self::Restarted => "restart",
            Self::Reloaded => "reload",
        }
    }
}

impl Steps {
    pub(super) fn reload(&mut self, manager: Manager, scope: Scope, is_reexec: bool) {
        let (test, systemctl) = (manager.test(), scope.systemctl());
        let verb = if is_reexec { "reexec" } else { "reload" };
        let script = format!("if {test}; then {systemctl} daemon-{verb}; fi");
        self.shell("cannot reload systemd", script);
    }

    pub(super) fn turn(&mut self, name: &str, init: &Init, turn: Turn) -> Result<()> {
        let verb = turn.verb();
        match init {
            Init::Systemd {
                unit,
                scope,
                force,
                no_block,
            } => {
                let force = if *force { " --force" } else { "" };
                let wait = if *no_block { " --no-block" } else { "" };
                let (systemctl, unit) = (scope.systemctl(), quote(unit));
                let script = format!("{systemctl} {verb}{force}{wait} -- {unit}");
                self.shell(format!("Unable to {verb} service {name}"), script);
            }
            Init::Script {
                tool,
                runlevels,
                arguments,
                daemonize,
                pause,
            } => {
                let call = |verb| {
                    let program = Program::default().arg_if(*daemonize, "setsid");
                    (program.arg(format!("/etc/init.d/{name}")).arg(verb)).args(arguments)
                };
                match turn {
                    Turn::Enabled(enabled) => self.enable_script(name, tool, runlevels, enabled)?,
                    // OpenRC's own restart also brings back what depends on the service.
                    Turn::Restarted if *pause > 0 || !tool.ends_with("rc-update") => {
                        self.run(call("stop"));
                        if *pause > 0 {
                            self.run(Program::new("sleep").arg(pause.to_string()));
                        }
                        self.run(call("start"));
                    }
                    _ => self.run(call(verb)),
                }
            }
        }
        Ok(())
    }

    fn enable_script(
        &mut self,
        name: &str,
        tool: &str,
        levels: &[String],
        enabled: bool,
    ) -> Result<()> {
        let program = Program::new(tool);
        let either = |on, off| if enabled { on } else { off };
        match tool.rsplit('/').next() {
            Some("rc-update") => {
                let program = program.args([either("add", "del"), name]).args(levels);
                self.run(program.arg_if(levels.is_empty(), either("default", "--all")));
            }
            Some("update-rc.d") => {
                self.run(program.clone().args([name, "defaults"]));
                let verb = either("enable", "disable");
                self.run(program.args([name, verb]).args(levels));
            }
            Some("chkconfig") => {
                let program =
                    program.option("--level", (!levels.is_empty()).then(|| levels.concat()));
                self.run(program.args([name, either("on", "off")]));
            }
            _ => bail!(
                "cannot enable or disable {name}: the host has none of rc-update, update-rc.d and chkconfig"
            ),
        }
        Ok(())
    }
}
