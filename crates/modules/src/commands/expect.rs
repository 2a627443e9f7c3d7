//! `expect`: answer a command's prompts.

use std::time::Duration;

use jiff::Timestamp;
use tokio::io::{AsyncReadExt, DuplexStream};

use super::invocation::{Guards, Invocation};
use crate::prelude::*;
use kspray_contract::declare::OptionType;
use kspray_data::python::{Flags, Regex};
use kspray_host::platform::launch::terminal::Terminal;
use kspray_host::platform::split_words;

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
        let (folder, session) = (self.guards.folder(), context.session()?);
        let terminal =
            Terminal::open(&words, self.echo, folder, &context.environment, session).await?;
        let start = Timestamp::now();
        // With room for all the output, the connection is still read while an answer is on its way.
        let (screen, sink) = tokio::io::duplex(MOST_OUTPUT);
        let (reply, shown) =
            futures::try_join!(terminal.run(sink), self.converse(screen, &terminal))?;
        let output = terminal.output(reply, shown)?;
        Ok(invocation.finished(&output, [start, Timestamp::now()], context))
    }
}

impl Expect {
    /// Answers prompts until the program has ended, and gives all that it showed.
    async fn converse(&self, mut screen: DuplexStream, terminal: &Terminal) -> Result<Vec<u8>> {
        let mut printed = Vec::new();
        let prompt = |(pattern, answers): (&Value, _)| {
            let flags = Flags {
                dot_all: true,
                ..Flags::default()
            };
            let pattern = Regex::with_flags(&pattern.to_string(), flags)?;
            Ok(Prompt {
                pattern,
                answers,
                asked: 0,
            })
        };
        let mut prompts: Vec<Prompt> = self.responses.iter().map(prompt).collect::<Result<_>>()?;
        let (mut answered, mut since) = (0, tokio::time::Instant::now());
        while !terminal.has_ended(&printed) {
            let heard = String::from_utf8_lossy(&printed).into_owned();
            if let Some((end, answer)) =
                next_answer(&mut prompts, heard.get(answered..).unwrap_or_default())?
            {
                terminal.type_in(answer.trim_end_matches('\n')).await?;
                (answered, since) = (answered + end, tokio::time::Instant::now());
                continue;
            }
            let give_up = |why: &str| {
                Error::new(why).with_fields(map! { "cmd" => &self.command, "rc" => Value::Null, "stdout" => heard.trim_end() })
            };
            let patience = self.timeout.0.saturating_sub(since.elapsed());
            match tokio::time::timeout(patience, screen.read_buf(&mut printed)).await {
                Err(_) => return Err(give_up("command exceeded timeout")),
                Ok(Ok(0) | Err(_)) => break,
                Ok(_) if printed.len() > MOST_OUTPUT => {
                    bail!("the command printed more than 16 MiB")
                }
                Ok(_) => {}
            }
        }
        screen.read_to_end(&mut printed).await?;
        Ok(printed)
    }
}

/// Where the earliest prompt in `heard` ends, and its answer.
fn next_answer(prompts: &mut [Prompt], heard: &str) -> Result<Option<(usize, String)>> {
    let mut found = Vec::new();
    for prompt in prompts {
        let range = prompt.pattern.search(heard)?.map(|found| found.range());
        if let Some(range) = range.filter(|range| range.end > 0) {
            found.push((range, prompt));
        }
    }
    let Some((range, prompt)) = found.into_iter().min_by_key(|(range, _)| range.start) else {
        return Ok(None);
    };
    let answer = match prompt.answers {
        Value::List(answers) => answers.get(prompt.asked),
        only => Some(only),
    };
    let Some(answer) = answer else {
        let pattern = prompt.pattern.as_str();
        bail!("No remaining responses for '{pattern}', output was '{heard}'");
    };
    prompt.asked += 1;
    Ok(Some((range.end, answer.to_string())))
}
