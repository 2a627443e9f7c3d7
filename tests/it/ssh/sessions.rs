//! One connection, one shell and one round trip, on each kind of host.

use super::play_of;
use crate::support::{Lab, Run};

const HOSTS: [&str; 3] = ["dash", "bash", "busybox"];

fn three_shells() -> Lab {
    Lab::start(&[
        "dash",
        "bash:bash,behind=dash",
        "busybox:busybox,behind=dash",
    ])
}

/// From the table of `--profile`.
fn round_trips(run: &Run, host: &str) -> usize {
    let rows = run
        .stdout
        .lines()
        .filter(|line| line.trim().starts_with(host));
    let mut counts = rows.flat_map(str::split_whitespace);
    let count = counts.find_map(|count| count.strip_prefix("round_trips=")?.parse().ok());
    count.unwrap_or_else(|| panic!("no profile of {host}\n{run}"))
}

#[test]
fn a_run_costs_one_login_one_sudo_and_one_round_trip_for_each_unchanged_task() {
    let lab = three_shells();
    lab.project.write("motd.j2", "{{ inventory_hostname }}\n");
    let tasks = [
        "{file: {path: /srv/app, state: directory, mode: '750'}}",
        "{copy: {content: hi, dest: /srv/app/hi, owner: ops}}",
        "{template: {src: motd.j2, dest: /srv/app/motd}}",
        "{lineinfile: {path: /srv/app/list, line: one, create: true}}",
        "{command: id -u, register: id, changed_when: false, failed_when: id.stdout != '0'}",
    ];
    let play = play_of(&tasks.join(","));
    lab.play_with(&play, &["--become"]).succeeds().changes(4);
    // The bastion is also a host, and has one more connection for all behind it.
    assert_eq!(HOSTS.map(|host| lab.connections(host)), [2, 1, 1]);
    assert_eq!(HOSTS.map(|host| lab.sudo_log(host).lines().count()), [1; 3]);

    let again = lab
        .play_with(&play, &["--become", "--profile"])
        .succeeds()
        .changes(0);
    for host in HOSTS {
        assert!(
            (1..=tasks.len()).contains(&round_trips(&again, host)),
            "{again}"
        );
    }
}

#[test]
fn banners_profiles_daemons_and_any_bytes_leave_the_session_whole() {
    let lab = three_shells();
    lab.put(
        "bash",
        "/home/ops/.bashrc",
        "echo Welcome; printf 'no newline: ' >&2; cd /tmp",
    );
    let mut noise = vec![0; 5_000_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    lab.project.write("noise", &noise);
    let play = play_of(
        r#"{shell: "(until [ -e /tmp/noise ]; do sleep 0.1; done; yes) & (sleep 600 >/dev/null 2>&1 &)"},
        {copy: {src: noise, dest: /tmp/noise}},
        {fetch: {src: /tmp/noise, dest: "back/{{ inventory_hostname }}", flat: true}},
        {shell: {cmd: "cat; echo err >&2; exit 3", stdin: in}, register: it,
         failed_when: "[it.stdout, it.stderr, it.rc] != ['in', 'err', 3]"},
        {shell: "sh -c 'kill -INT $$; echo ignored'", register: it, failed_when: it.stdout != ''},
        {raw: echo raw, register: it, failed_when: "'raw' not in it.stdout"},
        {shell: "ps -e -o args | grep -c '^sleep 60[0]'"}"#,
    );
    lab.play(&play).succeeds();
    for host in HOSTS {
        assert!(
            std::fs::read(lab.project.path(&format!("back/{host}"))).unwrap() == noise,
            "{host}"
        );
    }
}

#[test]
fn resetting_the_connection_gives_the_users_new_groups() {
    let lab = Lab::start(&["a"]);
    for (group, connection) in [("adm", "ssh"), ("staff", "openssh")] {
        let play = play_of(&format!(
            "{{command: 'true'}}, {{command: usermod -aG {group} ops, become: true}},
            {{command: id -nG, register: before}}, {{meta: reset_connection}}, {{command: id -nG, register: after}},
            {{assert: {{that: [\"'{group}' not in before.stdout\", \"'{group}' in after.stdout\"]}}}}"
        ));
        lab.play_with(&play, &["-c", connection]).succeeds();
    }
}

#[test]
fn sessions_start_on_dropbear_while_others_end() {
    let lab = Lab::start(&["a:busybox"]);
    lab.project.write("many.ini", "web[1:20]");
    let task = "{raw: echo ran >>/tmp/ran, delegate_to: a, remote_user: ops}";
    lab.project.write("many.yml", play_of(task));
    for flag in ["-v", "--become"] {
        lab.kspray(&["run", "many.yml", "-i", "many.ini", flag])
            .succeeds();
    }
    assert_eq!(lab.sh("a", "cat /tmp/ran").lines().count(), 40);
}

#[test]
fn many_hosts_can_delegate_to_one_within_its_session_limit() {
    let lab = Lab::start(&["a"]);
    lab.sshd("a", 2201, "-o MaxSessions=1");
    let inventory = "[web]\nweb[1:30]\n[others]\nstock ansible_host=a\nstrict ansible_host=a ansible_port=2201\n[all:vars]\nansible_user=ops";
    let play = "[{hosts: web, gather_facts: false, tasks: [
        {command: sleep 0.1, delegate_to: stock}, {command: id, delegate_to: stock, become: true}]}]";
    lab.project
        .write("many.ini", inventory)
        .write("many.yml", play);
    lab.kspray(&["run", "many.yml", "-i", "many.ini"])
        .succeeds()
        .changes(2);
    assert_eq!(lab.connections("a"), 1);
    lab.project
        .write("many.yml", play.replace("stock", "strict"));
    lab.kspray(&["run", "many.yml", "-i", "many.ini"])
        .succeeds()
        .changes(2);
}

#[test]
fn a_task_sees_the_login_as_earlier_tasks_have_left_it() {
    let lab = Lab::start(&["dash", "bash:bash"]);
    let sees = |script: &str, wanted: &str| {
        format!(
            "{{shell: '{script}', become_user: app, register: seen, failed_when: seen.stdout != '{wanted}'}}"
        )
    };
    let as_root = |script: &str| format!("{{shell: '{script}', become_user: root}}");
    let tasks = [
        as_root(
            "useradd -m app; groupadd media; echo session required pam_env.so >>/etc/pam.d/sudo; echo STAGE=old >/root/older",
        ),
        sees("id -Gn", "app"),
        as_root("usermod -aG media app"),
        sees("id -Gn", "app media"),
        "{pam_limits: {domain: app, limit_type: soft, limit_item: nofile, value: '777'}}".into(),
        sees("ulimit -Sn", "777"),
        "{lineinfile: {path: /etc/environment, line: STAGE=new, create: true}}".into(),
        as_root("test $STAGE = new && mv /root/older /etc/environment"),
        as_root("test $STAGE = old"),
        sees("echo $STAGE", "old"),
        as_root("userdel app"),
    ];
    lab.play_with(&play_of(&tasks.join(",")), &["--become"])
        .succeeds();
}
