//! Terraform's state, with attributes as the providers document them.

use serde_json::{Value, json};

use super::{Listing, list};
use crate::support::{KSPRAY, Project, Run, http};

fn resource(kind: &str, instances: &[Value]) -> Value {
    let instances = instances.iter().enumerate();
    let instances: Vec<_> = instances.map(|(index, values)| json!({"index_key": index, "schema_version": 0, "attributes": values})).collect();
    let provider = "provider[\"example.org/test/cloud\"]";
    json!({"module": "module.site.module.nodes[\"a\"]", "mode": "managed", "type": kind, "name": "this", "provider": provider, "instances": instances})
}

fn state(resources: &[Value]) -> String {
    json!({"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "test", "outputs": {}, "resources": resources}).to_string()
}

fn read(resources: &[Value]) -> Run {
    list(
        Project::new().write("terraform.tfstate", state(resources)),
        "terraform.tfstate",
    )
}

fn server(name: &str, number: u8, groups: &str) -> Value {
    let address = format!("10.0.0.{number}");
    json!({
        "id": format!("id-{name}"), "name": name, "access_ip_v4": address, "user_data": "hunter2",
        "network": [{"fixed_ip_v4": address, "fixed_ip_v6": "", "port": format!("port-{name}")}],
        "metadata": {"kubespray_groups": groups, "ssh_user": "core"},
    })
}

fn servers(instances: &[Value]) -> Value {
    resource("openstack_compute_instance_v2", instances)
}

#[test]
fn floating_addresses_stand_in_the_instance_or_in_an_association() {
    let mut inside = server("w-inside", 5, "kube-node");
    inside["access_ip_v4"] = "203.0.113.5".into();
    let run = read(&[
        servers(&[
            server("c-hidden", 1, "etcd,kube-master"),
            server("c-instance", 2, "etcd,kube-master"),
            server("c-port", 3, "etcd,kube-master"),
            server("w-hidden", 4, "kube-node"),
            inside,
            server("w-port", 6, "kube-node"),
        ]),
        resource(
            "openstack_compute_floatingip_associate_v2",
            &[json!({"floating_ip": "203.0.113.2", "instance_id": "id-c-instance"})],
        ),
        resource(
            "openstack_networking_floatingip_associate_v2",
            &[json!({"floating_ip": "203.0.113.3", "port_id": "port-c-port"})],
        ),
        resource(
            "openstack_networking_floatingip_v2",
            &[
                json!({"address": "203.0.113.6", "port_id": "port-w-port"}),
                json!({"address": "203.0.113.9", "port_id": ""}),
            ],
        ),
    ]);
    let listing = Listing::of(run.never_says("hunter2"));
    assert_eq!(
        listing.routes(),
        [
            "c-hidden core@10.0.0.1 (10.0.0.1) via 203.0.113.2",
            "c-instance core@203.0.113.2 (10.0.0.2)",
            "c-port core@203.0.113.3 (10.0.0.3)",
            "w-hidden core@10.0.0.4 (10.0.0.4) via 203.0.113.2",
            "w-inside core@203.0.113.5 (10.0.0.5)",
            "w-port core@203.0.113.6 (10.0.0.6)",
        ]
    );
    assert_eq!(listing.members("etcd"), "c-hidden c-instance c-port");
}

#[test]
fn aws_and_azure_instances_are_read() {
    let aws = |name: &str, number: u8, groups: &str| json!({"id": format!("i-{number}"), "private_ip": format!("10.0.0.{number}"), "public_ip": "", "tags": {"Name": name, "kubespray_groups": groups}});
    let listing = Listing::of(read(&[
        resource(
            "aws_instance",
            &[aws("gate", 1, "bastion"), aws("aws", 2, "kube-node")],
        ),
        resource(
            "aws_eip",
            &[json!({"public_ip": "203.0.113.1", "instance": "i-1"})],
        ),
        resource(
            "azurerm_linux_virtual_machine",
            &[
                json!({"name": "azure", "private_ip_address": "10.0.0.3", "network_interface_ids": ["/NIC"], "tags": {"kubespray_groups": "kube-master"}}),
            ],
        ),
        resource(
            "azurerm_network_interface",
            &[json!({"id": "/nic", "ip_configuration": [{"public_ip_address_id": "/ip"}]})],
        ),
        resource(
            "azurerm_public_ip",
            &[json!({"id": "/ip", "ip_address": "203.0.113.3"})],
        ),
    ]));
    assert_eq!(
        listing.routes(),
        [
            "aws 10.0.0.2 (10.0.0.2) via 203.0.113.1",
            "azure 203.0.113.3 (10.0.0.3)",
            "gate 203.0.113.1 (10.0.0.1)"
        ]
    );
}

#[test]
fn the_output_of_show_is_read() {
    let shown = |mode, name| json!({"address": "x", "mode": mode, "type": "openstack_compute_instance_v2", "values": server(name, 1, "etcd")});
    let inner = json!({"resources": [shown("managed", "ours"), shown("data", "theirs")]});
    let output = json!({"format_version": "1.0", "values": {"root_module": {"child_modules": [{"child_modules": [inner]}]}}});
    let listing = Listing::of(list(
        Project::new().write("shown.json", output.to_string()),
        "shown.json",
    ));
    assert_eq!(listing.members("etcd"), "ours");
}

#[test]
fn what_gives_no_usable_host_says_so() {
    read(&[]).succeeds().says("found no instances");
    read(&[servers(&[server("a", 1, "etcd"), server("a", 2, "etcd")])])
        .exits(4)
        .says("duplicate name `a`")
        .says("this[1]");
    let unbuilt = json!({"name": "a", "network": [], "metadata": {"kubespray_groups": "etcd"}});
    read(&[servers(&[unbuilt])]).exits(4).says("has no address");
    for (content, cause) in [
        (r#"{"version": 3}"#, "version 3"),
        ("{\n\"version\": ", "line 2"),
        (r#"{"encrypted_data": "x"}"#, "encrypted"),
    ] {
        list(Project::new().write("a.tfstate", content), "a.tfstate")
            .exits(4)
            .says("a.tfstate")
            .says(cause);
    }
}

#[test]
fn metadata_is_never_a_template() {
    let mut instance = server("a", 1, "etcd");
    instance["metadata"]["note"] = "{{ 6 * 7 }}".into();
    let project = Project::new();
    project
        .write("terraform.tfstate", state(&[servers(&[instance])]))
        .write("main.tf", "");
    let show = [
        "exec",
        "a",
        "-i",
        ".",
        "-m",
        "debug",
        "-a",
        "msg={{ metadata.note }}",
    ];
    project.kspray(&show).succeeds().says("{{ 6 * 7 }}");
}

#[test]
#[ignore = "make test-full"]
fn real_terraform_pulls_from_a_remote_backend() {
    let stored = state(&[servers(&[server("remote", 1, "etcd")])]);
    let backend = http::serve(move |_| http::Reply::new(200, stored.clone()));
    let project = Project::new();
    project.write(
        "main.tf",
        format!("terraform {{\n  backend \"http\" {{\n    address = \"{backend}\"\n  }}\n}}\n"),
    );
    let path = crate::support::tools::from_conda("terraform");
    let run = |program, args: &[&str]| {
        Run::of(
            project
                .command(program)
                .args(args)
                .env("PATH", &path)
                .env("CHECKPOINT_DISABLE", "1"),
        )
    };
    // This sets the backend up, and then fails for want of a provider, which `state pull` does not need.
    run("terraform", &["init", "-plugin-dir=."]).says("Successfully configured the backend");
    assert_eq!(
        Listing::of(run(KSPRAY, &["inventory", "--list", "-i", "."])).members("etcd"),
        "remote"
    );
}

#[test]
fn hetzner_and_google_give_hosts() {
    let run = read(&[
        resource(
            "hcloud_server",
            &[
                json!({"id": "7", "name": "h", "ipv4_address": "203.0.113.1", "labels": {"kubespray_groups": "etcd.kube-master", "ssh_user": "root"}}),
            ],
        ),
        resource(
            "hcloud_server_network",
            &[json!({"server_id": 7, "ip": "10.0.0.1"})],
        ),
        resource(
            "google_compute_instance",
            &[json!({
                "name": "g", "network_interface": [{"network_ip": "10.0.0.2", "access_config": [{"nat_ip": "203.0.113.2"}]}],
                "metadata": {"kubespray_groups": "kube-node", "ssh_user": "core", "startup-script": "hunter2"},
            })],
        ),
    ]);
    let listing = Listing::of(run.never_says("hunter2"));
    assert_eq!(
        listing.routes(),
        [
            "g core@203.0.113.2 (10.0.0.2)",
            "h root@203.0.113.1 (10.0.0.1)"
        ]
    );
    assert_eq!(
        [listing.members("etcd"), listing.members("kube_node")],
        ["h", "g"]
    );
}

#[test]
fn a_declared_host_stands_for_its_machine() {
    let listing = Listing::of(read(&[
        resource(
            "aws_instance",
            &[json!({"id": "i-1", "private_ip": "10.0.0.1"})],
        ),
        resource(
            "ansible_host",
            &[
                json!({"name": "web1", "groups": ["web"], "variables": {"ansible_host": "10.0.0.1"}}),
            ],
        ),
        resource(
            "ansible_group",
            &[json!({"name": "site", "children": ["web"], "variables": {"ansible_user": "ops"}})],
        ),
    ]));
    assert_eq!(listing.routes(), ["web1 ops@10.0.0.1"]);
}
