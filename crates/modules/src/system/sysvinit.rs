//! `sysvinit`: control a service through its script in /etc/init.d, also under OpenRC.

use itertools::Itertools;

use super::common::{given, not_an_option, words};
use super::service::State;
use crate::host::text;
use crate::prelude::*;

options! {
    /// Controls a service that has a script in /etc/init.d.
    pub struct Sysvinit {
        /// The script's name.
        name | service: String,
        /// What it should be doing. `restarted` and `reloaded` always act.
        state: Option<State>,
        /// Whether it starts at boot.
        enabled: Option<bool>,
        /// Further arguments for the script.
        arguments | args: Option<String>,
        /// Text in the process list that shows that it runs, for a script without `status`.
        pattern: Option<String>,
        /// The runlevels to enable or disable it in.
        runlevels: Vec<String>,
        /// Seconds between stop and start.
        sleep: u64 = 1,
        /// Run the script in a session of its own.
        daemonize: bool = false,
    }
}

impl Module for Sysvinit {
    const ABOUT: About = About::new("ansible.builtin.sysvinit", "name: apache2\nstate: started")
        .one_of(&[&["state", "enabled"]]);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let probes: Vec<_> = self.questions()?.into_iter().map(Shell::new).collect();
        self.plan(&context.probe(&probes).await?)?
            .apply(context)
            .await
    }
}

impl Sysvinit {
    fn script(&self) -> String {
        format!("/etc/init.d/{}", self.name)
    }

    pub fn questions(&self) -> Result<Vec<String>> {
        let (name, script) = (
            quote(not_an_option("name", &self.name)?),
            quote(&self.script()),
        );
        let status = match (self.state, given(&self.pattern)) {
            (None, _) => ":".into(),
            (_, Some(_)) => "cat /proc/[0-9]*/cmdline | tr '\\0' ' '".into(),
            _ => format!("{script} status"),
        };
        Ok(vec![
            format!("[ -x {script} ]"),
            status,
            format!("for p in /etc/rc?.d/S??{name} /etc/runlevels/*/{name}; do [ -L \"$p\" ] && echo \"${{p%/*}}\"; done"),
            "(PATH=$PATH:/sbin:/usr/sbin; command -v rc-update || command -v update-rc.d || command -v chkconfig)".into(),
        ])
    }

    pub fn plan(&self, replies: &[Output]) -> Result<Plan> {
        let (exists, status, links, tool) = replies
            .iter()
            .collect_tuple()
            .attempt(|| "the host's reply is incomplete")?;
        if exists.status != 0 {
            bail!("Could not find the requested service {}: host", self.name);
        }
        let mut plan = Plan::reporting(map! { "name" => &self.name });
        let mut steps = Map::new();
        if let Some(enabled) = self.enabled {
            let folders = text(&links.stdout);
            let levels = folders
                .lines()
                .map(|folder| {
                    folder
                        .trim_start_matches("/etc/runlevels/")
                        .trim_start_matches("/etc/rc")
                        .trim_end_matches(".d")
                })
                .collect_vec();
            let is_settled = match &self.runlevels[..] {
                [] => levels.is_empty() != enabled,
                wanted => wanted
                    .iter()
                    .all(|level| levels.contains(&&**level) == enabled),
            };
            if !is_settled {
                self.enable(&mut plan, &text(&tool.stdout), enabled)?;
            }
            plan.field("enabled", enabled);
            steps.insert("enabled", map! { "changed" => !is_settled });
        }
        if let Some(state) = self.state {
            let said = text(&status.stdout);
            let is_running = match given(&self.pattern) {
                Some(pattern) => said.contains(pattern),
                None => {
                    status.status == 0
                        && !["not running", "stopped"]
                            .iter()
                            .any(|words| said.contains(words))
                }
            };
            let arguments = words("arguments", self.arguments.as_deref())?;
            let call = |verb| {
                Program::default()
                    .arg_if(self.daemonize, "setsid")
                    .arg(self.script())
                    .arg(verb)
                    .args(&arguments)
            };
            match state.verb(is_running) {
                Some("restart") if self.sleep > 0 => {
                    plan.run(call("stop"));
                    plan.run(Program::new("sleep").arg(self.sleep.to_string()));
                    plan.run(call("start"));
                }
                Some(verb) => plan.run(call(verb)),
                None => {}
            }
            plan.field("state", state.result());
            steps.insert(
                state.as_str(),
                map! { "changed" => state.verb(is_running).is_some() },
            );
        }
        plan.field("status", steps);
        Ok(plan)
    }

    fn enable(&self, plan: &mut Plan, tool: &str, enabled: bool) -> Result<()> {
        let (program, name, levels) = (Program::new(tool), &self.name, &self.runlevels);
        let either = |on, off| if enabled { on } else { off };
        match tool.rsplit('/').next() {
            Some("rc-update") => plan.run(
                program
                    .arg(either("add", "del"))
                    .arg(name)
                    .args(levels)
                    .arg_if(levels.is_empty(), either("default", "--all")),
            ),
            Some("update-rc.d") => {
                plan.run(program.clone().arg(name).arg("defaults"));
                plan.run(
                    program
                        .arg(name)
                        .arg(either("enable", "disable"))
                        .args(levels),
                );
            }
            Some("chkconfig") => plan.run(
                program
                    .option("--level", (!levels.is_empty()).then(|| levels.concat()))
                    .arg(name)
                    .arg(either("on", "off")),
            ),
            _ => bail!(
                "cannot enable or disable {name}: the host has none of rc-update, update-rc.d and chkconfig"
            ),
        }
        Ok(())
    }
}
