//! `kspray ssh`: a shell or a command on one host, by the route that playbooks take.

use std::io::IsTerminal;
use std::process::ExitCode;

use super::reach::ReachArgs;
use crate::report;
use kspray_data::Result;
use kspray_data::error::Kind;

/// As with ssh, so that scripts can tell it from the command's own status.
const UNREACHABLE: u8 = 255;

const EXAMPLES: &str = "Examples:
  kspray ssh -i inventory.yaml worker-2
  kspray ssh -i terraform.tfstate worker-2 -- sudo journalctl -u kubelet";

#[derive(Clone, Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The host's name in the inventory
    host: String,
    /// Run this in place of a shell; as with ssh, the words are joined for the host's shell
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
    /// Give the command a terminal
    #[arg(short, long)]
    tty: bool,
    #[command(flatten)]
    reach: ReachArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let fleet = args.reach.load()?;
    let connection = fleet.connection(fleet.find(&args.host)?)?;
    let command = Some(args.command.join(" ")).filter(|command| !command.is_empty());
    let terminal = args.tty || command.is_none() && std::io::stdin().is_terminal();
    report::print_warnings();
    let status = super::block_on(async {
        let status = connection.attach(command.as_deref(), terminal).await;
        connection.close().await;
        fleet.connector.close().await;
        status
    });
    match status {
        Err(error) if error.kind == Kind::Unreachable => {
            report::print_error(&error);
            Ok(UNREACHABLE.into())
        }
        status => Ok(u8::try_from(status?).unwrap_or(UNREACHABLE).into()),
    }
}
