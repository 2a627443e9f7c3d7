//! `cluster_service`: a `cluster_step` that keeps a systemd unit running on its current files.

use itertools::Itertools;

use super::step::ClusterStep;
use crate::kit::Kit;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

options! {
    /// Enables and starts a unit, and restarts it when its unit file or other inputs have changed.
    pub struct ClusterService {
        /// A unit in /etc/systemd/system, with its suffix.
        name: String,
        /// The programs, configuration and certificates that the service reads.
        inputs: Vec<String>,
        /// A script to run before a start.
        prepare: String = "",
        /// A script that is polled after a start until it succeeds.
        ready: String = "",
        /// The seconds to wait for `ready`.
        timeout: u64 = 300,
        /// Restart on one host at a time, and on no more after a failure.
        rolling: bool = false,
        /// With `rolling`, also start on one host at a time.
        rolling_start: bool = false,
        /// Leave the step on the host, which repeats it when it has renewed a certificate among the inputs.
        after_renewal: bool = false,
    }
}

impl SharedModule for ClusterService {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_service",
        "name: etcd.service\ninputs: [/usr/local/bin/etcd]",
    );
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let unit = quote(&self.name);
        let inputs = self.inputs.iter();
        let others = inputs.filter_map(|path| path.strip_prefix("/etc/systemd/system/"));
        let others = others
            .filter(|name| !name.contains('/'))
            .map(quote)
            .join(" ");
        let unit_file = format!("/etc/systemd/system/{}", self.name);
        let step = ClusterStep {
            name: self.name.clone(),
            inputs: self.inputs.iter().cloned().chain([unit_file]).collect(),
            check: format!("systemctl is-active {unit}\nsystemctl is-enabled {unit}"),
            run: format!(
                "{}\nsystemctl enable --quiet --no-reload {unit}\nreload_for {unit} {others}\nsystemctl restart {unit}",
                self.prepare
            ),
            ready: self.ready.clone(),
            logs: format!("journalctl --no-pager --lines 20 --unit {unit}"),
            timeout: self.timeout,
            restarts: Some(self.name.clone()),
            rolling: self.rolling,
            rolling_start: self.rolling_start,
            after_renewal: self.after_renewal,
        };
        step.run(kit, context).await
    }
}
