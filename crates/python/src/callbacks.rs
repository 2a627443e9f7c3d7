//! Callback plugins, in a process of their own that lasts for the run.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::helper::{Helper, Message};
use super::wire::{as_written, encode};
use super::{Answers, Plugins};
use kspray_data::{Result, Value};

#[derive(Clone)]
pub struct Choice {
    pub name: String,
    pub is_stdout: bool,
    /// A setting names it.
    pub is_enabled: bool,
}

pub struct Callbacks(Helper);

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
    /// A plugin wants the run to end.
    pub has_exited: bool,
    /// What amendments.py's `take` gave.
    pub amended: Value,
}

impl Plugins {
    /// Those in the project's folders that Ansible would run without being asked.
    pub fn unasked_callbacks(&self) -> Vec<String> {
        static WAITS_TO_BE_ASKED: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"NEEDS_(ENABLED|WHITELIST)\s*=\s*True|CALLBACK_TYPE\s*=\s*['"]stdout"#;
            Regex::new(pattern).expect("valid")
        });
        let known = self.known.lock();
        let unasked = known.callback_files.iter().filter(|file| {
            std::fs::read_to_string(file).is_ok_and(|source| {
                source.contains("CallbackModule") && !WAITS_TO_BE_ASKED.is_match(&source)
            })
        });
        let names = unasked.filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned()));
        names.unique().collect()
    }

    pub fn has_own_callback(&self, name: &str) -> bool {
        let known = self.known.lock();
        let mut stems = known
            .callback_files
            .iter()
            .filter_map(|file| file.file_stem());
        stems.any(|stem| stem == name)
    }
}

impl Callbacks {
    /// `groups` lists the hosts of each.
    pub fn start(
        plugins: &Plugins,
        chosen: &[Choice],
        [groups, extra_variables]: [&Value; 2],
        has_colour: bool,
    ) -> Result<Self> {
        let mut helper = Helper::spawn()?;
        helper.call("runtime.start", plugins.start_arguments())?;
        let chosen = chosen
            .iter()
            .map(|it| (&it.name, it.is_stdout, it.is_enabled));
        let arguments = json!([
            chosen.collect_vec(),
            encode(groups),
            encode(extra_variables),
            has_colour
        ]);
        helper.call("callback.start", arguments)?;
        Ok(Self(helper))
    }

    /// `event` names a method of `Run` in callback.py.
    pub fn tell(&mut self, event: &str, arguments: &Value, answers: Answers) -> Result<Printed> {
        let mut message = (self.0).request("callback.event", json!([event, encode(arguments)]))?;
        let reply = loop {
            message = match message {
                Message::Reply(reply) => break reply?,
                Message::Question(question, about) => {
                    let answer = answers(&question, &about);
                    self.0.answer(answer.map(|value| as_written(&value)))?
                }
            };
        };
        let part = |index| reply.one_or_many().get(index).cloned().unwrap_or_default();
        Ok(Printed {
            stdout: Value::to_string(&part(0)),
            stderr: Value::to_string(&part(1)),
            has_exited: part(2).is_truthy(),
            amended: part(3),
        })
    }
}
