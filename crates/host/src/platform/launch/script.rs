//! Runs one of the controller's files on a host, and removes it.

use super::command::entering;
use super::job::Work;
use crate::platform::{printf, with_staging};
use crate::remote::{Command, Output, Session, quote};
use crate::{HostPath, Input, Source, text};
use kspray_data::Result;

pub struct Script<'a> {
    pub source: Source,
    pub name: &'a str,
    /// The user's shell text that comes before the file's path.
    pub interpreter: &'a str,
    /// The user's shell text that follows it.
    pub arguments: &'a str,
    pub folder: Option<&'a HostPath>,
    pub environment: &'a [(String, String)],
}

impl Script<'_> {
    /// A small one takes one round trip.
    pub async fn run(&self, session: &Session) -> Result<Output> {
        let setup = match self.source.bytes() {
            Some(bytes) => self.storing(&printf(bytes)),
            None => format!("files={}", quote(&self.upload(session).await?)),
        };
        with_staging(session).run(&self.command(&setup)).await
    }

    pub async fn as_job(&self, limit: u64, session: &Session) -> Result<Work> {
        Ok(Work {
            command: self.command(""),
            files: Some(self.upload(session).await?),
            limit,
        })
    }

    fn file(&self) -> String {
        format!(r#""$files"/{}"#, quote(self.name))
    }

    /// Shell text that makes the folder `$files`, and stores there what `printer` prints.
    fn storing(&self, printer: &str) -> String {
        let (id, file) = (fastrand::u32(..), self.file());
        format!(
            r#"files=$ks_private/script-{id:08x}; ks_open_private && mkdir "$files" && {printer} >{file} && chmod 700 {file} || exit"#
        )
    }

    async fn upload(&self, session: &Session) -> Result<String> {
        let script = format!(r#"{}; printf %s "$files""#, self.storing("cat"));
        let input = Input::from(self.source.clone());
        let output = input.feed(&with_staging(session), &script).await?;
        Ok(text(&output.or_fail("cannot send the script")?.stdout))
    }

    fn command(&self, setup: &str) -> Command {
        let line = format!("{} {}{}", self.interpreter, self.file(), self.arguments);
        let (enter, line) = (entering(self.folder), quote(&line));
        let script = format!(
            "{setup}\n(\n{enter}eval {line}\n)\nstatus=$?; rm -rf \"$files\"; exit $status"
        );
        Command::new(script, self.environment)
    }
}
