//! The user's own Python and Ansible, for the plugins and modules that are written in Python.

mod helper;
mod installation;
mod plugins;
mod pool;
mod wire;

pub use installation::{Installation, installation};
pub use plugins::{Kind, Plugins};
