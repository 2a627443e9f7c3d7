//! `reboot`: restart the host, and wait until it is back.

use std::time::{Duration, Instant};

use itertools::Itertools;
use tokio::time::{sleep, timeout};

use super::common::given;
use crate::net::WaitForConnection;
use crate::prelude::*;
use kspray_data::error::Kind;
use kspray_host::{failure, text};

options! {
    /// Restarts the host, and waits until it takes commands again.
    pub struct Reboot {
        /// Seconds to wait for the new boot, and again for `test_command`.
        reboot_timeout | reboot_timeout_sec: u64 = 600,
        /// Seconds that one try to connect may take.
        connect_timeout | connect_timeout_sec: u64 = 30,
        /// Seconds of warning, rounded down to minutes.
        pre_reboot_delay: i64 = 0,
        /// Seconds before the first try to connect.
        post_reboot_delay: i64 = 0,
        /// What users who are logged in see.
        msg: String = "Reboot initiated by Ansible",
        /// What to run in place of `shutdown -r`.
        reboot_command: Option<String>,
        /// The folders in which to look for that program.
        search_paths: Vec<String> = "/sbin,/bin,/usr/sbin,/usr/bin,/usr/local/sbin",
        /// A command whose output changes with each boot.
        boot_time_command: String = "cat /proc/sys/kernel/random/boot_id",
        /// A command that succeeds once the host is ready.
        test_command: String = "whoami",
    }
}

impl Reboot {
    /// Each program that could do it, with its arguments as shell text. busybox has no shutdown.
    fn candidates(&self) -> Vec<(&str, String)> {
        if let Some(line) = given(&self.reboot_command) {
            let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
            return vec![(program, arguments.into())];
        }
        let minutes = self.pre_reboot_delay.max(0) / 60;
        let mut candidates = vec![("shutdown", format!("-r {minutes} -- {}", quote(&self.msg)))];
        candidates.extend((minutes == 0).then(|| ("reboot", String::new())));
        candidates
    }

    fn command_lines(&self) -> Vec<(String, String)> {
        let mut lines = Vec::new();
        for (program, arguments) in self.candidates() {
            if program.starts_with('/') {
                lines.push((program.into(), arguments));
            } else {
                let folders = self.search_paths.iter();
                lines.extend(folders.map(|it| (format!("{it}/{program}"), arguments.clone())));
            }
        }
        lines
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "the arguments may be the user's shell text"
    )]
    async fn restart(&self, context: &Context) -> Result<()> {
        let (session, lines) = (context.session()?, self.command_lines());
        let boot = tools::ask_with(&self.boot_time_command);
        let programs = lines.iter().map(|(path, _)| Exists::at(path)).collect_vec();
        let (before, present) = context.probe(&(boot, programs)).await?;
        let before = before.or_fail("reboot: failed to get host boot time info")?;
        let Some(index) = present.iter().position(|is_there| *is_there) else {
            let (program, folders) = (self.candidates()[0].0, self.search_paths.join(", "));
            bail!("Unable to find command \"{program}\" in search paths: {folders}");
        };
        let (path, arguments) = &lines[index];
        let line = format!("{} {arguments}", quote(path));
        let limit = Duration::from_secs(self.connect_timeout.max(1));
        // The host may go down before it answers, or end the command on its way down.
        match timeout(limit, session.script(&line)).await {
            Ok(Ok(output)) if (1..128).contains(&output.status) => {
                return Err(failure("Reboot command failed", &output));
            }
            Ok(Err(error)) if error.kind != Kind::Unreachable => return Err(error),
            _ => session.reset().await,
        }
        let delay = self.post_reboot_delay.max(0).unsigned_abs();
        sleep(Duration::from_secs(delay)).await;
        let waiting = WaitForConnection {
            timeout: self.reboot_timeout,
            delay: 0,
            sleep: 1,
            connect_timeout: self.connect_timeout,
        };
        let timed_out = |what: &str, error: Error| {
            let limit = self.reboot_timeout;
            let error = error.during(format!("Timed out waiting for {what} (timeout={limit})"));
            error.with_fields(map! { "rebooted" => true })
        };
        let is_new = |now: &Output| !text(&now.stdout).is_empty() && now.stdout != before.stdout;
        let booted = waiting.until(context, &self.boot_time_command, is_new);
        (booted.await).map_err(|error| timed_out("last boot time check", error))?;
        let ready = waiting.until(context, &self.test_command, |_| true).await;
        ready.map_err(|error| timed_out("post-reboot test command", error))
    }
}

built_in!(Reboot);

impl Module for Reboot {
    const ABOUT: About = About::new("ansible.builtin.reboot", "reboot_timeout: 300")
        .for_linux()
        .demands(Demand::Waits);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let start = Instant::now();
        let fields = |rebooted: bool| map! { "rebooted" => rebooted, "elapsed" => start.elapsed().as_secs() };
        if context.session()?.is_local() {
            let error =
                Error::new("Running reboot with local connection would reboot the control node.");
            return Err(error.with_fields(fields(false)));
        }
        if !context.check_mode {
            self.restart(context).await.map_err(|error| {
                let own = error.fields.clone();
                error.with_fields(fields(false)).with_fields(own)
            })?;
        }
        Ok(Outcome::new(true, fields(true)))
    }
}
