//! The cases of tests/language and tests/conformance, against their recordings of real Ansible.

use std::process::Command;

use crate::support::{KSPRAY, Run};

fn agrees_with(dialect: &str) {
    let recordings = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");
    Run::of(Command::new(recordings).args(["compare", "--dialect", dialect, KSPRAY])).succeeds();
}

#[test]
fn the_language_is_that_of_2_22() {
    agrees_with("2.22");
}

#[test]
fn the_middle_dialect_is_that_of_2_19() {
    agrees_with("2.19");
}

#[test]
fn the_oldest_dialect_is_that_of_2_18() {
    agrees_with("2.18");
}

#[test]
#[ignore = "make test-full"]
fn plugins_run_with_each_release_of_ansible() {
    let recordings = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");
    for dialect in ["2.22", "2.19", "2.18"] {
        let arguments = [
            "compare",
            "--own-ansible",
            "--dialect",
            dialect,
            KSPRAY,
            "plug-",
        ];
        Run::of(Command::new(recordings).args(arguments)).succeeds();
    }
}
