//! The user's own Python and Ansible, for the plugins and modules that are written in Python.

mod access;
mod callbacks;
mod helper;
mod installation;
mod kind;
mod plugins;
mod pool;
mod sources;
mod wire;

pub use access::Access;
pub use callbacks::{Callbacks, Choice, Printed};
pub use installation::{Installation, installation};
pub use kind::Kind;
pub use plugins::Plugins;
pub use pool::Answers;
