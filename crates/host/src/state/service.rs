//! A service, as its init system knows it.

use serde::{Deserialize, Serialize};

use crate::remote::Output;
use kspray_data::Map;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Manager {
    /// systemd, if it is running.
    Auto,
    Systemd,
    /// System V init or OpenRC.
    Scripts,
}

/// Whose units: the system's, this user's, or all users'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    System,
    User,
    Global,
}

#[derive(Clone)]
pub enum Service {
    Unit(Unit),
    /// `None` if there is no such script.
    Script(Option<InitScript>),
}

#[derive(Clone)]
pub struct Unit {
    /// Empty while systemd is not running.
    pub properties: Map,
    /// A word such as `enabled`, `static` or `masked`, if it was asked for.
    pub enablement: String,
    /// Says why properties are missing.
    pub shown: Output,
}

#[derive(Clone)]
pub struct InitScript {
    pub is_running: bool,
    /// The runlevels in which it starts.
    pub levels: Vec<String>,
    /// The program that enables scripts on this host.
    pub tool: String,
}
