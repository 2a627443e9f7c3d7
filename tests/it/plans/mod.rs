//! `plan`, `apply`, `undo`, `history` and `drift`, on real hosts.

mod applying;
mod drift;
mod generated;
mod planning;
mod undoing;

use serde_json::Value;

use crate::support::{Lab, Run};

/// Writes play.yml: one play for all hosts, as root. `rest` is YAML from `tasks:` on.
fn write_play(lab: &Lab, rest: &str) {
    let rest: String = rest.lines().map(|line| format!("  {line}\n")).collect();
    let play = format!("- hosts: all\n  become: true\n  gather_facts: false\n{rest}");
    lab.project.write("play.yml", play);
}

fn on_play(lab: &Lab, subcommand: &str, more: &[&str]) -> Run {
    lab.kspray(&[&[subcommand, "play.yml", "-i", "inventory.yaml"], more].concat())
}

/// The tasks of a plan, which is saved as play.plan.
fn planned(lab: &Lab, more: &[&str]) -> Vec<Value> {
    let run = on_play(
        lab,
        "plan",
        &[&["--json", "-o", "play.plan"], more].concat(),
    )
    .succeeds();
    let plan: Value = serde_json::from_str(&run.stdout).unwrap();
    plan["tasks"].as_array().unwrap().clone()
}

/// A line for each task: its name, its verdict and its changes.
fn outline(tasks: &[Value]) -> Vec<String> {
    let line = |task: &Value| {
        let changes = task["changes"].as_array().unwrap().iter();
        let changes = itertools::join(changes.map(|it| it["text"].as_str().unwrap()), "; ");
        let [name, verdict] = ["task", "verdict"].map(|key| task[key].as_str().unwrap());
        format!("{name} {verdict} {changes}").trim_end().to_owned()
    };
    tasks.iter().map(line).collect()
}

/// Every path in a folder, with kind, mode, owner, link and content, and a file's time.
fn tree(lab: &Lab, host: &str, folder: &str) -> String {
    let script = format!(
        "cd {folder}; find . | sort | while IFS= read -r p; do stat -c '%N %A %u:%g' \"$p\"
        if [ -f \"$p\" ] && [ ! -L \"$p\" ]; then stat -c %Y \"$p\"; cat \"$p\"; fi; done"
    );
    lab.sh(host, &script)
}
