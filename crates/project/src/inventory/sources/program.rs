//! Asking the controller's programs: inventory scripts, `terraform`, `az`, `vagrant` and `git`.

use std::io::ErrorKind;
use std::process::{Command, Stdio};

use kspray_data::{Error, Result, Value, json};

/// What the command printed. A failure gives what it wrote to stderr.
pub fn output(command: &mut Command) -> Result<String> {
    let shown = describe(command);
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        let failure = Error::new(format!("cannot run `{shown}`: {error}"));
        match error.kind() {
            ErrorKind::NotFound => failure
                .hint("check that it is installed and on PATH, and for a script, its `#!` line"),
            _ => failure,
        }
    })?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        return Ok(stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let failure = Error::new(format!("`{shown}` failed ({})", output.status));
    Err(if stderr.trim().is_empty() {
        failure
    } else {
        failure.note(stderr.trim())
    })
}

pub fn json_output(command: &mut Command) -> Result<Value> {
    json::parse(&output(command)?)
        .map_err(|error| error.during(format!("in the output of `{}`", describe(command))))
}

fn describe(command: &Command) -> String {
    let program = kspray_data::files::shown(command.get_program().as_ref());
    let arguments = command
        .get_args()
        .map(|argument| argument.to_string_lossy().into_owned());
    itertools::join([program].into_iter().chain(arguments), " ")
}
