//! Modules that act on the run itself.

mod add_host;
mod argument_spec;
mod assert;
mod debug;
mod fail;
mod group_by;
mod include_vars;
mod pause;
mod set_fact;
mod set_stats;
mod validate_argument_spec;
