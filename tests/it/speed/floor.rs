//! The split that `--profile` shows. A sleep has a least length, so only that is asserted.

use crate::support::{Project, Run};

fn seconds(run: &Run, row: &str) -> f64 {
    let line = run.stdout.lines().find(|line| line.contains(row));
    let number = line.and_then(|line| line.split_whitespace().next());
    number.expect(row).parse().unwrap()
}

#[test]
fn the_floor_follows_the_slowest_host_of_each_task() {
    let project = Project::new();
    project.write("hosts.ini", "a\nb\n[all:vars]\nansible_connection=local");
    let profile = |tasks: &str| {
        project.write(
            "play.yml",
            format!("[{{hosts: all, gather_facts: no, tasks: [{tasks}]}}]"),
        );
        (project.kspray(&["run", "play.yml", "-i", "hosts.ini", "--profile"])).succeeds()
    };
    let run = profile(
        "{command: sleep 0.2, when: inventory_hostname == 'a'},
         {command: sleep 0.3, when: inventory_hostname == 'b'},
         {stat: {path: /}, loop: [1, 2], loop_control: {pause: 0.1}}",
    );
    assert!(seconds(&run, "s    commands") >= 0.5);
    assert!(seconds(&run, "s    waits and pauses") >= 0.1);
    assert!(seconds(&run, "s  the floor") >= 0.6);
    assert_eq!(seconds(&run, "s    package managers"), 0.0);

    let run = profile("{stat: {path: /}}, {command: 'false', args: {creates: /}}");
    assert_eq!(seconds(&run, "s  the floor"), 0.0);
}
