//! Decides how a module's file is started, and what it is told.

use super::protocol::{self, JSON_MARK, Takes};
use super::{Foreign, Style, outcome_of};
use crate::prelude::*;
use kspray_contract::job::Record;
use kspray_data::{files, settings};
use kspray_host::platform::launch::module::{Interpreter, Launch, Start};

impl Foreign {
    pub(super) async fn launch(&self, arguments: Map, context: &Context) -> Result<Outcome> {
        let (packs, session) = (self.packs()?, context.session()?);
        let arguments = protocol::with_internal(arguments, &self.name, context);
        let (start, input) = self.start(arguments, context)?;
        let launch = Launch {
            packs: packs.iter().map(|pack| &pack.sent).collect(),
            interpreter: match &self.style {
                Style::Python => Some(interpreter(&["python".into()], context)?),
                Style::Script {
                    interpreter: line, ..
                } => Some(interpreter(line, context)?),
                Style::Binary => None,
            },
            start,
            input,
            environment: &context.environment,
        };
        let Some(limit) = context.async_limit else {
            return Ok(outcome_of(&launch.run(&session).await?, context));
        };
        let work = launch.as_job(limit, &session).await?;
        let record: Record = Record::Module { limit };
        record.start(Some(work), context).await
    }

    fn start(&self, arguments: Map, context: &Context) -> Result<(Start, String)> {
        let takes = match &self.style {
            Style::Python => {
                let config = context.config();
                let start = Start::Python {
                    name: format!("{}.{}", self.package, self.name),
                    most_files: settings::PYTHON_MODULE_RLIMIT_NOFILE.value(config),
                };
                let input = map! { "ANSIBLE_MODULE_ARGS" => arguments };
                return Ok((start, protocol::as_json(input)));
            }
            Style::Script { takes, .. } => takes,
            Style::Binary => &Takes::JsonFile,
        };
        let file = Start::File(self.place());
        Ok(match takes {
            Takes::JsonFile => (file, protocol::as_json(arguments)),
            Takes::KeyValueFile => (file, protocol::as_key_value(&arguments)?),
            Takes::JsonInItsText => {
                let source =
                    String::from_utf8_lossy(&files::read(&self.path)?).replace("\r\n", "\n");
                let source = source.replace(JSON_MARK, &protocol::as_json(arguments));
                (Start::Input, source)
            }
        })
    }
}

/// That of a `#!` line, unless the host's variables name another.
fn interpreter(line: &[String], context: &Context) -> Result<Interpreter> {
    let name = HostPath::from(&line[0]).file_name().to_owned();
    let chosen = context
        .settings
        .get(&[&format!("ansible_{name}_interpreter")])?;
    // Nobody wrote the implicit localhost's setting. As in Ansible, it means the Python that has Ansible.
    let is_implied = chosen
        .as_ref()
        .is_some_and(|value| value.place().is_none() && value.as_str() == Some("/usr/bin/python3"))
        && context.session()?.is_local();
    let chosen = match is_implied.then(kspray_python::installation) {
        Some(Ok(ansible)) => Some(ansible.python.display().to_string()),
        _ => chosen.map(|value| value.to_string()),
    };
    let words = match chosen.filter(|chosen| !chosen.is_empty() && !chosen.starts_with("auto")) {
        Some(chosen) => chosen.split_whitespace().map(HostPath::expanding).collect(),
        None if name == "python" => Vec::new(),
        None => vec![(&line[0]).into()],
    };
    let flags = line[1..].into();
    Ok(Interpreter { words, flags })
}
