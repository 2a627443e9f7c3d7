//! What the RPM database holds, for the managers built on it.

use crate::platform::{Query, printf};
use crate::remote::quote;
use crate::{Change, Program};

pub fn rpm(root: &str) -> Program {
    Program::new("rpm")
        .option("--root", Some(root).filter(|root| *root != "/"))
        .env("LC_ALL", "C")
}

pub fn is_file(spec: &str) -> bool {
    spec.ends_with(".rpm")
}

/// Succeeds if a package, a capability or the package in a local file is installed. Only the manager
/// can judge groups, patterns, version ranges and URLs, so there is no question for them.
pub fn is_installed(root: &str, spec: &str) -> Option<Query<bool>> {
    if spec.starts_with('@')
        || spec.contains(['*', '?', '[', '<', '>', '='])
        || spec.contains("://")
    {
        return None;
    }
    let (rpm, word) = (rpm(root).line(), quote(spec));
    Some(Query::succeeds(match is_file(spec) {
        true => format!("p=$(rpm -qp --nosignature {word}) && {rpm} -q --quiet \"$p\""),
        false => format!("{rpm} -q --quiet {word} || {rpm} -q --quiet --whatprovides {word}"),
    }))
}

/// Whether the package is newer than the version in `spec`, so that dnf's `install` would downgrade it.
pub fn newer_is_installed(root: &str, spec: &str) -> Option<Query<bool>> {
    let start = spec
        .match_indices('-')
        .map(|(index, _)| index)
        .find(|index| spec[index + 1..].starts_with(|c: char| c.is_ascii_digit()))?;
    let (name, version) = (&spec[..start], spec[start + 1..].split('-').next()?);
    let is_plain = !is_file(spec)
        && version.contains('.')
        && version
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '.');
    let rpm = rpm(root).line();
    is_plain.then(|| Query::succeeds(format!("v=$({rpm} -q --qf '%{{VERSION}}' {}) && [ \"$(rpm --eval \"%{{lua:print(rpm.vercmp('$v', '{version}'))}}\")\" = 1 ]", quote(name))))
}

pub fn dnf_is_dnf5() -> Query<bool> {
    Query::succeeds(r#"[ "$(command -v dnf)" -ef "$(command -v dnf5)" ]"#)
}

pub fn dnf_unlocks_within(seconds: i64) -> Query<bool> {
    Query::succeeds(format!(
        r#"is_locked() {{
            for lock in /var/lib/dnf/rpmdb_lock.pid /var/cache/dnf/*_lock.pid /run/yum.pid; do
                holder=; [ ! -s "$lock" ] || read -r holder <"$lock"
                [ -z "$holder" ] || [ ! -e "/proc/$holder" ] || return 0
            done; return 1
        }}
        left={seconds}; while [ $left -gt 0 ] && is_locked; do sleep 1; left=$((left - 1)); done; ! is_locked"#
    ))
}

pub fn import_key(attempt: String, key: &[u8]) -> Change {
    let key = printf(key);
    let script =
        format!(r#"(t=$(mktemp) && trap 'rm -f "$t"' EXIT && {key} >"$t" && rpm --import "$t")"#);
    Change::opaque(attempt, script)
}
