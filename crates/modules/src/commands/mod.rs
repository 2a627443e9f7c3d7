//! Modules that run the user's own commands.

mod async_status;
mod command;
mod expect;
mod invocation;
mod ping;
mod raw;
mod script;
