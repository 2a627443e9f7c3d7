//! Questions that are asked on a terminal.

use crate::support::{Dialogue, KSPRAY, Project};

const RUN: &str = "run play.yml -i localhost, -c local --output plain";

fn on_terminal(project: &Project, args: &str) -> Dialogue {
    let mut command = project.command("script");
    command.args(["-qefc", &format!("exec {KSPRAY} {args}"), "/dev/null"]);
    Dialogue::start(command)
}

#[test]
fn step_asks_before_each_task_until_told_to_continue() {
    let project = Project::new();
    let tasks = ["a", "b", "c", "d"]
        .map(|name| format!("{{name: {name}, shell: printf {name} >>trail}}"))
        .join(", ");
    project.write(
        "play.yml",
        format!("[{{hosts: all, gather_facts: false, tasks: [{tasks}]}}]"),
    );
    let mut run = on_terminal(&project, &format!("{RUN} --step"));
    for (task, answer) in [("a", "n\n"), ("b", "y\n"), ("c", "c\n")] {
        run.awaits(&format!("TASK: {task} (N)o")).types(answer);
    }
    run.ends().succeeds().never_says("TASK: d");
    assert_eq!(project.read("trail"), "bcd");
}

#[test]
fn a_typed_vault_password_opens_what_it_sealed() {
    let project = Project::new();
    project.write("secret.yml", "word: hidden").write(
        "play.yml",
        "[{hosts: all, gather_facts: false, tasks: [{copy: {content: '{{ word }}', dest: out}}]}]",
    );
    let mut sealing = on_terminal(&project, "vault encrypt secret.yml");
    sealing.awaits("New vault password").types("sesame\n");
    sealing.awaits("Confirm new").types("sesame\n");
    sealing.ends().succeeds();
    assert!(project.read("secret.yml").starts_with("$ANSIBLE_VAULT"));

    let mut run = on_terminal(&project, &format!("{RUN} -e @secret.yml --ask-vault-pass"));
    run.awaits("Vault password").types("sesame\n");
    run.ends().succeeds();
    assert_eq!(project.read("out"), "hidden");
}
