//! `script`: run one of the controller's files on the host.

use itertools::Itertools;

use super::invocation::{Guards, Invocation};
use super::raw;
use crate::prelude::*;
use kspray_host::platform::{launch, split_words};

options! {
    /// Sends a script to the host, runs it there and removes it.
    pub struct Script {
        /// The script's path on the controller, then its arguments.
        cmd | _raw_params: String,
        /// The interpreter, if not the one on the script's first line.
        executable: Option<String>,
        /// Decrypt the script if it is a vault.
        decrypt: bool = true,
    } + { guards: Guards }
}

fn sent_script(arguments: &Map) -> Vec<String> {
    let line = arguments.get("cmd").or(arguments.get("_raw_params"));
    Vec::from_iter(line.and_then(|line| shlex::Shlex::new(&line.to_string()).next()))
}

built_in!(Script);

impl Module for Script {
    const ABOUT: About = About::new(
        "ansible.builtin.script",
        "cmd: set-up.sh --quiet\ncreates: /etc/app/ready",
    )
    .free_form()
    .bare()
    .supports_async()
    .watched()
    .sends(sent_script)
    .demands(Demand::Commands);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        if let Some(excuse) = self.guards.excuse(context).await? {
            let option = if excuse.exists { "creates" } else { "removes" };
            let (path, state) = (&excuse.path, excuse.state());
            let reason = format!("{path} {state}, matching {option} option");
            return Ok(Outcome::skipped(&reason));
        }
        let words = split_words(&self.cmd)?;
        let (name, arguments) = words.split_first().attempt(|| "no script given")?;
        let path = context.source(name)?;
        let source = context.load(&path, self.decrypt)?;
        if context.check_mode {
            return Ok(match self.guards.can_tell() {
                true => Outcome::new(true, Map::new()),
                false => Outcome::skipped("Check mode is not supported for this task."),
            });
        }

        // As in Ansible, a shell reads the arguments, so they may redirect or expand.
        let arguments = match self.cmd.trim_start().split_once(name.as_str()) {
            Some(("", rest)) => rest.to_owned(),
            Some(("'" | "\"", rest)) => rest.chars().skip(1).collect(),
            _ => arguments
                .iter()
                .map(|word| format!(" {}", quote(word)))
                .join(""),
        };
        let script = launch::script::Script {
            source: source.loaded_if_small()?,
            name: name.rsplit('/').next().unwrap_or(name),
            interpreter: self.executable.as_deref().unwrap_or_default(),
            arguments: arguments.trim_end(),
            folder: self.guards.folder(),
            environment: &context.environment,
        };
        let session = context.session()?;
        let invocation = Invocation {
            cmd: (&self.cmd).into(),
            strip_empty_ends: false,
        };
        if let Some(limit) = context.async_limit {
            let work = script.as_job(limit, &session).await?;
            return invocation.start_job(work, context).await;
        }
        let output = script.run(&session).await?;
        Ok(invocation
            .never_started(&output)
            .unwrap_or_else(|| raw::unstripped(&output)))
    }
}
