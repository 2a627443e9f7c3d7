//! Clusters of one node.

use std::process::Stdio;

use super::{KUBECTL, ONE_HOST, edit_spec, eventually, extend_spec};
use crate::support::{KSPRAY, Lab, Run, tools};

const MOTO: &str = "http://127.0.0.1:5055";

fn run(lab: &Lab, environment: &[&str], more: &[&str]) -> Run {
    let mut command = lab.command("env");
    command
        .args(environment)
        .args([KSPRAY, "run", "-i", "inventory.yaml", "-i", "groups.ini"]);
    Run::of(command.args(more))
}

#[test]
#[ignore = "make test-full"]
fn ipv6_alone_with_an_external_etcd() {
    let Some(lab) = Lab::with_mirror(&["n:node"]) else {
        return;
    };
    lab.sh(
        "n",
        "curl -fsS http://10.77.0.1/github.com/etcd-io/etcd/releases/download/v3.5.30/etcd-v3.5.30-linux-amd64.tar.gz | tar -xz --no-same-owner --strip-components 1 -C /opt
         cd /opt
         openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=theirs -keyout ca.key -out ca.crt
         for name in server client; do
             openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=$name -keyout $name.key -out $name.crt -CA ca.crt -CAkey ca.key \\
                 -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:::1
         done
         systemd-run --same-dir /opt/etcd --data-dir /srv/theirs --listen-client-urls https://[::1]:2379 --advertise-client-urls https://[::1]:2379 \\
             --cert-file server.crt --key-file server.key --client-cert-auth --trusted-ca-file ca.crt",
    );
    for name in ["ca.crt", "client.crt", "client.key"] {
        lab.project
            .write(name, lab.sh("n", &format!("cat /opt/{name}")));
    }
    lab.project
        .write("groups.ini", "[kube-master]\nn\n[kube-node]\nn\n");
    edit_spec(
        &lab,
        "networking:\n",
        "networking:\n  machineNetwork: [{cidr: 'fd00:77::/64'}]\n",
    );
    extend_spec(
        &lab,
        "etcd: {external: {endpoints: 'https://[::1]:2379', ca: {file: ca.crt}, cert: {file: client.crt}, key: {file: client.key}}}\napiServer: {endpoint: 'n:6443'}\n",
    );
    run(&lab, &[], &["--diff", "-vv"])
        .succeeds()
        .never_says("PRIVATE KEY");

    assert!(
        lab.sh("n", "cd /opt; ./etcdctl --endpoints https://[::1]:2379 --cacert ca.crt --cert client.crt --key client.key get --keys-only /registry/minions/n")
            .contains("minions")
    );
    let pods = lab.sh("n", &format!("{KUBECTL} get pods -A -o wide"));
    assert!(
        pods.contains("fd00:10:244:") && !pods.contains("10.77."),
        "{pods}"
    );
    assert!(
        lab.project
            .read(".kspray/admin.conf")
            .contains("https://n:6443")
    );
    run(&lab, &[], &[]).succeeds().changes(0);
}

/// moto checks signatures and policies once the calls that set its first user up are done.
#[test]
#[ignore = "make test-full"]
fn one_host_on_aws_with_minted_credentials() {
    let Some(lab) = Lab::with_mirror(&["n:node"]) else {
        return;
    };
    let path = format!("PATH={}", tools::from_pip("moto_server", "moto[server]"));
    let mut moto = lab.command("env");
    moto.args([
        &path,
        "INITIAL_NO_AUTH_ACTION_COUNT=3",
        "moto_server",
        "--host",
        "127.0.0.1",
        "--port",
        "5055",
    ]);
    let mut moto = moto
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let call = |login: &str, service: &str, form: &str| {
        let mut curl = lab.command("curl");
        curl.args([
            "-sS",
            "--retry",
            "300",
            "--retry-delay",
            "1",
            "--retry-connrefused",
            "--user",
            login,
            "--data",
            form,
            MOTO,
        ]);
        Run::of(curl.args(["--aws-sigv4", &format!("aws:amz:us-east-1:{service}")]))
            .succeeds()
            .stdout
    };
    let iam =
        |login: &str, form: &str| call(login, "iam", &format!("Version=2010-05-08&Action={form}"));
    let everything =
        r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}"#;
    iam("none:none", "CreateUser&UserName=admin");
    iam(
        "none:none",
        &format!("PutUserPolicy&UserName=admin&PolicyName=all&PolicyDocument={everything}"),
    );
    let key = iam("none:none", "CreateAccessKey&UserName=admin");
    let element = |name: &str| {
        key.split(&format!("<{name}>"))
            .nth(1)
            .unwrap()
            .split('<')
            .next()
            .unwrap()
    };
    let (id, secret) = (element("AccessKeyId"), element("SecretAccessKey"));
    let environment = [
        format!("AWS_ENDPOINT_URL={MOTO}"),
        format!("AWS_ACCESS_KEY_ID={id}"),
        format!("AWS_SECRET_ACCESS_KEY={secret}"),
    ];
    let environment = environment.each_ref().map(String::as_str);

    // The controller's own image is not in the lab, so no cloud ever frees the node for pods.
    lab.project.write("groups.ini", ONE_HOST);
    extend_spec(
        &lab,
        "credentialsMode: Mint\nplatform: {aws: {region: eu-west-1, cloudController: {image: busybox}}}\nbootstrapInPlace: {}\n",
    );
    let unchecked = ["--skip-tags", "health", "--diff"];
    run(&lab, &environment[..1], &unchecked)
        .exits(2)
        .says("AWS_ACCESS_KEY_ID")
        .says("no host was changed");
    run(&lab, &environment, &unchecked)
        .succeeds()
        .never_says(secret);

    let stored = || {
        let template = r#"{{.data.AWS_ACCESS_KEY_ID | base64decode}}:{{.data.AWS_SECRET_ACCESS_KEY | base64decode}}"#;
        lab.sh(
            "n",
            &format!(
                "{KUBECTL} get secret -n kube-system cloud-credentials -o 'go-template={template}'"
            ),
        )
    };
    let minted = stored();
    assert!(!minted.contains(id));
    assert!(
        call(
            &minted,
            "ec2",
            "Version=2016-11-15&Action=DescribeInstances"
        )
        .contains("DescribeInstancesResponse")
    );
    assert!(iam(&minted, "CreateUser&UserName=more").contains("AccessDenied"));
    run(&lab, &environment[..1], &unchecked)
        .succeeds()
        .changes(0);

    lab.sh(
        "n",
        &format!("{KUBECTL} taint node n node.cloudprovider.kubernetes.io/uninitialized-"),
    );
    eventually(
        &lab,
        "n",
        &format!("{KUBECTL} rollout status -n kube-system deployment/coredns"),
    );

    edit_spec(&lab, "Mint", "Passthrough");
    run(&lab, &environment, &[]).succeeds();
    assert_eq!(stored(), format!("{id}:{secret}"));
    edit_spec(&lab, "Passthrough", "Manual");
    lab.sh(
        "n",
        &format!("{KUBECTL} delete secret -n kube-system cloud-credentials"),
    );
    run(&lab, &environment, &[])
        .succeeds()
        .says("Nodes take no pods until you create this Secret")
        .says("<secretAccessKey>")
        .never_says(secret);
    let secrets = lab.sh("n", &format!("{KUBECTL} get secrets -n kube-system"));
    assert!(!secrets.contains("cloud-credentials"), "{secrets}");

    drop(lab);
    moto.wait().unwrap();
}
