//! Tests that drive the `kspray` binary. One test program, so that it links once.

pub mod support;

mod cluster;
mod docs;
mod engine;
mod files;
mod fuzz;
mod galaxy;
mod inventory;
mod kube;
mod lab;
mod manuals;
mod plans;
mod public_roles;
mod speed;
mod ssh;
mod system;
mod templates;
mod tools;
