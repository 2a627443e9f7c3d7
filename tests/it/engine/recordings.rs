//! The cases of tests/language and tests/conformance, against their recordings of real Ansible.

use std::process::Command;

use crate::support::{KSPRAY, Run};

fn agrees_with(dialect: &str) {
    let compare = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/language/compare");
    Run::of(Command::new(compare).args(["--dialect", dialect, KSPRAY])).succeeds();
    let compare = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/replay");
    let older = (dialect == "2.18").then_some("--dialect=2.18");
    Run::of(Command::new(compare).args(older).arg(KSPRAY)).succeeds();
}

#[test]
fn the_language_is_that_of_2_19() {
    agrees_with("2.19");
}

#[test]
fn the_older_dialect_is_that_of_2_18() {
    agrees_with("2.18");
}
