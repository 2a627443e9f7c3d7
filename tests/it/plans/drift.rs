//! `drift` tells clean, drifted and unknown hosts apart.

use serde_json::Value;

use super::{on_play, write_play};
use crate::support::Lab;

#[test]
fn each_state_has_its_exit_code_and_metric() {
    let lab = Lab::start(&["a", "b"]);
    write_play(
        &lab,
        "tasks:
- {command: uname, changed_when: false}
- {name: conf, copy: {dest: /srv/conf, content: x}, notify: tell}
- {name: script, command: 'true', when: runs | default(false) | bool}
handlers: [{name: tell, command: 'true'}]",
    );
    on_play(&lab, "run", &[]).succeeds();
    on_play(&lab, "drift", &[])
        .succeeds()
        .says("Drift: 2 clean, 0 drifted, 0 unknown.");
    on_play(&lab, "drift", &["-e", "runs=true"])
        .exits(11)
        .says("? script (play.yml:7:6): it is a command");
    on_play(&lab, "drift", &["-e", "ansible_port=1"])
        .exits(11)
        .says("0 clean, 0 drifted, 2 unknown");

    lab.sh("b", "echo y >/srv/conf");
    let run = on_play(&lab, "drift", &["--json", "--prometheus", "drift.prom"]).exits(10);
    let hosts = &serde_json::from_str::<Value>(&run.stdout).unwrap()["hosts"];
    assert_eq!(
        [&hosts["a"]["state"], &hosts["b"]["state"]],
        ["clean", "drifted"]
    );
    assert_eq!(hosts["b"]["drifted"][0]["details"][0], "rewrite /srv/conf");
    let metrics = lab.project.read("drift.prom");
    assert!(
        metrics
            .contains("kspray_drift_state{playbook=\"play.yml\",host=\"b\",state=\"drifted\"} 1\n"),
        "{metrics}"
    );
    assert!(metrics.contains("kspray_drift_tasks{playbook=\"play.yml\",host=\"a\"} 0\n"));
    assert_eq!(lab.sh("b", "cat /srv/conf"), "y\n");
}
