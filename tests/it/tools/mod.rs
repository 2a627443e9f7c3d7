//! kspray under the names of Ansible's programs, and the tools that call those.

mod callbacks;
mod commands;
mod drivers;

use crate::support::{Project, Run, tools};

/// Runs a command line with kspray's links first on the `PATH`, and an Ansible behind them.
fn linked(project: &Project, line: &str) -> Run {
    let mut command = project.command("sh");
    command
        .env("PATH", project.path_with_links())
        .env("KSPRAY_PYTHON", tools::PYTHON);
    Run::of(command.args(["-c", line]))
}
