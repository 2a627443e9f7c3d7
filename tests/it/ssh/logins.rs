//! Keys, certificates, agents and passwords.

use super::{PASSWORD, play_of};
use crate::support::Lab;

const WHO: &str = "shell: 'echo in as $(id -un)'";

#[test]
fn keys_of_every_kind_from_files_variables_and_the_agent() {
    let lab = Lab::start(&["a", "drop:busybox"]);
    let authorized = lab.here(
        "new() { name=$1; shift; ssh-keygen -q -N '' -C $name -f $name \"$@\"; }
        new rsa -t rsa -b 2048; new pem -t rsa -b 2048 -m PEM; new pkcs8 -t ecdsa -m PKCS8
        new p256 -t ecdsa; new p384 -t ecdsa -b 384; new p521 -t ecdsa -b 521
        new locked -t ed25519 -a 1 -N opensesame; new lockedpem -t rsa -b 2048 -m PEM -N opensesame
        new held -t ed25519; new heldrsa -t rsa -b 2048
        cat *.pub
        for name in ca stranger certified expired; do new $name -t ed25519; done
        new certifiedrsa -t rsa -b 2048
        ssh-keygen -q -s ca -I test -n ops certified.pub certifiedrsa.pub
        ssh-keygen -q -s ca -I test -n ops -V 20200101:20200102 expired.pub
        sed 's/$/\r/' p256 >'saved on windows'
        cp locked unopened; cp certified bare; cp certified-cert.pub elsewhere
        hold() { SSH_AUTH_SOCK=$PWD/$1; export SSH_AUTH_SOCK; ssh-agent -a $SSH_AUTH_SOCK >/dev/null; shift; ssh-add -q \"$@\"; }
        hold agent stranger held; hold rsa-agent heldrsa; hold cert-agent certified; rm held heldrsa",
    );
    for host in ["a", "drop"] {
        lab.put(host, "/home/ops/.ssh/authorized_keys", &authorized);
    }
    lab.put("a", "/etc/ssh/ca.pub", &lab.project.read("ca.pub"));
    lab.sshd(
        "a",
        2201,
        "-o TrustedUserCAKeys=/etc/ssh/ca.pub -o PasswordAuthentication=no",
    );
    let cases = [
        ("ansible_private_key_file: rsa", "in as ops"),
        (
            "ansible_private_key_file: rsa, ansible_host: drop, ansible_port: 22",
            "in as ops",
        ),
        (
            "ansible_private_key_file: p256, ansible_host: drop, ansible_port: 22",
            "in as ops",
        ),
        ("ansible_private_key_file: pem", "in as ops"),
        ("ansible_private_key_file: pkcs8", "in as ops"),
        ("ansible_private_key_file: p384", "in as ops"),
        ("ansible_private_key_file: p521", "in as ops"),
        ("ansible_private_key_file: saved on windows", "in as ops"),
        (
            "ansible_private_key: \"{{ lookup('file', 'p256') }}\"",
            "in as ops",
        ),
        (
            "ansible_private_key_file: locked, ansible_private_key_passphrase: opensesame",
            "in as ops",
        ),
        (
            "ansible_private_key_file: lockedpem, ansible_private_key_passphrase: opensesame",
            "in as ops",
        ),
        ("ansible_private_key_file: certified", "in as ops"),
        ("ansible_private_key_file: certifiedrsa", "in as ops"),
        (
            "ansible_ssh_args: -i bare -o CertificateFile=elsewhere",
            "in as ops",
        ),
        ("ansible_ssh_args: -o IdentityAgent=agent", "in as ops"),
        ("ansible_ssh_agent: agent", "in as ops"),
        ("ansible_ssh_args: -o IdentityAgent=rsa-agent", "in as ops"),
        ("ansible_ssh_args: -o IdentityAgent=cert-agent", "in as ops"),
        (
            "ansible_ssh_args: -o IdentityAgent=agent -o IdentitiesOnly=yes -i held.pub",
            "in as ops",
        ),
        (
            "ansible_ssh_args: -o IdentityAgent=agent -o IdentitiesOnly=yes -i stranger",
            "permission denied",
        ),
        (
            "ansible_private_key_file: stranger",
            "ops@a:2201: permission denied: tried stranger",
        ),
        (
            "ansible_private_key_file: expired",
            "permission denied: tried expired with its certificate",
        ),
        ("ansible_private_key_file: unopened", "needs its passphrase"),
        ("ansible_private_key_file: missing", "cannot read missing"),
        (
            "ansible_private_key_file: cases.yml",
            "is not a private key",
        ),
    ];
    lab.cases("ansible_host: a, ansible_port: 2201", WHO, &cases)
        .never_says("opensesame")
        .never_says("PRIVATE KEY");

    lab.cases(
        "ansible_host: a",
        "shell: 'ssh-add -l 2>&1 || true'",
        &[
            (
                "ansible_ssh_args: -o IdentityAgent=agent -o ForwardAgent=yes",
                "held (ED25519)",
            ),
            (
                "ansible_ssh_args: -o IdentityAgent=agent",
                "Could not open a connection",
            ),
        ],
    );
}

#[test]
fn passwords_and_keyboard_interactive_logins() {
    let lab = Lab::start(&["a"]);
    lab.add_users("a", "ann bob");
    lab.sshd("a", 2201, "-o PubkeyAuthentication=no");
    lab.sshd("a", 2202, "-o PubkeyAuthentication=no -o PasswordAuthentication=no -o KbdInteractiveAuthentication=yes");
    lab.sshd("a", 2203, "-o AuthenticationMethods=publickey,keyboard-interactive -o KbdInteractiveAuthentication=yes");
    lab.sshd(
        "a",
        2204,
        "-o PubkeyAuthentication=no -o KbdInteractiveAuthentication=yes",
    );
    lab.cases(
        "ansible_host: a, ansible_user: ann, ansible_password: '{{ password }}'",
        WHO,
        &[
            ("ansible_port: 2201", "in as ann"),
            ("ansible_port: 2202", "in as ann"),
            ("ansible_port: 2203", "in as ann"),
            (
                "ansible_port: 2204, ansible_user: bob, ansible_password: mistaken",
                "permission denied",
            ),
            (
                "ansible_port: 2202, ansible_password: mistaken",
                "permission denied",
            ),
            (
                "ansible_port: 2201, ansible_password: ''",
                "permission denied",
            ),
            (
                "ansible_port: 2201, ansible_connection: openssh",
                "cannot be passed to the system's ssh",
            ),
        ],
    )
    .never_says(PASSWORD)
    .never_says("mistaken");
    assert_eq!(
        lab.sshd_log("a").matches("for bob from").count(),
        1,
        "a wrong password is tried once"
    );

    lab.project.write("secret", format!("{PASSWORD}\r\n"));
    let flags = [
        "-e",
        "ansible_user=ann ansible_port=2201",
        "--connection-password-file",
        "secret",
    ];
    lab.play_with(&play_of("ping: {}"), &flags).succeeds();
}

#[test]
fn a_passphrase_and_a_bastions_password_are_each_asked_for_once() {
    let lab = Lab::start(&["gate", "a:behind=gate", "b:busybox,behind=gate"]);
    lab.add_users("gate", "ops");
    lab.sh("gate", "rm /home/ops/.ssh/authorized_keys");
    lab.here("ssh-keygen -q -p -a 1 -N opensesame -f ~/.ssh/id_ed25519");
    let mut terminal = lab.on_terminal("exec a,b -i inventory.yaml -m ping");
    terminal
        .awaits("(ops@10.77.0.11:22) Password: ")
        .types(&format!("{PASSWORD}\n"));
    terminal.awaits("Passphrase for ").types("mistaken\n");
    terminal.awaits("Passphrase for ").types("opensesame\n");
    let run = terminal.ends().succeeds();
    assert_eq!(run.stdout.matches("Password: ").count(), 1, "{run}");
    assert_eq!(lab.connections("gate"), 1);
}
