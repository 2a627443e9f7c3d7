//! Reads that are one piece of shell text and its parser. No plan can correct their answers.

use crate::remote::Output;
use crate::{Answers, Probe, Read, Shell};
use kspray_data::Result;

pub struct Query<T> {
    shell: Shell,
    parse: Box<dyn Fn(Output) -> Result<T> + Send + Sync>,
}

impl<T> Query<T> {
    /// `script` shares a shell with other reads, so it must not `exit`.
    pub(super) fn new(
        script: impl Into<String>,
        parse: impl Fn(Output) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Self {
            shell: Shell(script.into()),
            parse: Box::new(parse),
        }
    }
}

impl<T: 'static> Query<T> {
    pub(super) fn map<U>(self, convert: impl Fn(T) -> U + Send + Sync + 'static) -> Query<U> {
        Query::new(self.shell.0, move |output| {
            (self.parse)(output).map(&convert)
        })
    }
}

impl Query<bool> {
    pub(super) fn succeeds(script: impl Into<String>) -> Self {
        Self::new(script, |output| Ok(output.status == 0))
    }
}

impl Query<String> {
    pub(super) fn printed(script: impl Into<String>) -> Self {
        Self::new(script, |output| Ok(crate::text(&output.stdout)))
    }
}

impl Query<Output> {
    pub(super) fn output(script: impl Into<String>) -> Self {
        Self::new(script, Ok)
    }
}

impl<T: Send> Probe for Query<T> {
    type Seen = T;

    fn ask(&self, reads: &mut Vec<Read>) {
        self.shell.ask(reads);
    }

    fn answer(&self, answers: &mut Answers) -> Result<T> {
        (self.parse)(self.shell.answer(answers)?)
    }
}
