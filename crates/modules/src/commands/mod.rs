//! Modules that run the user's own commands.

mod async_status;
mod command;
mod expect;
mod invocation;
pub(super) mod job;
mod ping;
mod raw;
mod script;

use super::declare::{Table, define};

pub fn table() -> Table {
    vec![
        define::<async_status::AsyncStatus>(),
        define::<command::Command>(),
        define::<command::ShellCommand>(),
        define::<expect::Expect>(),
        define::<ping::Ping>(),
        define::<raw::Raw>(),
        define::<script::Script>(),
    ]
}
