//! What the RPM database holds, for the managers built on it.

use crate::prelude::*;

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
pub fn is_installed(root: &str, spec: &str) -> Option<Shell> {
    if spec.starts_with('@')
        || spec.contains(['*', '?', '[', '<', '>', '='])
        || spec.contains("://")
    {
        return None;
    }
    let (rpm, word) = (rpm(root).line(), quote(spec));
    Some(Shell::new(match is_file(spec) {
        true => format!("p=$(rpm -qp --nosignature {word}) && {rpm} -q --quiet \"$p\""),
        false => format!("{rpm} -q --quiet {word} || {rpm} -q --quiet --whatprovides {word}"),
    }))
}
