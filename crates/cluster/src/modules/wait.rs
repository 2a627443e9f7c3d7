//! `cluster_wait`: poll on the host, in one round trip, and explain a timeout.

use crate::script::{self, function};
use kspray_contract::prelude::*;

options! {
    /// Waits until a script succeeds. The result's `stdout` is what it then printed, on either stream.
    pub struct ClusterWait {
        /// The script to poll.
        ready: String,
        /// A script whose output explains a timeout.
        logs: String = "",
        /// The seconds to wait.
        timeout: u64 = 300,
    }
}

impl Module for ClusterWait {
    const ABOUT: About = About::new("kspray.cluster.cluster_wait", "ready: api_is_ready")
        .no_check_mode()
        .only_observes();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let functions = function("ready", &self.ready) + &function("logs", &self.logs);
        let script = format!("{functions}await {}", self.timeout);
        let said = script::run(context, "gave up waiting", &script).await?;
        Ok(Outcome::unchanged(map! { "stdout" => said }))
    }
}
