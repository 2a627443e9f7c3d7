//! `expect`: answer a command's prompts.

use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;
use tokio::io::{AsyncReadExt, DuplexStream};

use super::invocation::{Guards, Invocation};
use crate::prelude::*;
use kspray_contract::declare::OptionType;
use kspray_data::python::{Flags, Regex};
use kspray_host::platform::{Batch, printf, split_words, with_staging};
use kspray_host::{failure, text};

options! {
    /// Runs a program on a terminal, and answers its prompts. The host needs util-linux's script.
    pub struct Expect {
        /// The program and its arguments, quoted as for a shell.
        command: String,
        /// Regular expressions for the prompts, each with its answer or a list of answers to give in turn.
        responses: Map,
        /// The seconds to wait for each prompt, or null for no limit.
        timeout: Patience = 30,
        /// Let the answers show in the output.
        echo: bool = false,
    } + { guards: Guards }
}

pub struct Patience(Duration);

impl OptionType for Patience {
    fn type_name() -> String {
        "integer".into()
    }

    fn read(value: &Value) -> Result<Self> {
        u64::read(value).map(Duration::from_secs).map(Self)
    }

    fn null() -> Option<Self> {
        Some(Self(Duration::MAX))
    }
}

const MOST_OUTPUT: usize = 16 << 20;

struct Prompt<'a> {
    pattern: Regex,
    answers: &'a Value,
    asked: usize,
}

built_in!(Expect);

impl Module for Expect {
    const ABOUT: About = About::new(
        "ansible.builtin.expect",
        "command: passwd app\nresponses:\n  (?i)password: \"{{ app_password }}\"",
    )
    .one_of(&[&["responses"]])
    .no_check_mode()
    .demands(Demand::Commands);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let invocation = Invocation {
            cmd: (&self.command).into(),
            strip_empty_ends: true,
        };
        if let Some(excuse) = self.guards.excuse(context).await? {
            return Ok(invocation.excused(&excuse, false));
        }
        let words = split_words(&self.command)?;
        let program = words.first().attempt(|| "no command given")?;
        let quiet = if self.echo { "" } else { "stty -echo; " };
        let line = quote(&format!(
            "{quiet}exec {}",
            words.iter().map(|word| quote(word)).join(" ")
        ));
        let keyboard = make_keyboard(context).await?;
        let mut batch = Batch::new(&context.environment)?;
        batch.add(&format!(
            r#"({}command -v script >/dev/null || {{ echo '`expect` needs the program script on the host' >&2; exit 127; }}
            command -v -- {} >/dev/null || {{ echo The command was not found or was not executable: {1} >&2; exit 127; }}
            SHELL=/bin/sh exec script -qefc {line} /dev/null <>{keyboard})"#,
            self.guards.enter(),
            quote(program),
        ));

        let (start, session) = (Timestamp::now(), context.session()?);
        // With room for all the output, the connection is still read while an answer is on its way.
        let (mut printed, (screen, sink)) = (Vec::new(), tokio::io::duplex(MOST_OUTPUT));
        let running = async {
            let mut sink = sink;
            session
                .stream(batch.script(), &mut tokio::io::empty(), &mut sink)
                .await
        };
        let (output, ()) = futures::try_join!(
            running,
            self.converse(screen, &keyboard, &mut printed, &batch, context)
        )?;
        let output = batch
            .split(&Output {
                stdout: printed,
                ..output
            })
            .take()?;
        // The program's own stderr goes to the terminal.
        if output.status == 127 && !output.stderr.is_empty() {
            bail!("{}", text(&output.stderr));
        }
        Ok(invocation.finished(&output, [start, Timestamp::now()], context))
    }
}

/// A named pipe, as a shell word. A request's own input travels in large chunks, too late for a prompt.
async fn make_keyboard(context: &Context) -> Result<String> {
    let script = format!(
        r#"p=$ks_private/keyboard-{:08x}; ks_open_private && mkfifo "$p" && printf %s "$p""#,
        fastrand::u32(..)
    );
    let output = with_staging(&context.session()?).script(&script).await?;
    if output.status != 0 {
        return Err(failure("cannot make a pipe for the answers", &output));
    }
    Ok(quote(&text(&output.stdout)))
}

impl Expect {
    /// Answers prompts until the program has ended.
    async fn converse(
        &self,
        mut screen: DuplexStream,
        keyboard: &str,
        printed: &mut Vec<u8>,
        batch: &Batch,
        context: &Context,
    ) -> Result<()> {
        let prompt = |(pattern, answers): (&Value, _)| {
            let pattern = Regex::with_flags(
                &pattern.to_string(),
                Flags {
                    dot_all: true,
                    ..Flags::default()
                },
            )?;
            Ok(Prompt {
                pattern,
                answers,
                asked: 0,
            })
        };
        let mut prompts: Vec<Prompt> = self.responses.iter().map(prompt).collect::<Result<_>>()?;
        let (mut answered, mut since) = (0, tokio::time::Instant::now());
        while !batch.has_reply(printed) {
            let heard = String::from_utf8_lossy(printed).into_owned();
            if let Some((end, answer)) =
                next_answer(&mut prompts, heard.get(answered..).unwrap_or_default())?
            {
                let typed = printf(format!("{}\n", answer.trim_end_matches('\n')).as_bytes());
                context
                    .session()?
                    .script(&format!("{typed} 1<>{keyboard}"))
                    .await?;
                (answered, since) = (answered + end, tokio::time::Instant::now());
                continue;
            }
            let give_up = |why: &str| {
                Error::new(why).with_fields(map! { "cmd" => &self.command, "rc" => Value::Null, "stdout" => heard.trim_end() })
            };
            match tokio::time::timeout(
                self.timeout.0.saturating_sub(since.elapsed()),
                screen.read_buf(printed),
            )
            .await
            {
                Err(_) => return Err(give_up("command exceeded timeout")),
                Ok(Ok(0) | Err(_)) => break,
                Ok(_) if printed.len() > MOST_OUTPUT => {
                    bail!("the command printed more than 16 MiB")
                }
                Ok(_) => {}
            }
        }
        screen.read_to_end(printed).await?;
        Ok(())
    }
}

/// Where the earliest prompt in `heard` ends, and its answer.
fn next_answer(prompts: &mut [Prompt], heard: &str) -> Result<Option<(usize, String)>> {
    let mut found = Vec::new();
    for prompt in prompts {
        let range = prompt.pattern.search(heard)?.map(|found| found.range());
        found.extend(
            range
                .filter(|range| range.end > 0)
                .map(|range| (range, prompt)),
        );
    }
    let Some((range, prompt)) = found.into_iter().min_by_key(|(range, _)| range.start) else {
        return Ok(None);
    };
    let answer = prompt
        .answers
        .as_list()
        .map_or(Some(prompt.answers), |answers| answers.get(prompt.asked));
    let answer = answer.attempt(|| {
        format!(
            "No remaining responses for '{}', output was '{heard}'",
            prompt.pattern.as_str()
        )
    })?;
    prompt.asked += 1;
    Ok(Some((range.end, answer.to_string())))
}
