//! Turns a file of cases into a playbook that checks each module's whole contract.
//!
//! A case has one of these, and may add `state` (a script that succeeds once the host is as it
//! should be) and `that` (conditions on the result `r`). The previous result is `last`.
//!
//! - `change`: a task that reports a change in check mode without making it, then makes it, and
//!   then finds nothing to do.
//! - `repeat`: the same for a task that acts every time.
//! - `keep`: a task that changes nothing.
//! - `refuse`: a task that fails with a message that holds `says`.
//! - `prepare`: a script.

use std::fs;

use kspray_data::{Map, Value, json, map, yaml};

use crate::support::Lab;

/// Every password in the cases.
const SECRET: &str = "hushhush";

fn script(text: &Value) -> Map {
    map! { "shell" => map! { "cmd" => format!("set -e\n{text}") } }
}

fn tasks_of(case: &Value) -> Vec<(&'static str, Map)> {
    if let Some(text) = case.get("prepare") {
        return vec![("prepare", script(text))];
    }
    let kinds = ["change", "repeat", "keep", "refuse"];
    let (kind, task) = kinds
        .iter()
        .find_map(|kind| Some((*kind, case.get(kind)?.as_map()?)))
        .expect("a known kind of case");
    let expecting = |base: &Map, condition: &str, mut task: Map| {
        task.merge(base);
        task.insert("failed_when", format!("not ({condition})"));
        task
    };
    let (changes, keeps) = (
        "r is success and r is changed",
        "r is success and r is not changed",
    );
    let registered = || map! { "register" => "r" };
    let mut tasks = Vec::new();
    if ["change", "repeat"].contains(&kind) {
        let mut checked = map! { "check_mode" => true, "diff" => true };
        checked.merge(task);
        tasks.push(("check mode", expecting(&checked, changes, registered())));
        let state = script(case.get("state").expect("a change has a state"));
        tasks.push(("not yet done", expecting(&state, "r.rc != 0", registered())));
    }
    let condition = match kind {
        "keep" => keeps.into(),
        "refuse" => format!(
            "r is failed and {} in r.msg",
            json::dump(case.get("says").unwrap(), json::Style::default())
        ),
        _ => changes.to_owned(),
    };
    tasks.push(("run", expecting(task, &condition, registered())));
    tasks.extend(
        case.get("that")
            .map(|that| ("result", map! { "assert" => map! { "that" => that } })),
    );
    tasks.extend(case.get("state").map(|state| ("state", script(state))));
    tasks.push((
        "remember",
        map! { "set_fact" => map! { "result" => "{{ r }}" } },
    ));
    if kind == "change" {
        tasks.push(("second run", expecting(task, keeps, registered())));
    }
    tasks.push((
        "pass on",
        map! { "set_fact" => map! { "last" => "{{ result }}" } },
    ));
    tasks
}

/// Runs `cases/NAME.yml` on the hosts of a pattern.
#[track_caller]
pub fn run(lab: &Lab, hosts: &str, name: &str) {
    let path = format!(
        "{}/tests/it/system/cases/{name}.yml",
        env!("CARGO_MANIFEST_DIR")
    );
    let cases = yaml::parse_data(&fs::read_to_string(path).unwrap()).unwrap();
    let mut tasks = Vec::new();
    for (index, case) in cases.one_or_many().iter().enumerate() {
        for (step, mut task) in tasks_of(case) {
            task.insert("name", format!("{name} {}: {step}", index + 1));
            tasks.push(task);
        }
    }
    let play =
        map! { "hosts" => hosts, "become" => true, "gather_facts" => false, "tasks" => tasks };
    let playbook = json::dump(
        &vec![play].into(),
        json::Style {
            indent: Some(1),
            ..json::Style::default()
        },
    );
    lab.play(&playbook).succeeds().never_says(SECRET);
}
