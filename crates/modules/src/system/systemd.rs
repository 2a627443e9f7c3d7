//! `systemd_service`: start, stop, enable and mask units.

use super::common::given;
use super::service::State;
use crate::host::{failure, text};
use crate::prelude::*;

choices! {
    pub enum Scope { System = "system", User = "user", Global = "global" }
}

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

/// The replies to `show` and `is-enabled`.
pub type Unit = Vec<Output>;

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
    .manner(UNLESS_RELOADING);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let probes: Vec<_> = self.questions()?.into_iter().map(Shell::new).collect();
        // What the unit is depends on the reload, so that comes first. It counts as no change.
        self.reloads("true").apply(context).await?;
        self.plan(&context.probe(&probes).await?)?
            .apply(context)
            .await
    }
}

impl Systemd {
    fn systemctl(&self, verb: &str) -> String {
        let program = match self.scope {
            Scope::System => "systemctl",
            Scope::User => {
                "XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/run/user/$(id -u)} systemctl --user"
            }
            Scope::Global => "systemctl --global",
        };
        format!("{program} {verb}")
    }

    /// `condition` is shell text that says whether systemd is in charge.
    pub fn reloads(&self, condition: &str) -> Plan {
        let mut plan = Plan::new();
        for (is_wanted, verb) in [
            (self.daemon_reload, "daemon-reload"),
            (self.daemon_reexec, "daemon-reexec"),
        ] {
            if is_wanted {
                let reload = self.systemctl(verb);
                plan.shell(
                    "cannot reload systemd",
                    format!("if {condition}; then {reload}; fi"),
                );
            }
        }
        plan
    }

    pub fn questions(&self) -> Result<Vec<String>> {
        let mut questions = Vec::new();
        match given(&self.name) {
            Some(name) if name.contains(['*', '?', '[']) => {
                bail!("the unit's name cannot be a pattern: {name}")
            }
            Some(name) => {
                let about_unit = |verb| self.systemctl(&format!("{verb} -- {}", quote(name)));
                questions.push(about_unit("show"));
                // `show` has the answer too, except for init scripts and while systemd is not running.
                if self.enabled.is_some() || self.masked.is_some() {
                    questions.push(about_unit("is-enabled"));
                }
            }
            None if self.state.is_some() || self.enabled.or(self.masked).is_some() => {
                bail!("`name` is needed with `state`, `enabled` or `masked`")
            }
            None => {}
        }
        Ok(questions)
    }

    pub fn plan(&self, replies: &Unit) -> Result<Plan> {
        let mut plan =
            Plan::reporting(map! { "name" => self.name.clone(), "status" => Map::new() });
        let (Some(name), Some(shown)) = (given(&self.name), replies.first()) else {
            return Ok(plan);
        };
        if shown.status == 127 {
            return Err(failure("cannot run systemctl", shown));
        }
        let status: Map = text(&shown.stdout)
            .lines()
            .filter_map(|line| line.split_once('='))
            .collect();
        let property = |key| status.get(key).and_then(Value::as_str);
        let mut enablement = replies
            .get(1)
            .map(|reply| text(&reply.stdout))
            .unwrap_or_default();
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

        let flags = [(self.force, " --force"), (self.no_block, " --no-block")]
            .map(|(is_set, flag)| if is_set { flag } else { "" })
            .concat();
        let act = |plan: &mut Plan, verb: &str| {
            plan.shell(
                format!("Unable to {verb} service {name}"),
                self.systemctl(&format!("{verb}{flags} -- {}", quote(unit))),
            );
        };
        let is_masked = enablement.starts_with("masked");
        if let Some(masked) = self.masked.filter(|masked| *masked != is_masked) {
            act(&mut plan, if masked { "mask" } else { "unmask" });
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
                act(&mut plan, if enabled { "enable" } else { "disable" });
            }
            plan.field("enabled", enabled);
        }
        if let Some(state) = self.state {
            let Some(activity) = property("ActiveState") else {
                return Err(failure(format!("cannot learn the state of {name}"), shown));
            };
            let is_running = ["active", "activating", "reloading"].contains(&activity)
                || activity == "deactivating" && state == State::Stopped;
            state.verb(is_running).inspect(|verb| act(&mut plan, verb));
            plan.field("state", state.result());
        }
        Ok(plan)
    }
}
