//! Called through a link with the name of one of Ansible's programs, kspray acts as that program.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use clap::error::ErrorKind;

use super::project;
use crate::report;
use kspray_data::{Error, Result, settings, warnings};
use kspray_project::config;
use kspray_python::installation;

/// With kspray's subcommand, if it has one.
const PROGRAMS: [(&str, Option<&str>); 9] = [
    ("ansible", Some("exec")),
    ("ansible-config", Some("config")),
    ("ansible-console", None),
    ("ansible-doc", Some("doc")),
    ("ansible-galaxy", Some("galaxy")),
    ("ansible-inventory", Some("inventory")),
    ("ansible-playbook", Some("run")),
    ("ansible-pull", Some("pull")),
    ("ansible-vault", Some("vault")),
];

/// The name of the Ansible program that kspray stands in for, and its subcommand.
pub fn program() -> Option<(&'static str, Option<&'static str>)> {
    let called = std::env::args_os().next()?;
    let called = Path::new(&called).file_name()?;
    PROGRAMS.into_iter().find(|(name, _)| called == *name)
}

/// kspray's own arguments, or `None` if `--version` has been answered.
pub fn arguments() -> Result<Option<Vec<OsString>>> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let Some((program, subcommand)) = program() else {
        return Ok(Some(arguments));
    };
    if arguments.iter().any(|argument| argument == "--version") {
        return print_version(program).map(|()| None);
    }
    let Some(subcommand) = subcommand else {
        hand_over();
        let message = format!("kspray has no `{program}`, and found no Ansible to hand it to");
        return Err(super::usage(message));
    };
    arguments.splice(..1, ["kspray".into(), subcommand.into()]);
    Ok(Some(arguments))
}

/// Vagrant and Packer read the version from the first line.
fn print_version(program: &str) -> Result<()> {
    let config = config::load()?;
    let chosen = project::chosen_dialect(&config)?;
    let followed = chosen.unwrap_or_default().full_version();
    let minor = |version: &str| version.rsplit_once('.').map(|(minor, _)| minor.to_owned());
    // ansible-lint and Molecule ask `ansible`, and stop unless it is the release that they import.
    let installed = (program == "ansible")
        .then(|| installation().ok())
        .flatten();
    let installed =
        installed.filter(|it| chosen.is_none() || minor(&it.version) == minor(followed));
    let file = settings::CONFIG_FILE.get(&config);
    report::print(&format!(
        "{program} [core {}]\n  config file = {}\n  kspray version = {}, following ansible-core {followed}\n",
        installed.map_or(followed, |it| &it.version),
        file.as_deref().unwrap_or("None"),
        env!("CARGO_PKG_VERSION")
    ));
    Ok(())
}

/// Gives this process over to the user's own program of the link's name. Returns if there is none.
pub fn hand_over() {
    let Some(((program, _), Ok(ansible))) = program().map(|called| (called, installation())) else {
        return;
    };
    let name = program.strip_prefix("ansible-").unwrap_or("adhoc");
    // `-P` keeps a project's own folder named `ansible` from being imported.
    let error = Command::new(&ansible.python)
        .args(["-P", "-m", "ansible", name])
        .args(std::env::args_os().skip(1))
        .exec();
    warnings::warn(Error::from(error).during(format!("cannot start Ansible's {program}")));
}

/// A tool's subcommand or flag that kspray lacks goes to Ansible. What changes hosts never does.
pub fn hand_over_unknown(error: &clap::Error) {
    let is_unknown = matches!(
        error.kind(),
        ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument | ErrorKind::InvalidValue
    );
    if is_unknown && !matches!(program(), Some((_, Some("run" | "exec" | "pull")))) {
        hand_over();
    }
}
