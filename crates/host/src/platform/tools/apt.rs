//! What apt and dpkg can be asked only through a shell.

use itertools::Itertools;

use super::files::{Files, each_file};
use crate::platform::Query;
use crate::remote::quote;
use crate::{HostPath, Program, text};

/// Runs the arguments after the first with a policy-rc.d that exits with the first, then puts the old one back.
const WITH_POLICY: &str = r#"p=/usr/sbin/policy-rc.d
if [ -e $p ] || [ -L $p ]; then mv $p $p.kspray || exit; trap 'mv -f $p.kspray $p' EXIT; else trap 'rm -f $p' EXIT; fi
trap exit HUP INT TERM
printf '#!/bin/sh\nexit %s\n' "$1" >$p && chmod 755 $p && shift && "$@""#;

/// Runs the program that is added as its arguments, while services get this answer from policy-rc.d.
pub fn with_policy(status: impl ToString) -> Program {
    Program::new("sh").args(["-c", WITH_POLICY, "sh", &status.to_string()])
}

/// When the lists were last updated, by the host's clock.
pub struct Age {
    pub updated_at: u64,
    pub seconds: u64,
}

pub fn age() -> Query<Age> {
    let script = "p=/var/lib/apt/periodic/update-success-stamp; [ -e $p ] || p=/var/lib/apt/lists; date -r $p +%s && date +%s";
    Query::new(script, |output| {
        let printed = text(&output.stdout);
        let times = printed.lines().filter_map(|line| line.parse().ok());
        let (updated_at, now) = times.collect_tuple().unwrap_or((0, u64::MAX));
        Ok(Age {
            updated_at,
            seconds: now.saturating_sub(updated_at),
        })
    })
}

/// Only dpkg knows how its versions compare.
pub fn is_at_least(package: &str, version: &str) -> Query<bool> {
    let installed = format!("$(dpkg-query -W -f '${{Version}}' -- {})", quote(package));
    let least = quote(version);
    Query::succeeds(format!(
        r#"dpkg --compare-versions "{installed}" ge {least}"#
    ))
}

/// That one, or else all that apt trusts for every source.
pub fn keyrings(only: Option<&HostPath>) -> Query<Files> {
    let all = "/etc/apt/trusted.gpg /etc/apt/trusted.gpg.d/*.gpg /etc/apt/trusted.gpg.d/*.asc";
    let words = only.map_or(all.into(), HostPath::word);
    each_file(&format!("for p in {words}"))
}
