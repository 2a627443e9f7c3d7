//! `command` and `shell`: run the user's command, without a shell or with one.

use itertools::Itertools;
use jiff::Timestamp;

use super::invocation::{Guards, Invocation};
use crate::prelude::*;
use crate::system::common::given_path;
use kspray_contract::declare::is_secret;
use kspray_contract::job;
use kspray_host::platform::launch::command::{in_shell, program};
use kspray_host::platform::launch::job::Work;
use kspray_host::platform::split_words;
use kspray_host::remote;

const GUARDED: Manner = Manner::ProbesWith(&["creates", "removes"]);

options! {
    /// Runs a program. No shell reads the line, so `|`, `>` and `*` are ordinary arguments.
    pub struct Command {
        /// The program and its arguments, quoted as for a shell.
        cmd | _raw_params: Option<String>,
        /// The program and its arguments as a list.
        argv: Vec<String>,
        /// Expand `~` and the `$NAME` of variables that are set.
        expand_argument_vars: bool = true,
        /// Has no effect here, as in Ansible. Use `shell`.
        executable: Option<String>,
    } + { common: Common }
}

options! {
    /// Runs a command line or a script in a shell.
    pub struct ShellCommand {
        /// The shell text.
        cmd | _raw_params: Option<Text>,
        /// Words to quote and join into the command line.
        argv: Vec<String>,
        /// The shell, in place of `ansible_shell_executable` or else /bin/sh.
        executable: Option<HostPath>,
    } + { common: Common }
}

options! {
    pub struct Common {
        /// The command's input.
        stdin: Option<String>,
        /// End the input with a newline.
        stdin_add_newline: bool = true,
        /// Drop the line ends at the end of `stdout` and `stderr`.
        strip_empty_ends: bool = true,
    } + { guards: Guards }
}

built_in!(Command, ShellCommand);

impl Module for Command {
    const ABOUT: About = About::new(
        "ansible.builtin.command",
        "cmd: make install\nchdir: /opt/app\ncreates: /usr/local/bin/app",
    )
    .free_form()
    .exclusive(&[&["cmd", "argv"]])
    .supports_async()
    .manner(GUARDED)
    .watched()
    .demands(Demand::Commands);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        if self.executable.is_some() {
            let warning =
                Error::new("`command` does not use `executable`").hint("use the `shell` module");
            kspray_data::warnings::warn(warning);
        }
        let words = match &self.cmd {
            Some(line) => split_words(line)?,
            None => self.argv.clone(),
        };
        let word = |word: &String| match self.expand_argument_vars {
            true => HostPath::expanding(word),
            false => word.into(),
        };
        let line = words.iter().map(word).collect_vec();
        let command = (!line.is_empty()).then(|| program(&line, self.common.guards.folder()));
        self.common.run(words.into(), command, context).await
    }
}

impl Module for ShellCommand {
    const ABOUT: About = About::new(
        "ansible.builtin.shell",
        "cmd: journalctl -u app | tail -n 20\nexecutable: /bin/bash",
    )
    .free_form()
    .exclusive(&[&["cmd", "argv"]])
    .supports_async()
    .manner(GUARDED)
    .watched()
    .demands(Demand::Commands);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (script, cmd): (Text, Value) = match &self.cmd {
            Some(text) => (text.clone(), text.clone().untrusted().into()),
            None => {
                let line = Program::default().args(&self.argv).line();
                (line.into(), self.argv.clone().into())
            }
        };
        let executable = match given_path(&self.executable).cloned() {
            Some(executable) => executable,
            None => match remote::read_shell(&*context.settings)? {
                // One with arguments only starts the session.
                shell if shell.contains(' ') => HostPath::expanding("/bin/sh"),
                shell => HostPath::expanding(shell),
            },
        };
        let is_secret = context.no_log || is_secret(&script);
        let folder = self.common.guards.folder();
        let command =
            (!script.trim().is_empty()).then(|| in_shell(&executable, &script, is_secret, folder));
        self.common.run(cmd, command, context).await
    }
}

impl Common {
    async fn run(
        &self,
        cmd: Value,
        command: Option<remote::Command>,
        context: &Context,
    ) -> Result<Outcome> {
        let Some(mut command) = command else {
            return Err(Error::new("no command given").with_fields(map! { "rc" => 256 }));
        };
        let invocation = Invocation {
            cmd,
            strip_empty_ends: self.strip_empty_ends,
        };
        if let Some(excuse) = self.guards.excuse(context).await? {
            let outcome = invocation.excused(&excuse, context.check_mode);
            return job::record(outcome, context).await;
        }
        if context.check_mode {
            let changed = self.guards.can_tell();
            return Ok(Outcome {
                changed,
                skipped: !changed,
                ..invocation.not_run(0, "", "Command would have run if not in check mode")
            });
        }
        let mut stdin = self.stdin.clone().unwrap_or_default().into_bytes();
        if self.stdin_add_newline && !stdin.is_empty() {
            stdin.push(b'\n');
        }
        (command.environment, command.stdin) = (context.environment.clone(), stdin);
        if let Some(limit) = context.async_limit {
            let work = Work {
                command,
                files: None,
                limit,
            };
            return invocation.start_job(work, context).await;
        }
        let start = Timestamp::now();
        let output = context.session()?.run(&command).await?;
        Ok(invocation.finished(&output, [start, Timestamp::now()], context))
    }
}
