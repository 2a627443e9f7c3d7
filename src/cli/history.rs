//! `kspray history`: the runs that changed something.

use std::process::ExitCode;

use crate::report;
use kspray_data::{Result, warnings};
use kspray_engine::history::PastRun;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// List at most this many runs
    #[arg(short = 'n', long, value_name = "N", default_value = "20")]
    last: usize,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what one run changed
    Show {
        /// A run's name, or its start or end
        run: String,
    },
}

pub fn run(args: &Args) -> Result<ExitCode> {
    report::print(&match &args.command {
        Some(Command::Show { run }) => report::history::changes(&PastRun::find(run)?),
        None => {
            let ids = PastRun::ids();
            let runs = ids
                .iter()
                .filter_map(|id| PastRun::read(id).map_err(warnings::warn).ok());
            report::history::table(&Vec::from_iter(runs.take(args.last)))
        }
    });
    Ok(ExitCode::SUCCESS)
}
