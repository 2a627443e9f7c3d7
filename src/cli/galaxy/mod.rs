//! `kspray galaxy`: what ansible-galaxy does with the roles and collections of this machine.

mod init;
mod install;
mod list;

use std::process::ExitCode;

use kspray_data::Result;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Roles,
    Collections,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Roles only
    #[command(subcommand)]
    Role(RoleAction),
    /// Collections only
    #[command(subcommand)]
    Collection(Action),
    #[command(flatten)]
    Plain(RoleAction),
}

#[derive(clap::Subcommand)]
pub enum RoleAction {
    #[command(flatten)]
    Common(Action),
    /// Delete installed roles
    Remove(list::RemoveArgs),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Install from a Galaxy server, git, an archive or a requirements file
    Install(install::InstallArgs),
    /// Show what is installed, with its versions
    List(list::ListArgs),
    /// Write the first files of a new one
    Init(init::InitArgs),
}

pub fn run(command: Command) -> Result<ExitCode> {
    let (action, named) = match command {
        Command::Role(RoleAction::Remove(args)) | Command::Plain(RoleAction::Remove(args)) => {
            return list::remove(&args);
        }
        Command::Role(RoleAction::Common(action)) => (action, Some(Content::Roles)),
        Command::Plain(RoleAction::Common(action)) => (action, None),
        Command::Collection(action) => (action, Some(Content::Collections)),
    };
    match (action, named) {
        (Action::Install(args), _) => install::run(&args, named),
        (Action::List(args), Some(Content::Collections)) => list::collections(&args),
        (Action::List(args), _) => list::roles(&args),
        (Action::Init(args), _) => init::run(&args, named.unwrap_or(Content::Roles)),
    }
}
