//! A user's program on a terminal, through util-linux's script.

use itertools::Itertools;
use tokio::io::AsyncWrite;

use super::command::entering;
use crate::platform::{Batch, printf, with_staging};
use crate::remote::{Output, Session, quote};
use crate::{HostPath, text};
use kspray_data::{Result, bail};

pub struct Terminal {
    session: Session,
    batch: Batch,
    /// A named pipe, as a shell word. A request's own input travels in large chunks, too late for a prompt.
    keyboard: String,
}

impl Terminal {
    pub async fn open(
        words: &[String],
        echoes: bool,
        folder: Option<&HostPath>,
        environment: &[(String, String)],
        session: Session,
    ) -> Result<Self> {
        let Some(program) = words.first().map(|word| quote(word)) else {
            bail!("no command given");
        };
        let script = format!(
            r#"p=$ks_private/keyboard-{:08x}; ks_open_private && mkfifo "$p" && printf %s "$p""#,
            fastrand::u32(..)
        );
        let made = with_staging(&session).script(&script).await?;
        let made = made.or_fail("cannot make a pipe for the answers")?;
        let keyboard = quote(&text(&made.stdout));
        let quiet = if echoes { "" } else { "stty -echo; " };
        let line = words.iter().map(|word| quote(word)).join(" ");
        let (enter, line) = (entering(folder), quote(&format!("{quiet}exec {line}")));
        let mut batch = Batch::new(environment)?;
        batch.add(&format!(
            r#"({enter}command -v script >/dev/null || {{ echo '`expect` needs the program script on the host' >&2; exit 127; }}
            command -v -- {program} >/dev/null || {{ echo The command was not found or was not executable: {program} >&2; exit 127; }}
            SHELL=/bin/sh exec script -qefc {line} /dev/null <>{keyboard})"#
        ));
        Ok(Self {
            session,
            batch,
            keyboard,
        })
    }

    /// Runs the program, and closes `screen` at its end. The reply lacks what went there.
    pub async fn run(&self, mut screen: impl AsyncWrite + Send + Unpin) -> Result<Output> {
        let (script, mut input) = (self.batch.script(), tokio::io::empty());
        self.session.stream(script, &mut input, &mut screen).await
    }

    pub async fn type_in(&self, line: &str) -> Result<()> {
        let (typed, keyboard) = (printf(format!("{line}\n").as_bytes()), &self.keyboard);
        let script = format!("{typed} 1<>{keyboard}");
        self.session.script(&script).await.map(drop)
    }

    pub fn has_ended(&self, shown: &[u8]) -> bool {
        self.batch.has_reply(shown)
    }

    /// The program's own output, from the reply of `run` and all that the screen has shown.
    pub fn output(&self, reply: Output, stdout: Vec<u8>) -> Result<Output> {
        let output = self.batch.split(&Output { stdout, ..reply }).take()?;
        // The program's own stderr goes to the terminal.
        if output.status == 127 && !output.stderr.is_empty() {
            bail!("{}", text(&output.stderr));
        }
        Ok(output)
    }
}
