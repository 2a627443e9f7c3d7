//! Starts what users bring: their commands, scripts and modules.

pub mod command;
pub mod job;
pub mod module;
pub mod script;
pub mod terminal;
