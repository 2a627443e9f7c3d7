//! Rebuilds when a built-in add-on, playbook or role is added or removed.

fn main() {
    println!("cargo::rerun-if-changed=../../addons");
    println!("cargo::rerun-if-changed=../../playbooks");
    println!("cargo::rerun-if-changed=../../roles");
}
