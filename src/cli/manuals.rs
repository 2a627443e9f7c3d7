//! `kspray completions` and `kspray man`, both made from the declarations of the flags.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;

use super::Cli;
use crate::report;
use kspray_data::Result;
use kspray_data::error::Attempt;
use kspray_data::files::shown;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kspray completions bash > ~/.local/share/bash-completion/completions/kspray
  kspray completions fish > ~/.config/fish/completions/kspray.fish")]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  kspray man ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Where to write kspray.1, and a page for each subcommand
    folder: PathBuf,
}

pub fn completions(args: &CompletionsArgs) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "kspray", &mut script);
    report::print(&String::from_utf8_lossy(&script));
    Ok(ExitCode::SUCCESS)
}

pub fn man(args: &ManArgs) -> Result<ExitCode> {
    std::fs::create_dir_all(&args.folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &args.folder))
        .attempt(|| format!("cannot write into {}", shown(&args.folder)))?;
    Ok(ExitCode::SUCCESS)
}
