//! Called through a link with the name of one of Ansible's programs, kspray acts as that program.

use std::ffi::OsString;
use std::path::Path;

use super::project;
use crate::report;
use kspray_data::Result;
use kspray_data::settings;
use kspray_project::config;

const PROGRAMS: [(&str, &str); 5] = [
    ("ansible-playbook", "run"),
    ("ansible", "exec"),
    ("ansible-galaxy", "galaxy"),
    ("ansible-inventory", "inventory"),
    ("ansible-vault", "vault"),
];

/// The name of the Ansible program that kspray stands in for, and its subcommand.
pub fn program() -> Option<(&'static str, &'static str)> {
    let called = std::env::args_os().next()?;
    PROGRAMS.into_iter().find(|(name, _)| {
        Path::new(&called)
            .file_name()
            .is_some_and(|called| called == *name)
    })
}

/// kspray's own arguments, or `None` if `--version` has been answered.
pub fn arguments() -> Result<Option<Vec<OsString>>> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let Some((program, subcommand)) = program() else {
        return Ok(Some(arguments));
    };
    if arguments.iter().any(|argument| argument == "--version") {
        // Vagrant and Packer read the version from the first line.
        let config = config::load()?;
        let version = project::dialect(None, &config)?
            .version()
            .get("full")
            .cloned()
            .unwrap_or_default();
        let file = settings::CONFIG_FILE
            .get(&config)
            .unwrap_or_else(|| "None".into());
        report::print(&format!(
            "{program} [core {version}]\n  config file = {file}\n  kspray version = {}\n",
            env!("CARGO_PKG_VERSION")
        ));
        return Ok(None);
    }
    arguments.splice(..1, ["kspray".into(), subcommand.into()]);
    Ok(Some(arguments))
}
