//! Seeded playbooks: apply makes exactly the planned changes, and undo leaves each tree as it began.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{on_play, tree};
use crate::support::Lab;

const TASKS: usize = 14;

/// Few paths, so that tasks meet. `link` leads to a file and `way` to a folder, and `new` is missing.
const FILES: [&str; 9] = [
    "a", "b c", "link", "new", "d/a", "d/new", "way/a", "new/a", "d/e/a",
];
const FOLDERS: [&str; 6] = ["d", "d/e", "way", "new", "new/deep/er", "way/new"];

const START: &str = r#"mkdir -p d/e; printf 'one\ntwo\n' >a; printf one >'b c'; echo two >d/a; echo three >d/e/a
chmod 600 d/a; chown ops:ops 'b c' d/e; ln -s a link; ln -s d way; touch -d @1000000000 a 'b c' d/a d/e/a"#;

fn task(random: &mut Rng, root: &str) -> Value {
    let mut pick = |all: &[&'static str]| all[random.usize(..all.len())];
    let [file, other, folder] =
        [&FILES[..], &FILES, &FOLDERS].map(|all| format!("{root}/{}", pick(all)));
    let (word, mode) = (
        pick(&["one", "two", "four"]),
        pick(&["0600", "0755", "u+x", "g=r"]),
    );
    let (owner, kind) = (pick(&["ops", "root"]), pick(&["file", "folder"]));
    let any = if kind == "file" { &file } else { &folder };
    match random.u8(..17) {
        0 => json!({"copy": {"dest": file, "content": format!("{word}\n")}}),
        1 => {
            json!({"copy": {"dest": file, "content": word, "mode": mode, "owner": owner, "backup": true}})
        }
        2 => json!({"copy": {"dest": format!("{folder}/"), "src": "bundle/", "mode": "0640"}}),
        3 => json!({"copy": {"dest": format!("{folder}/"), "src": "bundle/a"}}),
        4 => json!({"template": {"dest": file, "src": "bundle/a", "follow": true}}),
        5 => json!({"lineinfile": {"path": file, "line": word}}),
        6 => {
            json!({"lineinfile": {"path": file, "line": "{{ item }}", "create": true}, "loop": [word, "five"]})
        }
        7 => json!({"blockinfile": {"path": file, "block": word}}),
        8 => json!({"replace": {"path": file, "regexp": word, "replace": "six"}}),
        9 => json!({"ini_file": {"path": file, "section": "s", "option": word, "value": "1"}}),
        10 => json!({"file": {"path": folder, "state": "directory", "mode": "0750"}}),
        11 => json!({"file": {"path": any, "state": "absent"}}),
        12 => json!({"file": {"path": any, "mode": mode, "owner": owner}}),
        13 if file.ends_with(&other[other.len() - 2..]) => json!({"stat": {"path": file}}),
        13 => {
            json!({"file": {"path": file, "src": other, "state": "link", "force": true, "follow": false}})
        }
        14 if folder.contains("way") => json!({"stat": {"path": folder}}),
        14 => {
            json!({"file": {"path": format!("{root}/way"), "src": folder, "state": "link", "follow": false}})
        }
        15 => {
            json!({"file": {"path": folder, "state": "directory", "recurse": true, "owner": owner, "follow": false}})
        }
        _ => json!({"file": {"path": file, "state": "touch"}}),
    }
}

fn check(hosts: &[&str], seeds: std::ops::Range<u64>) {
    let lab = Lab::start(hosts);
    let names = Vec::from_iter(hosts.iter().map(|spec| spec.split(':').next().unwrap()));
    let mut tasks = Vec::new();
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        for index in 0..TASKS {
            let mut task = task(&mut random, &format!("/srv/{seed}"));
            task["name"] = format!("{seed}.{index}").into();
            task["ignore_errors"] = true.into();
            tasks.push(task);
        }
    }
    let play = json!([{"hosts": "all", "become": true, "gather_facts": false, "tasks": tasks}]);
    (lab.project
        .write("play.yml", format!("{play:#}"))
        .write("bundle/a", "one\n"))
    .write("bundle/e/a", "seven\n");
    for host in &names {
        let (first, last) = (seeds.start, seeds.end - 1);
        lab.sh(
            host,
            &format!(
                "for n in $(seq {first} {last}); do mkdir -p /srv/$n; cd /srv/$n; {START}; done"
            ),
        );
    }
    let trees = || Vec::from_iter(names.iter().map(|host| tree(&lab, host, "/srv")));
    let before = trees();

    let plan = on_play(&lab, "plan", &["--json", "-o", "play.plan"]).succeeds();
    let plan: Value = serde_json::from_str(&plan.stdout).unwrap();
    let [shown, open] = ["tasks", "expected_unchanged"].map(|key| plan[key].as_array().unwrap());
    assert!(trees() == before, "the plan changed a host");
    let mut foreseen = BTreeSet::new();
    for task in shown.iter().filter(|task| task["changes"] != json!([])) {
        let hosts = task["hosts"].as_array().unwrap().iter();
        foreseen.extend(hosts.map(|host| (task["task"].to_string(), host.to_string())));
    }
    let run = lab
        .kspray(&["apply", "play.plan", "--output", "json"])
        .succeeds();
    let events = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let changed = events.filter(|event| event["status"] == "changed");
    let made = BTreeSet::from_iter(
        changed.map(|event| (event["task"].to_string(), event["host"].to_string())),
    );
    let said = |name: &str| {
        itertools::join(
            run.stdout
                .lines()
                .filter(|it| it.contains(name) && it.contains("msg")),
            "\n",
        )
    };
    let describe = |(name, host): &(String, String)| {
        let index = tasks
            .iter()
            .position(|task| task["name"] == name.trim_matches('"'))
            .unwrap();
        let so_far = itertools::join(&tasks[index - index % TASKS..=index], "\n");
        format!("{so_far}\ndiffers from its plan on {host}: {}", said(name))
    };
    // A circle of links, or a backup in a folder that is walked, leaves the rest of its case open.
    let number = |name: &str| {
        tasks
            .iter()
            .position(|task| task["name"] == name.trim_matches('"'))
            .unwrap()
    };
    let open = shown
        .iter()
        .filter(|task| task["verdict"] != "decided")
        .chain(open);
    let open = Vec::from_iter(open.map(|task| number(&task["task"].to_string())));
    assert!(open.len() < tasks.len() / 20, "{open:?}");
    let is_decided = |(name, _): &&(String, String)| {
        let own = number(name);
        open.iter()
            .all(|open| *open > own || open / TASKS != own / TASKS)
    };
    let differing = itertools::join(
        foreseen
            .symmetric_difference(&made)
            .filter(is_decided)
            .map(describe),
        "\n",
    );
    assert!(differing.is_empty(), "{differing}");
    assert!(made.len() > tasks.len() * names.len() / 3);

    lab.kspray(&["undo", "--yes"]).succeeds().says("; 0 cannot");
    for (before, after) in before.iter().zip(trees()) {
        let difference = similar::TextDiff::from_lines(before, &after);
        assert!(*before == after, "{}", difference.unified_diff());
    }
    for host in names {
        assert_eq!(
            lab.sh(host, "find /root /home /var/tmp -name '*kspray*'"),
            ""
        );
    }
}

#[test]
fn apply_and_undo_agree_with_the_plan() {
    check(&["dash", "busybox:busybox"], 0..12);
}

#[test]
#[ignore = "make test-full"]
fn apply_and_undo_agree_with_many_plans() {
    for first in (260..560).step_by(25) {
        check(&["bash:bash"], first..first + 25);
    }
}
