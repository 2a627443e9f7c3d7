//! The distribution's Vagrant, with a provider whose machines are a lab's hosts.

use super::Listing;
use crate::support::{KSPRAY, Lab, Run, tools};

const RECORD_ADDRESS: &str = "[{hosts: all, gather_facts: no, tasks: [{copy: {content: '{{ ip }} {{ group_names | join(\",\") }}', dest: /tmp/seen}}]}]";

fn start() -> Lab {
    tools::from_apt("vagrant");
    let lab = Lab::start(&["node-1", "node-2"]);
    lab.project
        .write(
            "vagrant-home/Vagrantfile",
            include_str!("../../inventory/lab_provider.rb"),
        )
        .write("play.yml", RECORD_ADDRESS);
    lab
}

/// Runs a command line on the lab's controller, where no proxy's address can be reached.
fn run(lab: &Lab, line: &str) -> Run {
    let mut command = lab.command("sh");
    command
        .args(["-c", line])
        .env("PATH", lab.project.path_with_links())
        .env("KSPRAY", KSPRAY);
    Run::of(
        command
            .env("VAGRANT_HOME", lab.project.path("vagrant-home"))
            .env("VAGRANT_CHECKPOINT_DISABLE", "1"),
    )
}

#[test]
#[ignore = "make test-full"]
fn the_vagrantfile_runs_kspray_on_its_machines() {
    let lab = start();
    lab.project
        .write(
            "vagrant/Vagrantfile",
            include_str!("../../../vagrant/Vagrantfile"),
        )
        .write(
            "vagrant/config.yaml",
            include_str!("../../../vagrant/config.yaml"),
        )
        .write(
            "vagrant/set-proxy.sh",
            include_str!("../../../vagrant/set-proxy.sh"),
        );
    run(&lab, "cd vagrant && vagrant validate")
        .succeeds()
        .says("validated successfully");
    run(&lab, "$KSPRAY inventory --list -i vagrant/")
        .succeeds()
        .says("vagrant up");
    lab.project.write("vagrant/config.local.yaml", "etcd: 2");
    run(&lab, "cd vagrant && vagrant validate")
        .exits(1)
        .says("odd number");

    lab.project.write(
        "vagrant/config.local.yaml",
        "{nodes: 2, box: null, control_plane_runs_pods: false, kspray_arguments: [../play.yml]}",
    );
    run(
        &lab,
        "cd vagrant && http_proxy=http://10.77.0.1:3128 no_proxy=example.org vagrant up",
    )
    .succeeds()
    .changes(1);
    assert_eq!(
        lab.sh("node-2", "cat /tmp/seen"),
        "192.168.56.12 k8s-cluster,k8s_cluster,kube-node,kube_node"
    );
    let environment = lab.sh("node-2", "cat /etc/environment");
    assert!(
        environment.contains("HTTP_PROXY=\"http://10.77.0.1:3128\""),
        "{environment}"
    );
    assert!(
        environment.contains("no_proxy=\"example.org,localhost,")
            && environment.contains(",192.168.56.11,"),
        "{environment}"
    );

    let listing = Listing::of(run(&lab, "$KSPRAY inventory --list -i vagrant/"));
    assert_eq!(
        listing.routes()[0],
        format!("node-1 ops@{} (192.168.56.11)", lab.address("node-1"))
    );
    assert_eq!(listing.members("etcd"), "node-1");
}

#[test]
#[ignore = "make test-full"]
fn vagrants_ansible_provisioner_drives_kspray() {
    let lab = start();
    lab.project.write(
        "Vagrantfile",
        r#"
Vagrant.configure("2") do |config|
  config.vm.define "node-1"
  config.vm.define "node-2" do |last|
    last.vm.provision "ansible" do |ansible|
      ansible.playbook = "play.yml"
      ansible.limit = "all"
      ansible.become = true
      ansible.groups = { "web" => ["node-1"], "site:children" => ["web"] }
      ansible.extra_vars = { ip: "it's given" }
    end
  end
end
"#,
    );
    run(&lab, "vagrant up")
        .succeeds()
        .counts("node-1", "changed=1")
        .counts("node-2", "changed=1");
    assert_eq!(
        lab.sh("node-1", "cat /tmp/seen; stat -c ' %U' /tmp/seen"),
        "it's given site,web root\n"
    );
}
