//! Runs a host's program.

use itertools::Itertools;

use super::{Batch, Reading, Replies, printf};
use crate::Program;
use crate::remote::{Command, Output, Session, quote};
use kspray_data::Result;

/// Searched after `PATH`, which often lacks them.
pub(super) const SBIN: &str = "/sbin:/usr/sbin:/usr/local/sbin";

impl Program {
    /// Shell text that ends in the program.
    pub(super) fn script(&self) -> String {
        let assign = |(name, value): &(String, String)| format!(" {name}={}", quote(value));
        let variables: String = self.environment.iter().map(assign).collect();
        let cd = (self.folder.iter()).map(|folder| format!("cd -P {} && ", folder.word()));
        let umask = (self.umask.iter()).map(|mask| format!("umask {} && ", quote(mask)));
        let (enter, line) = (cd.chain(umask).join(""), self.line());
        format!("export PATH=\"$PATH:{SBIN}\"{variables}; {enter}exec {line}")
    }

    /// Runs it in a round trip of its own, whatever its status.
    pub async fn send(
        &self,
        session: &Session,
        environment: &[(String, String)],
    ) -> Result<Output> {
        let command = Command {
            script: self.script(),
            environment: environment.into(),
            stdin: self.stdin.clone(),
        };
        session.run(&command).await
    }
}

impl Reading for Program {
    fn add_to(&self, batch: &mut Batch) {
        let feed = match self.stdin.is_empty() {
            true => String::new(),
            false => printf(&self.stdin) + " | ",
        };
        batch.add(&format!("{feed}({})", self.script()));
    }

    fn parse(&self, replies: &mut Replies) -> Result<Output> {
        replies.take()
    }
}
