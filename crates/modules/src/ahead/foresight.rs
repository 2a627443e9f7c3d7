//! Which modules look-ahead can see through.

use crate::Definition;
use kspray_data::Map;

/// They neither reach a host nor wait.
pub const QUIET: &[&str] = &[
    "add_host",
    "assert",
    "debug",
    "fail",
    "group_by",
    "include_vars",
    "set_fact",
    "set_stats",
    "validate_argument_spec",
];

/// Their first request only reads, and they do nothing before it that must not be done twice.
const PROBING: &[&str] = &[
    "blockinfile",
    "copy",
    "cron",
    "file",
    "file_bundle",
    "getent",
    "group",
    "ini_file",
    "lineinfile",
    "modprobe",
    "mount",
    "replace",
    "stat",
    "sysctl",
    "template",
    "user",
];

/// With one of these, a service's task starts with a change.
const RELOADS: &[&str] = &[
    "daemon_reload",
    "daemon-reload",
    "daemon_reexec",
    "daemon-reexec",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Foresight {
    Quiet,
    Probing,
    /// It may do anything.
    Opaque,
}

impl Foresight {
    /// `written` is all of the task's arguments, not rendered, if their names are known.
    pub fn of(module: &dyn Definition, written: Option<&Map>) -> Self {
        let has_any =
            |names: &[&str]| written.map(|written| names.iter().any(|name| written.contains(name)));
        // A project's own module may have the name of one of ours, but has no manual.
        match module.manual().map_or("", |manual| manual.about.name()) {
            name if QUIET.contains(&name) => Self::Quiet,
            name if PROBING.contains(&name) => Self::Probing,
            "command" | "shell" if has_any(&["creates", "removes"]) == Some(true) => Self::Probing,
            "service" | "systemd_service" if has_any(RELOADS) == Some(false) => Self::Probing,
            _ => Self::Opaque,
        }
    }
}
