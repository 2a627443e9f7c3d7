//! Questions about the running system, and changes to its kernel.

use itertools::Itertools;

use crate::platform::{Query, operand};
use crate::remote::{Output, quote};
use crate::{Change, text};
use kspray_data::bail;

const INIT_SCRIPTS: &str = r#"if [ -x /sbin/openrc ]; then source=openrc; else source=sysv; fi
for p in /etc/init.d/*; do
    case $p in */functions* | */rc | */rcS | */skeleton) continue ;; esac
    [ -x "$p" ] || continue
    if [ -d /run/systemd/system ]; then state=unit
    elif "$p" status >/dev/null 2>&1; then state=running
    else state=stopped; fi
    echo "$source $state ${p##*/}"
done"#;

/// Only a working shell answers.
pub fn ping() -> Query<bool> {
    Query::succeeds(":")
}

/// A variable of the environment. It is empty if it is not set.
pub fn variable(name: &'static str) -> Query<String> {
    Query::printed(format!(r#"printf %s "${name}""#))
}

/// Whether the host has a program such as hostnamectl, and the D-Bus that it needs.
pub fn has_bus_client(program: &'static str) -> Query<bool> {
    let has_bus = "[ -d /run/systemd/system ] && [ -S /run/dbus/system_bus_socket ]";
    Query::succeeds(format!("{has_bus} && command -v {program}"))
}

/// A line for each init script: `sysv` or `openrc`; `running`, `stopped` or, under systemd, `unit`; and its name.
pub fn init_scripts() -> Query<String> {
    Query::printed(INIT_SCRIPTS)
}

/// The name of the host's package manager, and those of the packages that it is known to have installed.
pub fn package_manager(packages: &[&str]) -> Query<(String, Vec<String>)> {
    let words = packages.iter().map(|name| quote(name)).join(" ");
    let script = format!("set -- {words}\n{}", include_str!("package.sh"));
    Query::new(script, |output| {
        let printed = text(&output.stdout);
        let mut lines = printed.lines();
        let manager = lines.next().unwrap_or_default();
        let installed = lines.filter_map(|line| line.strip_prefix("installed "));
        Ok((manager.into(), installed.map(String::from).collect()))
    })
}

/// Whether the kernel has loaded the module, or was built with it. It takes `-` and `_` for the same.
pub fn has_kernel_module(name: &str) -> Query<bool> {
    let folder = quote(&format!("/sys/module/{}", name.replace('-', "_")));
    let pattern = name.split(['-', '_']).map(regex::escape).join("[-_]");
    let file = quote(&format!("/{pattern}\\.ko"));
    Query::succeeds(format!(
        r#"[ -d {folder} ] || grep -qsE {file} "/lib/modules/$(uname -r)/modules.builtin""#
    ))
}

/// Writes a line to one of the kernel's files, which cannot be replaced as others are.
pub fn tell_kernel(attempt: impl Into<String>, path: &str, value: &str) -> Change {
    let script = format!("printf '%s\\n' {} >{}", quote(value), operand(path));
    Change::opaque(attempt, script)
}

/// `None` unless the port takes a connection. If the host `listens`, this is what the port says first.
pub fn connect(host: &str, port: u16, seconds: u64, listens: bool) -> Query<Option<Vec<u8>>> {
    let (host, listen) = (quote(host), if listens { "1" } else { "" });
    let settings = format!("host={host} port={port} seconds={seconds} listen={listen}\n");
    Query::new(settings + include_str!("connect.sh"), |output| {
        if output.status == 127 {
            bail!("waiting for a port needs bash or nc on the host");
        }
        Ok((output.status == 0).then_some(output.stdout))
    })
}

/// What a command line of the user's own gives.
pub fn ask_with(line: &str) -> Query<Output> {
    Query::output(format!("({line}\n)"))
}
