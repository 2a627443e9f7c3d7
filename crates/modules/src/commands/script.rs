//! `script`: run one of the controller's files on the host.

use itertools::Itertools;

use super::invocation::{Guards, Invocation};
use super::raw;
use crate::prelude::*;
use kspray_host::platform::launch::job::Work;
use kspray_host::platform::{printf, split_words, with_staging};
use kspray_host::remote::Command;
use kspray_host::{Input, Source, failure, text};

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
            return Ok(Outcome::skipped(&format!(
                "{} {}, matching {option} option",
                excuse.path,
                excuse.state()
            )));
        }
        let words = split_words(&self.cmd)?;
        let (name, arguments) = words.split_first().attempt(|| "no script given")?;
        let path = context.source(name)?;
        let source = Source::of_file(
            &path,
            self.decrypt.then(|| context.scope.templar().keyring()),
        )?;
        if context.check_mode {
            return Ok(match self.guards.can_tell() {
                true => Outcome::new(true, Map::new()),
                false => Outcome::skipped("Check mode is not supported for this task."),
            });
        }

        let session = with_staging(&context.session()?);
        let file = format!(r#""$files"/{}"#, quote(HostPath::from(name).file_name()));
        let store = |content: &str| {
            format!(
                r#"files=$ks_private/script-{:08x}; ks_open_private && mkdir "$files" && {content} >{file} && chmod 700 {file} || exit"#,
                fastrand::u32(..)
            )
        };
        let source = source.loaded_if_small()?;
        let (setup, uploaded) = match source.bytes().filter(|_| context.async_limit.is_none()) {
            Some(bytes) => (store(&printf(bytes)), None),
            None => {
                let upload = format!(r#"{}; printf %s "$files""#, store("cat"));
                let output = Input::from(source).feed(&session, &upload).await?;
                if output.status != 0 {
                    return Err(failure("cannot send the script", &output));
                }
                let folder = text(&output.stdout);
                // A job has its own copy.
                let setup = if context.async_limit.is_some() {
                    String::new()
                } else {
                    format!("files={}", quote(&folder))
                };
                (setup, Some(folder))
            }
        };
        // As in Ansible, a shell reads the arguments, so they may redirect or expand.
        let arguments = match self.cmd.trim_start().split_once(name.as_str()) {
            Some(("", rest)) => rest.to_owned(),
            Some(("'" | "\"", rest)) => rest.chars().skip(1).collect(),
            _ => arguments
                .iter()
                .map(|word| format!(" {}", quote(word)))
                .join(""),
        };
        let line = format!(
            "{} {file}{}",
            self.executable.as_deref().unwrap_or_default(),
            arguments.trim_end()
        );
        let script = format!(
            "{setup}\n(\n{}eval {}\n)\nstatus=$?; rm -rf \"$files\"; exit $status",
            self.guards.enter(),
            quote(&line)
        );
        let command = Command {
            script,
            environment: context.environment.clone(),
            ..Command::default()
        };
        let invocation = Invocation {
            cmd: (&self.cmd).into(),
            strip_empty_ends: false,
        };
        if let Some(limit) = context.async_limit {
            let work = Work {
                command,
                files: uploaded,
                limit,
            };
            return invocation.start_job(work, context).await;
        }
        let output = session.run(&command).await?;
        Ok(invocation
            .never_started(&output)
            .unwrap_or_else(|| raw::unstripped(&output)))
    }
}
