//! Look-ups of the controller's environment and commands, and of variables and hosts.

use std::ffi::OsStr;
use std::io::Seek;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;

use rustix::process::{Pid, Signal, kill_process_group};

use super::{Table, each_text};
use crate::call::Call;
use crate::item::Item;
use kspray_data::error::{Attempt, Kind};
use kspray_data::python::{Regex, from_bytes, split_lines, to_bytes};
use kspray_data::{Error, Result, files, waiting};

pub const COMMANDS: Table = &[
    ("pipe", |call| {
        each_text(call, |command| {
            Ok([output(call, command)?.trim_end().into()])
        })
    }),
    ("lines", |call| {
        each_text(call, |command| {
            Item::from(split_lines(&output(call, command)?, false)).items()
        })
    }),
];

pub const VARIABLES: Table = &[("vars", variables)];

pub const LOOKUPS: Table = &[
    ("env", environment),
    ("varnames", |call| {
        each_text(call, |pattern| variable_names(call, pattern))
    }),
    ("inventory_hostnames", hosts),
];

fn environment(call: &Call) -> Result<Vec<Item>> {
    let [default] = call.options(["default"])?;
    each_text(call, |term| {
        let name = term.split_whitespace().next().unwrap_or_default();
        match std::env::var_os(name) {
            Some(value) => Ok([from_bytes(value.as_encoded_bytes()).into()]),
            None if default.or("").is_defined()? => Ok([default.or("")]),
            None => Err(
                Error::new(format!("the environment variable `{name}` is not set"))
                    .of_kind(Kind::Undefined),
            ),
        }
    })
}

fn output(call: &Call, command: &str) -> Result<String> {
    call.options([])?;
    // A file, unlike a second pipe, needs no reader while the command runs.
    let mut errors = tempfile::tempfile()?;
    let mut shell = Command::new("/bin/sh");
    shell
        .arg("-c")
        .arg(OsStr::from_bytes(&to_bytes(command)))
        .current_dir(super::working_folder(call))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(errors.try_clone()?);
    let (status, output) = waiting::aside(|| run_in_time(shell))
        .attempt(|| format!("cannot read the output of `{command}`"))?;
    if !status.success() {
        errors.rewind()?;
        let error = Error::new(format!("`{command}` ended with {status}"));
        return Err(from_bytes(&files::read_all(errors)?)
            .lines()
            .fold(error, Error::note));
    }
    Ok(from_bytes(&output))
}

fn run_in_time(mut command: Command) -> Result<(ExitStatus, Vec<u8>)> {
    let limit = waiting::time_left();
    // A group of its own cannot ask at the terminal, so it gets one only when it may have to be ended.
    if limit.is_some() {
        command.process_group(0);
    }
    let mut child = command.spawn().attempt(|| "cannot start /bin/sh")?;
    let (_running, ended) = mpsc::channel::<()>();
    if let Some(limit) = limit {
        let group = Pid::from_child(&child);
        std::thread::spawn(move || {
            if ended.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout) {
                let _ = kill_process_group(group, Signal::KILL);
            }
        });
    }
    let output = child.stdout.take().map(files::read_all).transpose();
    if output.is_err() {
        child.kill()?;
    }
    Ok((child.wait()?, output?.unwrap_or_default()))
}

fn variables(call: &Call) -> Result<Vec<Item>> {
    let [default] = call.options(["default"])?;
    each_text(call, |name| {
        let found = call.scope.item(name).or(default.given().cloned());
        let missing = || Error::new(format!("No variable named '{name}' was found."));
        let found = found.ok_or_else(|| missing().of_kind(Kind::Undefined))?;
        Ok([found.defined()?.clone()])
    })
}

fn variable_names(call: &Call, pattern: &str) -> Result<Vec<Item>> {
    let regex = Regex::new(pattern)?;
    let matching = |name: String| Ok(regex.is_match(&name)?.then(|| name.into()));
    let names = call.scope.names().into_iter();
    names.map(matching).filter_map(Result::transpose).collect()
}

fn hosts(call: &Call) -> Result<Vec<Item>> {
    let terms = call.positional.iter().flat_map(Item::one_or_many);
    let patterns: Vec<_> = terms.map(|term| term.text()).collect::<Result<_>>()?;
    let hosts = call
        .scope
        .hosts()
        .attempt(|| "there is no inventory here")?;
    let names = hosts.matching(&itertools::join(patterns, ","))?;
    Ok(names.into_iter().map(Item::from).collect())
}
