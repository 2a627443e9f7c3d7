//! Plugins in Python, from the project under plugins/.

use crate::support::{KSPRAY, Project, Run, tools};

fn project() -> Project {
    let project = Project::new();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/templates/plugins/.");
    Run::of(project.command("cp").args(["-r", folder, "."])).succeeds();
    project
}

#[test]
fn without_ansible_the_error_says_what_to_install() {
    let project = Project::new();
    project.write(
        "play.yml",
        "[{hosts: all, tasks: [debug: {msg: '{{ 1 | twice }}'}]}]",
    );
    Run::of(
        project
            .command(KSPRAY)
            .env("KSPRAY_PYTHON", "/absent")
            .args(["check", "play.yml"]),
    )
    .exits(4)
    .says("no filter named `twice`")
    .says("play.yml:1")
    .says("install Python 3 and Ansible");
}

#[test]
#[ignore = "make test-full"]
fn every_kind_runs() {
    let (project, path) = (
        project(),
        tools::from_pip("ansible-config", "ansible-core>=2.19,<2.20"),
    );
    let kspray = |arguments: &[&str]| {
        Run::of(
            project
                .command(KSPRAY)
                .env("PATH", &path)
                .args(arguments)
                .args(["-i", "hosts.yml"]),
        )
    };
    kspray(&["run", "play.yml"])
        .succeeds()
        .counts("web1", "failed=0 rescued=3")
        .says("a Python plugin says: hello");
    let needs = [
        "filter plugin `twice`",
        "test plugin `short`",
        "lookup plugin `setting`",
        "inventory plugin `fleet`",
        "vars plugin `extra`",
    ];
    needs
        .into_iter()
        .fold(kspray(&["check", "play.yml"]).succeeds(), Run::says);
}
