//! A user's command, with a shell or without.

use itertools::Itertools;

use crate::platform::Query;
use crate::remote::{Command, Output, quote};
use crate::{HostPath, text};

/// Ends the stderr of a request whose command never started.
const NO_FOLDER: &str = "kspray-7d1c9e42-no-folder";
const NO_PROGRAM: &str = "kspray-7d1c9e42-no-program";

/// Why a command never ran.
pub enum Obstacle {
    /// With the shell's reason.
    NoFolder(String),
    NoProgram,
    MayNotRun,
}

impl Obstacle {
    pub fn of(output: &Output) -> Option<Self> {
        if let Some(reason) = output.stderr.strip_suffix(NO_FOLDER.as_bytes()) {
            return Some(Self::NoFolder(text(reason)));
        }
        let lacks_program = output.stderr.ends_with(NO_PROGRAM.as_bytes());
        lacks_program.then_some(match output.status {
            127 => Self::NoProgram,
            _ => Self::MayNotRun,
        })
    }
}

/// The reads that follow it start from that folder.
pub fn enter(folder: &HostPath) -> Query<Option<Obstacle>> {
    Query::new(format!("cd -P {}", folder.word()), |output| {
        Ok((output.status != 0).then(|| Obstacle::NoFolder(text(&output.stderr))))
    })
}

/// With `-P`, `..` is the real parent, also through a link.
pub(super) fn entering(folder: Option<&HostPath>) -> String {
    let enter = |word| format!("cd -P {word} || {{ printf {NO_FOLDER} >&2; exit 1; }}\n");
    folder.map(HostPath::word).map(enter).unwrap_or_default()
}

/// A program, which is never one built into the shell.
pub fn program(words: &[HostPath], folder: Option<&HostPath>) -> Command {
    let line = words.iter().map(|word| word.expansion(quote)).join(" ");
    Command::new(becoming(&line, folder), &[])
}

pub fn in_shell(
    shell: &HostPath,
    script: &str,
    is_secret: bool,
    folder: Option<&HostPath>,
) -> Command {
    let is_posix = ["sh", "ash", "bash", "dash", "ksh", "zsh"].contains(&shell.file_name());
    let (shell, script) = (shell.word(), quote(script));
    // Every user can read a process's arguments, but not its environment.
    let text = if is_posix && is_secret {
        let line = format!(r#"{shell} -c 'eval "unset KSPRAY_SCRIPT; $KSPRAY_SCRIPT"'"#);
        format!("export KSPRAY_SCRIPT={script}\n{}", becoming(&line, folder))
    } else {
        becoming(&format!("{shell} -c {script}"), folder)
    };
    Command::new(text, &[])
}

/// Not every shell lives on after a failed `exec`, so it looks first.
fn becoming(line: &str, folder: Option<&HostPath>) -> String {
    format!(
        r#"{}set -- {line}
ks_try() {{ [ -f "$1" ] && [ -x "$1" ] && shift && exec "$@"; }}
case $1 in */*) ks_try "$1" "$@";; *) set -f; IFS=:; for ks_dir in $PATH; do ks_try "${{ks_dir:-.}}/$1" "$@"; done;; esac
printf {NO_PROGRAM} >&2; case $1 in */*) [ ! -e "$1" ] || exit 126;; esac; exit 127"#,
        entering(folder)
    )
}
