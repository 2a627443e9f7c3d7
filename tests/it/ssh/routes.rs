//! Bastions and proxies. No host behind one can be reached in any other way.

use super::{TOOLS, play_of};
use crate::support::Lab;

const NAME: &str = "shell: 'echo at $(cat /etc/hostname)'";

#[test]
fn jumps_commands_and_proxies_lead_to_a_private_host() {
    let lab = Lab::start(&[
        &format!("gate:{TOOLS}"),
        "mid:behind=gate",
        "far:busybox,behind=mid",
        "end:behind=mid",
    ]);
    lab.put(
        "gate",
        "/etc/proxy.conf",
        "Port 3128\nConnectPort 22\nBasicAuth ann hunter-22\n",
    );
    lab.serve("gate", 3128, "tinyproxy -d -c /etc/proxy.conf");
    lab.serve("gate", 1080, "microsocks -p 1080");
    lab.serve("gate", 1081, "microsocks -p 1081 -u ann -P hunter@22");
    lab.sshd("gate", 2201, "-o AllowTcpForwarding=no");
    lab.sshd("gate", 2202, "-o MaxSessions=0");
    lab.project.write(
        "config",
        "Include config.d/*\nMatch host 10.79.0.14\n  ProxyJump middle\nHost way-in\n  HostName gate\nHost *\n  User ops\n",
    );
    lab.here("mv config ~/.ssh; mkdir ~/.ssh/config.d; cd ~/.ssh/config.d
        printf '%s\\n' 'Host middle' 'HostName 10.78.0.12' 'ProxyCommand ssh -q -W %h:%p way-in' >middle");
    let run = lab.cases(
        "ansible_host: 10.78.0.12, ansible_ssh_common_args: '{{ way | default(\"\") }}'",
        NAME,
        &[
            ("way: -o ProxyJump=ops@gate", "at mid"),
            ("way: '-J ops@[fd00:77::11]:22', ansible_host: 'fd00:78::12'", "at mid"),
            ("way: '-J ssh://ops@gate:2202'", "at mid"),
            ("way: '-J ops@gate,ops@10.78.0.12', ansible_host: 10.79.0.13", "at far"),
            ("ansible_host: 10.79.0.14", "at end"),
            ("ansible_host: middle", "at mid"),
            ("way: '-o ProxyCommand=\"ssh -W %h:%p -q ops@gate\"'", "at mid"),
            ("way: '-o ProxyCommand=\"ssh ops@gate nc %h %p\"'", "at mid"),
            ("way: -J ops@gate, ansible_connection: openssh", "at mid"),
            ("kspray_ssh_proxy: 'http://ann:hunter-22@gate:3128'", "at mid"),
            ("kspray_ssh_proxy: 'http://ann:hunter-22@gate:3128', way: -J ops@10.78.0.12, ansible_host: 10.79.0.13", "at far"),
            ("kspray_ssh_proxy: 'socks5://gate'", "at mid"),
            ("kspray_ssh_proxy: 'socks5://ann:hunter%4022@gate:1081'", "at mid"),
            ("way: -o BindAddress=10.77.0.1, ansible_host: gate", "at gate"),
            ("way: -o ProxyJump=, ansible_host: gate", "at gate"),
            ("way: -o ProxyJump=, ansible_host: gate, ansible_connection: openssh", "at gate"),
            // glibc has an "is" between these halves, and musl none.
            ("way: ''", "cannot connect to ops@10.78.0.12:22: Network"),
            ("way: ''", "unreachable (os error 101)"),
            ("ansible_connection: openssh", "ssh failed: ssh: connect to host 10.78.0.12 port 22: Network is unreachable"),
            ("ansible_connection: openssh, ansible_ssh_executable: no-ssh", "no-ssh"),
            ("way: '-J ops@gate:2209'", "cannot connect to ops@gate:2209: connection refused"),
            ("way: -J nobody@gate", "cannot connect to nobody@gate:22: permission denied"),
            ("way: '-J ops@gate:2201'", "ops@gate:2201 may not forward to 10.78.0.12:22"),
            ("way: -J ops@gate, ansible_port: 2209", "ops@gate:22 cannot connect to 10.78.0.12:2209"),
            ("way: -J ops@gate, ansible_user: nobody", "nobody@10.78.0.12:22 through ops@gate:22: permission denied"),
            ("way: -o ProxyCommand=no-such-program", "no-such-program: not found"),
            ("way: -o ProxyCommand=ssh -W %h:%p gate stray", "is not an option"),
            ("way: -o ProxyJmp=gate", "`ProxyJmp` is unknown"),
            ("kspray_ssh_proxy: 'http://gate:3128'", "the proxy gate:3128: it answered `HTTP/1.0 407"),
            ("kspray_ssh_proxy: 'http://ann:hunter-22@gate:3128', ansible_port: 2209", " 403 "),
            ("kspray_ssh_proxy: 'socks5://gate:1081'", "it wants a login"),
            ("kspray_ssh_proxy: 'socks5://ann:mistaken@gate:1081'", "it refused the user and password"),
            ("kspray_ssh_proxy: 'gate:1080'", "the SSH proxy must be"),
        ],
    );
    run.never_says("hunter")
        .never_says("mistaken")
        .says("`BindAddress` are reached through the system's ssh");
}

#[test]
fn hosts_share_one_login_to_their_bastion_even_if_it_is_refused() {
    let lab = Lab::start(&["gate", "inner:behind=gate"]);
    let run = |arguments: &str| {
        let variables = format!(
            "ansible_host=10.78.0.12\nansible_user=ops\nansible_ssh_common_args={arguments}"
        );
        lab.project
            .write("many.ini", format!("web[1:15]\n[all:vars]\n{variables}"));
        lab.kspray(&["exec", "all", "-i", "many.ini", "-m", "ping"])
    };
    run("-o ProxyCommand=\"ssh -W %h:%p ops@gate\"").succeeds();
    assert_eq!((lab.connections("gate"), lab.connections("inner")), (1, 15));
    run("-J nobody@gate")
        .exits(4)
        .says("it is the bastion on the way to ops@10.78.0.12:22");
    assert_eq!(lab.connections("gate"), 2);
    assert!(!lab.sshd_log("inner").contains("MaxStartups"));
}

#[test]
fn the_bastion_group_leads_to_a_clusters_other_hosts() {
    let lab = Lab::start(&["gate", "inner:behind=gate"]);
    let hosts = "[bastion]\njump ansible_host=gate\n[all:vars]\nansible_user=ops\n[GROUP]\nnode ansible_host=10.78.0.12";
    lab.project
        .write("cluster.ini", hosts.replace("GROUP", "kube-master"))
        .write("web.ini", hosts.replace("GROUP", "web"));
    for connection in ["ssh", "openssh"] {
        lab.kspray(&[
            "ssh",
            "-i",
            "cluster.ini",
            "-c",
            connection,
            "node",
            "hostname",
        ])
        .succeeds()
        .says("inner");
    }
    lab.kspray(&["ssh", "-i", "web.ini", "node", "hostname"])
        .exits(255)
        .says("Network")
        .says("unreachable (os error 101)")
        .says("a private one needs a bastion");
}

#[test]
#[ignore = "make test-full"]
fn two_hundred_hosts_go_through_one_stock_bastion() {
    let hosts = Vec::from_iter((1..=200).map(|number| format!("h{number}:behind=gate")));
    let lab = Lab::start(&Vec::from_iter(
        ["gate"].into_iter().chain(hosts.iter().map(String::as_str)),
    ));
    let play = play_of(
        "{copy: {content: '{{ inventory_hostname }}', dest: /etc/name}}, {shell: '[ $(cat /etc/name) = $(hostname) ]'}",
    );
    let run = lab
        .play_with(&play, &["--become", "--limit", "h*"])
        .succeeds()
        .changes(2);
    assert_eq!(run.recaps().len(), 200);
    assert_eq!(lab.connections("gate"), 1);
    assert!((1..=200).all(|number| lab.connections(&format!("h{number}")) == 1));

    lab.play_with(
        &play_of("ping: {}"),
        &["-c", "openssh", "--limit", "h1?,h2?,h3?,h4?"],
    )
    .succeeds();
    assert!(!lab.sshd_log("gate").contains("MaxStartups"));
}
