//! Starts what users bring: their commands, scripts and modules.

pub mod job;
