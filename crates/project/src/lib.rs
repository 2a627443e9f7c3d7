//! What the user wrote: settings, inventory, variables and playbooks. Nothing here reaches a host.

pub mod aws;
pub mod config;
pub mod galaxy;
pub mod inventory;
pub mod playbook;
pub mod vars;
