//! The commands around the spec, none of which connects.

use serde_json::{Value, json};

use super::ONE_HOST;
use crate::support::{Project, Run};

fn yaml(text: &str) -> Value {
    json!(kspray_data::yaml::parse_data(text).unwrap())
}

fn show(project: &Project, spec: &str) -> Run {
    project
        .write("hosts.ini", ONE_HOST)
        .write("cluster.yaml", spec);
    project.kspray(&["cluster", "show", "-i", "hosts.ini"])
}

#[test]
fn the_starter_is_valid_also_with_its_examples_switched_on() {
    let project = Project::new();
    project.kspray(&["init"]).succeeds();
    let show = || {
        yaml(
            &project
                .kspray(&["cluster", "show", "-i", "inventory.yaml"])
                .succeeds()
                .stdout,
        )
    };
    assert_eq!(show()["networking"]["dnsAddresses"], json!(["10.96.0.10"]));

    let spec = project.read("cluster.yaml");
    let examples = spec[spec.find("apiVersion: ").unwrap()..].replace("\n# ", "\n");
    project.write("cluster.yaml", &examples);
    assert_eq!(
        show()["nodes"]["node2"]["labels"]["example.com/tier"],
        "general"
    );
    project
        .kspray(&["init"])
        .exits(1)
        .says("cluster.yaml already exists");
    assert_eq!(project.read("cluster.yaml"), examples);
}

#[test]
fn show_hides_every_secret() {
    let project = Project::new();
    project.write("licence.txt", "k3y\n");
    let spec = "apiVersion: kspray/v1
licence: {file: licence.txt}
proxy: {httpsProxy: 'http://me:pw1@proxy.example.com:3128'}
imageContentSources: [{source: docker.io, mirrors: ['https://me:pw2@mirror.example.com']}]
platform: {aws: {secretAccessKey: pw3}}
extraManifests:
  - {name: b, url: 'https://example.com/b.yaml?token=pw4', extraHeaders: {Authorization: pw5}}
  - {name: a, inlineManifest: '{apiVersion: v1, kind: Secret, stringData: {word: pw6}}'}
  - {name: c, priority: -1, inlineManifest: '{apiVersion: v1, kind: Namespace}'}
";
    let shown = yaml(
        &show(&project, spec)
            .succeeds()
            .never_says("pw")
            .never_says("k3y")
            .stdout,
    );
    assert_eq!(
        [0, 1, 2].map(|index| &shown["extraManifests"][index]["name"]),
        ["c", "a", "b"]
    );
    assert_eq!(shown["licence"], "********");
    assert!(!project.path(".kspray").exists());
}

#[test]
fn nothing_of_a_cloud_appears_without_its_platform() {
    let shown = show(&Project::new(), "apiVersion: kspray/v1")
        .succeeds()
        .stdout
        .to_lowercase();
    assert!(
        ["openstack", "cloud", "cinder", "aws"]
            .iter()
            .all(|word| !shown.contains(word)),
        "{shown}"
    );
}

#[test]
fn every_problem_comes_at_once_with_its_line_and_a_fix() {
    let project = Project::new();
    project.write(
        "group_vars/all.yml",
        "kube_pods_subnet: 10.1.0.0/16\nkube_proxy_mode: nftables\n",
    );
    let spec = "apiVersion: kspray/v1
networkType: calico
networking:
  serviceNetwork: [10.244.0.0/20]
  kubeProxy: {mode: nftables}
nodeGroups:
  kube_nodes: {}
containerd: {version: 2.1.9}
";
    let refusal = show(&project, spec)
        .exits(4)
        .says("cluster.yaml:2")
        .says("`networking.networkType`")
        .says("cluster.yaml:4")
        .says("overlaps");
    let refusal = refusal
        .says("cluster.yaml:7")
        .says("did you mean `kube_node`")
        .says("`versions.containerd`")
        .says("all.yml:1")
        .says("`kube_pods_subnet` is a Kubespray variable");
    assert_eq!(
        (
            refusal.stderr.matches("error:").count(),
            refusal.stderr.matches("hint:").count()
        ),
        (5, 5),
        "{refusal}"
    );
}

#[test]
fn the_schema_describes_closed_sections() {
    let schema: Value = serde_json::from_str(
        &Project::new()
            .kspray(&["cluster", "schema"])
            .succeeds()
            .stdout,
    )
    .unwrap();
    let api_server = &schema["properties"]["apiServer"];
    assert_eq!(api_server["additionalProperties"], false);
    assert!(
        api_server["properties"]["extraVolumes"]["items"]["properties"]["hostPath"].is_object()
    );
}

#[test]
fn imports_an_install_config_with_deprecated_names() {
    let project = Project::new();
    let config = r#"apiVersion: v1
baseDomain: example.com
metadata: {name: prod}
compute: [{name: worker, replicas: 3}]
networking:
  machineCIDR: 192.168.0.0/20
  serviceCIDR: 172.29.0.0/16
  clusterNetworks: [{cidr: 10.128.0.0/14, hostSubnetLength: 9}]
platform: {aws: {region: eu-west-1, userTags: {team: a}}}
credentialsMode: Manual
pullSecret: '{"auths": {"quay.io": {"auth": "bWU6czNjcmV0"}}}'
licence: very-secret
"#;
    project.write("install-config.yaml", config);
    let import = project
        .kspray(&["cluster", "import", "install-config.yaml"])
        .succeeds()
        .never_says("very-secret");
    for remark in [
        "OVNKubernetes",
        "flannel",
        "install-config.yaml:4: `compute`",
        "`platform.aws.userTags`",
    ] {
        assert!(import.stderr.contains(remark), "{import}");
    }
    assert_eq!(
        yaml(&import.stdout)["registryLogins"],
        json!([{"registry": "quay.io", "username": "me", "password": "s3cret"}])
    );
    let shown = yaml(
        &show(&project, &import.stdout)
            .succeeds()
            .never_says("very-secret")
            .stdout,
    );
    assert_eq!(
        shown["networking"]["clusterNetwork"],
        json!([{"cidr": "10.128.0.0/14", "hostPrefix": 23}])
    );
    assert_eq!(
        [
            &shown["networking"]["machineNetwork"][0],
            &shown["networking"]["dnsAddresses"][0],
            &shown["domain"],
            &shown["licence"]
        ],
        [
            "192.168.0.0/20",
            "172.29.0.10",
            "prod.example.com",
            "********"
        ]
    );

    project.write(
        "install-config.yaml",
        config.replace(
            "  serviceCIDR",
            "  machineNetwork: [{cidr: 10.0.0.0/16}]\n  serviceCIDR",
        ),
    );
    project
        .kspray(&["cluster", "import", "."])
        .exits(4)
        .says("install-config.yaml:6")
        .never_says("very-secret");
}

#[test]
fn an_imported_kubespray_inventory_is_accepted_as_it_is() {
    let project = Project::new();
    project.write(
        "group_vars/all/all.yml",
        "pods: 10.8.0.0/16\nhelm_enabled: true\nmetallb_enabled: false\n",
    );
    project.write("group_vars/k8s_cluster/k8s-cluster.yml", "kube_version: v1.33.4\nkube_network_plugin: flannel\nkube_pods_subnet: '{{ pods }}'\nkube_pods_subnet_ipv6: 'fd00::/112'\n");
    project.write(
        "group_vars/kube_node.yml",
        "node_taints: ['gpu=yes:NoSchedule']\nkubelet_max_pods: 50\n",
    );
    show(&project, "apiVersion: kspray/v1")
        .exits(4)
        .says("`kubelet_max_pods`");

    let import = project
        .kspray(&["cluster", "import", "hosts.ini"])
        .succeeds()
        .says("all.yml:2: `helm_enabled` was not carried over")
        .never_says("metallb");
    let shown = yaml(&show(&project, &import.stdout).succeeds().stdout);
    assert_eq!(
        shown["networking"]["clusterNetwork"],
        json!([{"cidr": "10.8.0.0/16", "hostPrefix": 24}])
    );
    assert_eq!(
        [
            &shown["versions"]["kubernetes"],
            &shown["networking"]["serviceNetwork"][0],
            &shown["nodes"]["n"]["taints"][0]["key"]
        ],
        ["1.33.4", "10.233.0.0/18", "gpu"]
    );
}

#[test]
fn an_exported_role_overrides_the_built_in_one() {
    let project = Project::new();
    project
        .write("hosts.ini", ONE_HOST)
        .kspray(&["export"])
        .succeeds();
    let tasks = "roles/kspray_etcd/tasks/main.yml";
    project.write(
        tasks,
        project
            .read(tasks)
            .replace("Install etcd", "Install our etcd"),
    );
    project
        .kspray(&["run", "-i", "hosts.ini", "--list-tasks"])
        .succeeds()
        .says("Install our etcd");
    project
        .kspray(&["export"])
        .exits(1)
        .says("nothing was written");
    assert!(project.read(tasks).contains("our etcd"));
}

#[test]
fn a_playbook_imports_the_built_in_ones() {
    let project = Project::new();
    let site = "
- {hosts: kube-master, name: Before, tasks: []}
- import_playbook: '{{ which }}'
- {hosts: k8s_cluster, name: After, roles: [kspray_health, kspray.cluster.kspray_labels]}
";
    project.write("hosts.ini", ONE_HOST).write("site.yml", site);
    let with = |command, which: &str, more: &[&str]| {
        let which = format!("which={which}");
        project.kspray(
            &[
                &[command, "site.yml", "-i", "hosts.ini", "-e", &which],
                more,
            ]
            .concat(),
        )
    };
    for name in ["cluster", "kspray.cluster.upgrade"] {
        with("check", name, &[]).succeeds().says("0 problems");
        with("run", name, &["--list-tasks"])
            .succeeds()
            .says("Install etcd");
    }
    with("run", "remove-node", &[])
        .exits(5)
        .says("needs the hosts to remove");
    with("run", "cluster", &["--resume"])
        .exits(5)
        .says("cannot be resumed");
}

#[test]
fn exported_playbooks_run_with_their_edits() {
    let project = Project::new();
    project
        .write("hosts.ini", ONE_HOST)
        .kspray(&["export", "kit"])
        .succeeds();
    let edit = |file, old, new| project.write(file, project.read(file).replace(old, new));
    edit(
        "kit/playbooks/cluster.yml",
        "- kspray_control_plane",
        "- kspray_control_plane\n    - ours",
    );
    edit(
        "kit/roles/kspray_etcd/tasks/main.yml",
        "Install etcd",
        "Install our etcd",
    );
    project.write(
        "kit/roles/ours/tasks/main.yml",
        "[{name: Our step, ping: }]",
    );
    for playbook in std::fs::read_dir(project.path("kit/playbooks")).unwrap() {
        let playbook = playbook.unwrap().path();
        project
            .kspray(&["check", playbook.to_str().unwrap(), "-i", "hosts.ini"])
            .succeeds()
            .says("0 problems");
    }
    project
        .kspray(&[
            "run",
            "kit/playbooks/upgrade.yml",
            "-i",
            "hosts.ini",
            "--list-tasks",
        ])
        .succeeds()
        .says("Install our etcd")
        .says("Our step");
}

#[test]
fn the_kits_modules_have_manuals_and_need_its_playbooks() {
    let project = Project::new();
    project
        .kspray(&["doc", "cluster_step"])
        .succeeds()
        .says("inputs");
    project
        .play("[{hosts: all, gather_facts: false, tasks: [cluster_recall: ]}]")
        .exits(2)
        .says("import_playbook: cluster");
}
