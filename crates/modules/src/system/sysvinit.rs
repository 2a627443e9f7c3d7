//! `sysvinit`: control a service through its script in /etc/init.d, also under OpenRC.

use super::common::{given, not_an_option, words};
use super::service::State;
use crate::prelude::*;
use kspray_host::{Change, Init, Manager, Scope, Service, ServiceState, Turn};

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

built_in!(Sysvinit);

impl Module for Sysvinit {
    const ABOUT: About = About::new("ansible.builtin.sysvinit", "name: apache2\nstate: started")
        .one_of(&[&["state", "enabled"]])
        .for_linux()
        .demands(Demand::Services);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let found = context.probe(&self.question()?).await?;
        self.plan(found)?.apply(context).await
    }
}

impl Sysvinit {
    pub fn question(&self) -> Result<ServiceState> {
        Ok(ServiceState {
            name: not_an_option("name", &self.name)?.into(),
            manager: Manager::Scripts,
            scope: Scope::System,
            enablement: false,
            activity: self.state.is_some(),
            pattern: given(&self.pattern).map(String::from),
        })
    }

    pub fn plan(&self, found: Service) -> Result<Plan> {
        let Service::Script(Some(script)) = found else {
            bail!("Could not find the requested service {}: host", self.name);
        };
        let init = Init::Script {
            tool: script.tool,
            runlevels: self.runlevels.clone(),
            arguments: words("arguments", self.arguments.as_deref())?,
            daemonize: self.daemonize,
            pause: self.sleep,
        };
        let mut plan = Plan::reporting(map! { "name" => &self.name });
        let (mut turns, mut steps) = (Vec::new(), Map::new());
        if let Some(enabled) = self.enabled {
            let is_settled = match &self.runlevels[..] {
                [] => script.levels.is_empty() != enabled,
                wanted => (wanted.iter()).all(|level| script.levels.contains(level) == enabled),
            };
            turns.extend((!is_settled).then_some(Turn::Enabled(enabled)));
            plan.field("enabled", enabled);
            steps.insert("enabled", map! { "changed" => !is_settled });
        }
        if let Some(state) = self.state {
            let turn = state.turn(script.is_running);
            turns.extend(turn);
            plan.field("state", state.result());
            steps.insert(state.as_str(), map! { "changed" => turn.is_some() });
        }
        for turn in turns {
            let (name, init) = (self.name.clone(), init.clone());
            plan.add(Change::Service { name, init, turn });
        }
        plan.field("status", steps);
        Ok(plan)
    }
}
