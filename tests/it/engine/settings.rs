use crate::support::{KSPRAY, Project, Run};

const VERSION: &str = "[{hosts: all, gather_facts: false, tasks: [{debug: {msg: 'core {{ ansible_version.minor }}'}}]}]";

#[test]
fn the_flag_wins_over_the_file() {
    let project = Project::new();
    project.write(
        "ansible.cfg",
        "\u{feff}[kspray]\r\nAnsible_Version: 2.18\r\n",
    );
    project.play(VERSION).succeeds().says("core 18");
    project
        .play_with(VERSION, &["--ansible-version", "2.19"])
        .succeeds()
        .says("core 19");
}

#[test]
fn an_unknown_setting_warns_and_a_wrong_one_is_refused() {
    let project = Project::new();
    project.write("ansible.cfg", "[defaults]\nno_such_setting = 1\n");
    project
        .play(VERSION)
        .succeeds()
        .says("no_such_setting")
        .says("ansible.cfg:2");
    project.write("ansible.cfg", "[defaults]\nforks = many\n");
    project.play(VERSION).exits(5).says("ansible.cfg:2");
}

#[test]
fn a_link_acts_as_the_program_of_its_name() {
    let project = Project::new();
    let link = project.path("ansible-playbook");
    std::os::unix::fs::symlink(KSPRAY, &link).unwrap();
    let run = |args: &[&str]| Run::of(project.command(link.to_str().unwrap()).args(args));
    run(&["--version"])
        .succeeds()
        .says("ansible-playbook [core 2.22.");
    run(&["-i", "localhost,"]).exits(2).says("PLAYBOOK");
}

#[test]
fn throttle_and_forks_keep_hosts_apart() {
    let alone = "shell: mkdir lock && sleep 0.05 && rmdir lock";
    let project = Project::new();
    project.write("hosts.ini", "h[1:4] ansible_connection=local\n");
    for (keywords, flags) in [
        ("throttle: 1", &[][..]),
        ("throttle: 1, strategy: free", &[]),
        ("name: forks", &["-f", "1"]),
    ] {
        project.write(
            "play.yml",
            format!("[{{hosts: all, gather_facts: false, {keywords}, tasks: [{{{alone}}}]}}]"),
        );
        project
            .kspray(&[&["run", "play.yml", "-i", "hosts.ini"], flags].concat())
            .succeeds();
    }
}

#[test]
fn under_free_a_host_does_not_wait_for_the_others() {
    let playbook = "
- hosts: all
  gather_facts: false
  strategy: free
  timeout: 120
  tasks:
    - {shell: 'until test -e done; do sleep 0.02; done', when: inventory_hostname == 'slow'}
    - shell: touch done
";
    let project = Project::new();
    project.write("play.yml", playbook);
    project
        .kspray(&["run", "play.yml", "-i", "slow,fast", "-c", "local"])
        .succeeds();
}
