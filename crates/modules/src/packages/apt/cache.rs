//! apt's lists of available packages.

use std::time::Duration;

use crate::prelude::*;

options! {
    pub struct Retries {
        /// How often to try updating the package lists.
        update_cache_retries: u32 = 5,
        /// The most seconds between those tries.
        update_cache_retry_max_delay: u64 = 12,
    }
}

impl Retries {
    pub async fn update(&self, context: &Context) -> Result<()> {
        // Without the second option, a server that cannot be reached is only a warning.
        let program = Program::new("apt-get")
            .args(["update", "-q", "-o", "APT::Update::Error-Mode=any"])
            .env("LC_ALL", "C");
        let mut tries = 1;
        loop {
            let output = program.output(context).await?;
            if output.status == 0 || output.status == 127 || tries >= self.update_cache_retries {
                let updated = program.succeeded(output).map(drop);
                return updated.attempt(|| "Failed to update apt cache");
            }
            let longest = self.update_cache_retry_max_delay;
            let delay = 2u64.saturating_pow(tries - 1).min(longest);
            tokio::time::sleep(Duration::from_secs(delay)).await;
            tries += 1;
        }
    }
}
