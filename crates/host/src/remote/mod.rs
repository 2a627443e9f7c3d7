//! Long-lived shells on hosts.

mod escalation;
mod feed;
mod fence;
mod host;
mod launch;
mod pool;
mod quote;
mod raw;
mod reply;
mod session;
mod shell;
#[cfg(test)]
mod tests;

pub use launch::read_shell;
pub use pool::Pool;
pub(crate) use quote::is_variable_name;
pub use quote::quote;
pub use reply::is_overflow;
pub use session::{Command, Output, Session, Watcher};
pub(crate) use shell::Script;

pub use crate::transport::{Prompter, Traffic};
