//! The lab's own promises, on which the other tests rely.

use std::path::Path;
use std::process::Command;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;

use crate::support::{Lab, Run, wait_until};

#[test]
fn a_host_behind_a_bastion_is_reached_only_through_it() {
    let lab = Lab::start(&["gate", "inner:busybox,behind=gate"]);
    let inner = format!("ops@{}", lab.address("inner"));
    Run::of(lab.command("ssh").args([&inner, "true"]))
        .exits(255)
        .says("Network is unreachable");
    assert_eq!(lab.connections("inner"), 0);

    Run::of(
        lab.command("ssh")
            .args(["-J", "ops@gate", &inner, "sudo id"]),
    )
    .succeeds()
    .says("uid=0");
    assert_eq!((lab.connections("gate"), lab.connections("inner")), (1, 1));
    assert_eq!(lab.sudo_log("inner").lines().count(), 1);
}

#[test]
fn hosts_have_no_python_and_their_root_is_not_the_machines() {
    let lab = Lab::start(&["dash", "bash:bash", "busybox:busybox", "node:node"]);
    for (host, shell) in [
        ("dash", "dash"),
        ("bash", "bash"),
        ("busybox", "busybox"),
        ("node", "dash"),
    ] {
        assert!(lab.sh(host, "readlink /bin/sh").trim_end().ends_with(shell));
        assert_eq!(lab.sh(host, "command -v python3 || true"), "");
        let map = lab.sh(host, "cat /proc/self/uid_map");
        assert_eq!(
            map.split_whitespace().collect::<Vec<_>>(),
            ["0", "1900000000", "65536"]
        );
    }
}

#[test]
fn a_host_may_listen_on_another_port_and_lack_a_program() {
    let lab = Lab::start(&[
        "gate:port=2200",
        "inner:busybox,behind=gate,port=2222,without=tar",
    ]);
    lab.play("[{hosts: all, gather_facts: false, tasks: [{ping: }]}]")
        .succeeds();
    assert_eq!((lab.connections("gate"), lab.connections("inner")), (2, 1));
    assert!(
        lab.sh("inner", "ss -ltn || netstat -ltn")
            .contains(":2222 ")
    );
    assert!(lab.try_sh("inner", "test -e /bin/tar").code == Some(1));
}

#[test]
fn library_code_can_run_on_the_labs_network() {
    let lab = Lab::start(&["a"]);
    let greeting = lab.block_on(async || {
        let stream = TcpStream::connect((lab.address("a"), 22)).await.unwrap();
        BufReader::new(stream)
            .lines()
            .next_line()
            .await
            .unwrap()
            .unwrap()
    });
    assert!(greeting.starts_with("SSH-2.0-OpenSSH"), "{greeting}");
}

#[test]
fn a_reboot_keeps_the_disk_and_forgets_the_rest() {
    let lab = Lab::start(&["node:node"]);
    let boot = "cat /proc/sys/kernel/random/boot_id";
    let before = lab.sh("node", boot);
    lab.sh(
        "node",
        "touch /kept /run/lost; ip route add 10.99.0.0/16 dev eth0",
    );
    lab.try_sh("node", "systemctl reboot");
    wait_until(|| {
        let now = Run::of(lab.command("ssh").args(["ops@node", boot]));
        now.code == Some(0) && now.stdout != before
    });
    assert_eq!(
        lab.sh(
            "node",
            "test -e /kept; test ! -e /run/lost; ip route show 10.99.0.0/16"
        ),
        ""
    );
}

#[test]
fn a_lab_and_its_commands_end_when_its_owner_is_killed() {
    let mut owner = Command::new("sleep").arg("3600").spawn().unwrap();
    let lab = Lab::start(&["--owner", &owner.id().to_string(), "node:node"]);
    let mut command = lab.command("sh");
    let mut server = command
        .args(["-c", "touch started; exec sleep 3600"])
        .spawn()
        .unwrap();
    wait_until(|| lab.project.path("started").exists());
    let cgroups = lab.read("cgroups");

    owner.kill().unwrap();
    owner.wait().unwrap();
    wait_until(|| !lab.home().exists());
    assert_eq!(server.wait().unwrap().code(), None);
    assert!(
        cgroups.lines().all(|group| !Path::new(group).exists()),
        "{cgroups}"
    );
}
