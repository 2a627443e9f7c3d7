//! `wait_for_connection`: wait until the host takes a login.

use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};

use crate::prelude::*;
use kspray_host::failure;

options! {
    /// Waits until the host can be reached and gives a working shell.
    pub struct WaitForConnection {
        /// Seconds before giving up.
        timeout: u64 = 600,
        /// Seconds before the first try.
        delay: u64 = 0,
        /// Seconds between tries.
        sleep: u64 = 1,
        /// Seconds that one try may take.
        connect_timeout: u64 = 5,
    }
}

built_in!(WaitForConnection);

impl Module for WaitForConnection {
    const ABOUT: About = About::new("ansible.builtin.wait_for_connection", "timeout: 120")
        .no_check_mode()
        .only_observes()
        .demands(Demand::Waits);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let start = Instant::now();
        sleep(Duration::from_secs(self.delay)).await;
        let waited = self.until(context, ":", |_| true).await;
        let fields = map! { "elapsed" => start.elapsed().as_secs() };
        let waited = waited.attempt(|| "timed out waiting for ping module test");
        waited.map_err(|error| error.with_fields(fields.clone()))?;
        Ok(Outcome::unchanged(fields))
    }
}

impl WaitForConnection {
    /// Runs `script` until it succeeds and `is_ready` accepts its output, logging in afresh after each miss.
    #[expect(clippy::disallowed_methods, reason = "the text is the user's")]
    pub async fn until(
        &self,
        context: &Context,
        script: &str,
        is_ready: impl Fn(&Output) -> bool,
    ) -> Result<()> {
        let (start, session) = (Instant::now(), context.session()?);
        let limit = Duration::from_secs(self.connect_timeout.max(1));
        loop {
            let reason = match timeout(limit, session.script(script)).await {
                Ok(Ok(output)) if output.status != 0 => {
                    failure(format!("`{script}` failed"), &output).to_string()
                }
                Ok(Ok(output)) if is_ready(&output) => return Ok(()),
                Ok(Ok(_)) => "the host has not gone down".into(),
                Ok(Err(error)) => error.to_string(),
                Err(_) => "the host did not answer in time".into(),
            };
            session.reset().await;
            // A plain error, since the task has failed and the host is not to be dropped as unreachable.
            if start.elapsed().as_secs() >= self.timeout {
                bail!("{reason}");
            }
            sleep(Duration::from_secs(self.sleep).max(Duration::from_millis(100))).await;
        }
    }
}
